import json

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import TALL, WIDE, blobs, close
from sklearn.datasets import load_iris

import pylda
from pylda import LDA, reference

pytestmark = pytest.mark.sanitizer


@pytest.mark.parametrize("unbiased", [False, True])
def test_iris_gives_the_published_figures(unbiased):
    summary = LDA(unbiased=unbiased).fit(*load_iris(return_X_y=True, as_frame=True)).summary()
    assert np.round(summary.eigenvalues, 3).tolist() == [32.192, 0.285]
    assert np.round(summary.canonical_correlations, 3).tolist() == [0.985, 0.471]
    assert np.round(summary.wilks_lambda, 3).tolist() == [0.023, 0.778]
    assert np.round(summary.chi_square, 2).tolist() == [546.12, 36.53]
    assert summary.degrees_of_freedom == [8, 3]
    assert np.round(summary.standardised_coefficients["petal length (cm)"][0], 3) == 0.947
    assert np.round(summary.structure_loadings["petal length (cm)"][0], 3) == 0.706
    assert json.loads(json.dumps(summary.to_dict())) == summary.to_dict()


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_loadings_are_correlations_within_classes(shape):
    X, y = blobs(*shape)
    model, residuals = LDA().fit(X, y), reference.Rows.of(X, y).residuals
    expected = np.corrcoef(residuals.T, (residuals @ model.scalings_).T)[:-2, -2:]
    close(list(model.summary().structure_loadings.values()), expected)


def test_tests_do_not_depend_on_priors_or_shrinkage():
    X, y = blobs()
    summary, (_, within, between) = (
        LDA("lsqr", 0.5, [0.8, 0.1, 0.1]).fit(X, y).summary(),
        reference.scatter(X, y),
    )
    close(summary.wilks_lambda[0], np.linalg.det(within) / np.linalg.det(within + between))
    assert "textbook axes" in str(summary)


def test_a_singular_sw_gets_no_p_value():
    summary = LDA().fit(*blobs(*WIDE)).summary()
    assert summary.p_values is None
    assert "singular (rank 27 of 200)" in str(summary)


def test_feature_names_stay_text():
    X, y = blobs(d=2)
    X, y = pd.DataFrame(X, columns=["<script>", "\x1b[2J"]), np.array(["<i>", "\x1b", "a"])[y]
    summary = LDA().fit(X, y).summary(X, y)
    assert "<i>" not in summary._repr_html_()
    assert "&lt;script&gt;" in summary._repr_html_()
    assert "\x1b" not in str(summary)


def test_iris_gives_the_figures_of_r():
    """From MASS::lda, anova, mahalanobis and det in R 4.2."""
    X, y = load_iris(return_X_y=True)
    summary = LDA().fit(X, y).summary(X, y)
    scaling = [
        [0.8293776423, -0.02410214888],
        [1.5344730677, -2.16452123466],
        [-2.2012116556, 0.93192121003],
        [-2.8104603088, -2.83918785298],
    ]
    coefficients = np.array(list(summary.raw_coefficients.values()))
    close(-coefficients, scaling)
    close((X @ coefficients + summary.constants).mean(axis=0), [0, 0])
    tests = summary.feature_tests.values()
    close([test["f"] for test in tests], [119.2645022, 49.16004009, 1180.161182, 960.0071468])
    close(summary.feature_tests["x1"]["p_value"], 4.492017133e-17)
    close(summary.group_distances[0], [0, 89.86418558, 179.38471251])
    close(summary.box_m["m"], 146.6632492)
    assert summary.leave_one_out == [[50, 0, 0], [0, 48, 2], [0, 1, 49]]
    assert (summary.group_sizes, summary.box_m["degrees_of_freedom"]) == ([50] * 3, 20)
    close(summary.group_means["x0"], [5.006, 5.936, 6.588])
    assert json.loads(json.dumps(summary.to_dict())) == summary.to_dict()
    assert "147 of 150 right" in str(summary)


def test_few_rows_give_the_textbook_figures_unless_shrinkage_was_asked_for():
    X, y = (each[np.arange(150) % 50 < 7] for each in load_iris(return_X_y=True))
    summary = LDA().fit(X, y).summary(X, y)
    close(summary.eigenvalues, [76.4063218146, 0.3532632776])
    close(summary.group_distances[0], [0, 183.6016799, 373.2151364])
    close(np.abs(summary.raw_coefficients["x0"]), [1.781053220, 2.135637646])
    assert "the model itself predicts" in summary.notes[0]
    assert "shrunk by 0.5" in LDA(shrinkage=0.5).fit(X, y).summary().notes[0]


def test_a_constant_column_changes_no_test():
    X, y = blobs()
    summary = LDA().fit(np.c_[X, np.full(300, 0.1)], y).summary()
    close(summary.chi_square, LDA().fit(X, y).summary().chi_square)
    assert "x5" not in summary.feature_tests


def test_noise_gives_uniform_p_values_and_chance_accuracy():
    y, studies = np.repeat([0, 1, 2], 20), np.random.default_rng(0).normal(size=(400, 60, 3))
    reports = [LDA().fit(X, y).summary(X, y) for X in studies]
    p = [[s.p_values[0], s.box_m["p_value"], s.feature_tests["x0"]["p_value"]] for s in reports]
    assert scipy.stats.kstest(p, "uniform").pvalue.min() > 0.01
    assert np.mean([np.trace(s.leave_one_out) / 60 for s in reports]) < 0.35


def test_the_rows_stand_in_for_statistics_that_a_file_left_out(tmp_path):
    X, y = blobs()
    pylda.save(model := LDA().fit(X, y), tmp_path / "model.npz")
    assert str(pylda.load(tmp_path / "model.npz").summary(X, y)) == str(model.summary(X, y))


def test_other_rows_are_refused():
    X, y = blobs()
    model = LDA().fit(X, y)
    for rows in [(X[1:], y[1:]), (X, y + 1), blobs(seed=1)]:
        with pytest.raises(ValueError, match="was fitted on"):
            model.summary(*rows)
    with pytest.raises(ValueError, match="both X and y"):
        model.summary(X)


def test_many_groups_print_their_worst_confusions():
    X, y = blobs(600, 5, 50)
    text = str(LDA().fit(X, y).summary(X, y))
    assert "the worst confusions" in text
    assert max(map(len, text.splitlines())) < 140
