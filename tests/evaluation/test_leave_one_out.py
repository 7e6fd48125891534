import numpy as np
import pytest
from helpers import MASS_CASES, WIDE, blobs, close, fashion, mass, mass_rows
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from pylda import LDA, LinearDiscriminantAnalysisCV, leave_one_out, reference, validate

pytestmark = pytest.mark.sanitizer


def assert_equal_but_for_temperature(model, plain):
    close(model.coef_ / np.linalg.norm(model.coef_), plain.coef_ / np.linalg.norm(plain.coef_))


@given(
    shape=st.sampled_from([(50, 4, 3), (20, 45, 3), (36, 20, 2)]),
    solver=st.sampled_from(["auto", "svd", "lsqr"]),
    shrinkage=st.sampled_from([0.001, 0.3, 1]),
    unbiased=st.booleans(),
    lone=st.booleans(),
    seed=st.integers(0, 99),
)
def test_shrunk_posteriors_equal_refits(shape, solver, shrinkage, unbiased, lone, seed):
    X, y = blobs(*shape, seed)
    y[0] += 9 * lone
    options = {"solver": solver, "shrinkage": shrinkage, "unbiased": unbiased}
    close(leave_one_out(LDA(**options), X, y), reference.leave_one_out(X, y, **options), 1e-8)


def test_the_default_on_wide_data_equals_refits():
    X, y = blobs(*WIDE)
    close(leave_one_out(LDA(), X + 1e3, y), reference.leave_one_out(X, y), 1e-8)


@pytest.mark.parametrize("shape", [(120, 900, 12), (200, 60, 2)])
def test_past_a_hundred_rows_the_closed_form_is_near_the_refits(shape):
    X, y = blobs(*shape, gap=6 if shape[2] > 2 else 1)
    alpha = LDA().fit(X, y).shrinkage_
    model = LDA(shrinkage=alpha, priors=np.bincount(y) / len(y))
    refits = cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba")
    assert abs(leave_one_out(LDA(), X, y) - refits).max(axis=1).mean() < 0.03


@pytest.mark.parametrize(("n", "d"), [(20, 5000), (40, 12_800), (120, 20_000)])
def test_held_out_accuracy_on_noise_is_chance(n, d):
    figures, y = [], np.arange(n) % 2
    for seed in range(max(3, 400 // n)):
        X = np.random.default_rng(seed).normal(size=(n, d))
        figures.append(
            [
                *(
                    (leave_one_out(LDA(shrinkage=s), X, y).argmax(1) == y).mean()
                    for s in (None, "auto")
                ),
                LinearDiscriminantAnalysisCV(4).fit(X, y).cv_accuracy_.max(),
            ]
        )
    assert np.mean(figures, axis=0).max() < 0.57


def test_copies_of_noise_do_not_vouch_for_each_other():
    X, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2
    once = LinearDiscriminantAnalysisCV().fit(X, y)
    close(
        LinearDiscriminantAnalysisCV().fit(np.tile(X, (10, 1)), np.tile(y, 10)).cv_accuracy_,
        once.cv_accuracy_,
    )
    assert once.cv_accuracy_.max() < 0.7


def test_posteriors_of_tall_heavy_tailed_data_are_calibrated():
    rng, y = np.random.default_rng(0), np.arange(12_000) % 4
    X = rng.normal(size=(12_000, 20)) * rng.choice([0.5, 4], (12_000, 1), p=[0.9, 0.1])
    X += rng.normal(size=(4, 20))[y]
    plain, calibrated = (
        log_loss(y[4000:], model.fit(X[:4000], y[:4000]).predict_proba(X[4000:]))
        for model in (LDA(), LinearDiscriminantAnalysisCV())
    )
    assert calibrated < 0.95 * plain


def test_unshrunk_posteriors_equal_refits_on_digits():
    X, y = load_digits(return_X_y=True)
    priors, found = np.bincount(y) / len(y), leave_one_out(LDA(), X, y)
    for i in range(len(y)):  # One of these rows alone lights a pixel.
        refit = LDA(priors=priors).fit(np.delete(X, i, axis=0), np.delete(y, i))
        close(found[i], refit.predict_proba(X[i : i + 1])[0], 1e-8)


@pytest.mark.parametrize("unbiased", [False, True])
def test_a_row_alone_in_its_class_has_no_posterior_there(unbiased):
    X, y = blobs(60, 3)
    y[7] = 5
    found = leave_one_out(LDA(unbiased=unbiased), X, y)
    assert found[7, -1] == 0
    close(found, reference.leave_one_out(X, y, unbiased=unbiased), 1e-8)


@pytest.mark.parametrize(("case", "priors"), MASS_CASES)
def test_posteriors_equal_those_of_r(case, priors):
    found = leave_one_out(LDA(priors=priors, unbiased=True), *mass_rows(case))
    close(found, mass(case, "cv_posterior").iloc[:, 1:], 1e-10)


def test_unshrunk_wide_data_is_refused():
    with pytest.raises(ValueError, match="needs shrinkage"):
        leave_one_out(LDA("svd"), *blobs(*WIDE))


@pytest.mark.parametrize("shape", [(2500, 9, 4), (40, 90, 4)])
@pytest.mark.parametrize("solver", ["auto", "lsqr"])
def test_the_path_scores_what_leave_one_out_finds(shape, solver):
    X, y = blobs(*shape, gap=3)
    model = LinearDiscriminantAnalysisCV(6, solver=solver).fit(X, y)
    held_out = (leave_one_out(LDA(solver, value), X, y) for value in model.shrinkages_)
    refits = [(posteriors.argmax(axis=1) == y).mean() for posteriors in held_out]
    if solver == "auto" and len(X) < 100:  # The path draws the rule's estimates from all the rows.
        assert abs(model.cv_accuracy_ - refits).max() < 1.5 / len(X)
    else:
        close(model.cv_accuracy_, refits)
    assert model.shrinkage_ == model.shrinkages_[model.cv_scores_.argmax()]
    assert_equal_but_for_temperature(model, LDA(solver, model.shrinkage_).fit(X, y))
    assert validate(model, X, y).ok


def test_a_stream_carries_on_with_the_shrinkage_chosen():
    X, y = blobs()
    model = LinearDiscriminantAnalysisCV().fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
    assert_equal_but_for_temperature(model, LDA(shrinkage=model.shrinkage_).fit(X, y))


def test_it_beats_oas_where_that_shrinks_too_little():
    train, test = fashion("train"), fashion("t10k")
    default, chosen = (
        model.fit(train.X[:850], train.y[:850]).score(test.X, test.y)
        for model in (LDA(shrinkage="auto"), LinearDiscriminantAnalysisCV())
    )
    assert chosen >= default + 0.04


@pytest.mark.parametrize("path", [0, [], [0, 0.5], [1.5], [[0.5]]])
def test_a_bad_path_is_refused(path):
    with pytest.raises(ValueError, match="shrinkages"):
        LinearDiscriminantAnalysisCV(path).fit(*blobs())
