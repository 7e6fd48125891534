"""The default solver with fewer than five degrees of freedom per feature."""

import itertools

import numpy as np
import pytest
from helpers import blobs, close, streamed
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss

import pylda
from pylda import LDA, reference

pytestmark = pytest.mark.sanitizer


def spectra(n, d, c=3, seed=0):
    """Narrow class peaks under broad, far larger humps: the ridge must be tiny."""
    rng, at, y = np.random.default_rng(seed), np.linspace(0, 1, d), np.arange(n) % c
    humps = np.exp(-(((at - rng.uniform(0, 1, (6, 1))) / 0.25) ** 2))
    peaks = np.exp(-(((at - rng.uniform(0.1, 0.9, (c, 1))) / (4 / d)) ** 2))
    return rng.normal(size=(n, 6)) @ humps + 0.02 * peaks[y] + 0.005 * rng.normal(size=(n, d)), y


def correlated(n, d, c=4, seed=0):
    """With heavy tails, and variances that fall off as those of real features do."""
    rng, y = np.random.default_rng(seed), np.arange(n) % c
    latent = rng.standard_t(5, (n, d)) + rng.normal(size=(c, d))[y] * 2.5 / d**0.5
    return np.maximum(latent / np.arange(1, d + 1) ** 0.7 @ rng.normal(size=(d, d)), -1), y


def error(model, X, y):
    return 100 * (1 - model.score(X, y))


@given(
    make=st.sampled_from([spectra, correlated]),
    c=st.integers(2, 12) | st.just(60),
    spare=st.integers(1, 150),
    d=st.integers(2, 160),
    shrinkage=st.sampled_from([None, None, 1e-5, 0.2, 1]),
    weighted=st.booleans(),
)
def test_the_rule_matches_the_reference(make, c, spare, d, shrinkage, weighted):
    X, y = make(c + spare, d, c, seed=d)
    weights = np.random.default_rng(c).integers(1, 4, len(y)) if weighted else None
    model = LDA(shrinkage=shrinkage).fit(X, y, weights)
    close(model.shrinkage_, reference.lda(X, y, weights, shrinkage=shrinkage).shrinkage)
    report = pylda.validate(model, X, y, weights)
    assert report.ok, report


@pytest.mark.parametrize("shape", [(900, 800, 5), (850, 1200, 60)])
def test_wide_bands_match_the_reference(kernel, shape):
    X, y = correlated(*shape)
    report = pylda.validate(LDA().fit(X, y), X, y)
    assert report.ok, report


@pytest.mark.parametrize("make", [spectra, correlated])
@pytest.mark.parametrize("n", [30, 60, 200])
def test_the_result_depends_on_nothing_but_the_statistics(make, n):
    (X, y), rng = make(n, 58), np.random.default_rng(0)
    model, order, units = LDA().fit(X, y), rng.permutation(n), np.logspace(-9, 9, 58)
    expected = model.predict_proba(X)
    close(LDA(shrinkage=model.shrinkage_).fit(X, y).predict_proba(X), expected)
    close(streamed(LDA(), X[order], y[order]).predict_proba(X), expected, 1e-7)
    close(LDA().fit(X * units, -y).predict_proba(X * units)[:, ::-1], expected, 1e-7)


def test_small_directions_are_not_buried():
    X, y = spectra(900, 300)
    assert error(LDA().fit(X[:60], y[:60]), X[60:], y[60:]) < 5
    assert error(LDA(shrinkage="auto").fit(X[:60], y[:60]), X[60:], y[60:]) > 40


@pytest.mark.parametrize("n", [20, 100, 104, 300])
def test_posteriors_are_as_sure_as_they_are_right(n):
    gaps = []
    for seed in range(20):
        X, y = correlated(n + 2000, 100, seed=seed)
        posteriors = LDA().fit(X[:n], y[:n]).predict_proba(X[n:])
        gaps.append(posteriors.max(axis=1).mean() - (posteriors.argmax(axis=1) == y[n:]).mean())
    assert abs(np.mean(gaps)) < 0.15


@pytest.mark.parametrize("sizes", [(10, 10), (4, 16)])
@pytest.mark.parametrize("d", [15, 3000])
def test_posteriors_on_noise_are_little_worse_than_the_priors(sizes, d):
    y, losses = np.repeat([0, 1], sizes), []
    for seed in range(60):
        X = np.random.default_rng(seed).normal(size=(420, d))
        losses.append(log_loss(np.tile(y, 20), LDA().fit(X[:20], y).predict_proba(X[20:])))
    assert np.mean(losses) < log_loss(y, np.full(20, y.mean())) + 0.2


@pytest.mark.parametrize("n", [40, 102, 250])
@pytest.mark.parametrize("copies", [2, 10])
def test_repeats_are_no_fresh_evidence(n, copies):
    X, y = correlated(n, 100)
    expected = LDA().fit(X, y).predict_proba(X)
    close(LDA().fit(X, y, np.full(n, copies)).predict_proba(X), expected, 1e-8)
    close(LDA().fit(np.tile(X, (copies, 1)), np.tile(y, copies)).predict_proba(X), expected, 1e-8)


def test_oversampling_a_rare_class_changes_only_its_prior():
    errors, rare, common = [], np.r_[0:8:2], np.r_[1:40:2]
    for seed in range(20):
        X, y = correlated(1040, 400, 2, seed)
        X += 0.4 * np.random.default_rng(seed).normal(size=400) * y[:, None]
        sets = np.r_[rare, common], np.r_[np.tile(rare, 5), common]
        models = (LDA(priors=[0.5, 0.5]).fit(X[rows], y[rows]) for rows in sets)
        errors.append([error(model, X[40:], y[40:]) for model in models])
    assert abs(np.diff(np.mean(errors, axis=0))) < 2


def test_one_row_under_two_labels_does_not_make_repeats_count():
    X, y = correlated(102, 100)
    X[1] = X[0]
    assert LDA().fit(X, y, np.full(102, 10)).shrinkage_ == LDA().fit(X, y).shrinkage_ > 0


@pytest.mark.parametrize("overlapping", [False, True])
def test_a_table_of_counts_is_textbook(overlapping):
    cells = np.array(list(itertools.product([0, 1], [0, 1], [0, 1, 2])))
    X, y = cells, cells.sum(axis=1) > 2
    if overlapping:  # One-hot, so that only the overlap shows what it is.
        X, y = np.tile(np.eye(12), (2, 1)), np.r_[y, ~y]
    counts = np.random.default_rng(0).integers(1, 200, len(y))
    for model in LDA().fit(X, y, counts), LDA().fit(X.repeat(counts, axis=0), y.repeat(counts)):
        assert model.shrinkage_ == 0
        close(model.coef_, LDA("svd").fit(X, y, counts).coef_)


def test_five_degrees_of_freedom_per_feature_are_textbook():
    X, y = blobs(53, 10)
    assert LDA().fit(X, y).shrinkage_ == 0 < LDA().fit(X[1:], y[1:]).shrinkage_
    assert streamed(LDA(), X, y, 11).shrinkage_ == 0 < streamed(LDA(), X[1:], y[1:], 11).shrinkage_
