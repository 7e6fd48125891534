"""The report's tests hold their level on Gaussian noise."""

import numpy as np
import pytest
import scipy.stats
from helpers import blobs, close, dataset
from sklearn.datasets import load_iris

from pylda import LDA, Scatter

DRAW_COUNT = 1000


def summarize_noise(class_sizes, n_features, *, with_samples):
    y, rng = np.repeat(np.arange(len(class_sizes)), class_sizes), np.random.default_rng(0)
    for _ in range(DRAW_COUNT):
        X = rng.normal(size=(len(y), n_features))
        yield LDA(shrinkage=0).fit(X, y).summary(*(X, y) * with_samples)


@pytest.mark.parametrize(
    ("class_sizes", "n_features"),
    [
        ([30] * 2, 50),
        ([20] * 3, 50),
        ([6] * 10, 50),
        ([2] * 12, 12),
        ([3] * 12, 12),
        ([90, 6, 4], 5),
    ],
    ids=str,
)
def test_wilks_tests_hold_their_level(class_sizes, n_features):
    summaries = summarize_noise(class_sizes, n_features, with_samples=False)
    # With no degree of freedom to spare, Sw is now and then singular to working precision.
    p_values = np.array([summary.p_values for summary in summaries if summary.p_values])
    assert len(p_values) > 0.98 * DRAW_COUNT
    rates = (p_values < 0.05).mean(axis=0)
    assert rates[0] >= 0.03
    assert rates.max() <= 0.08


@pytest.mark.parametrize(
    ("class_sizes", "n_features"),
    [([30] * 2, 25), ([9] * 2, 8), ([4] * 15, 3), ([200, 7], 6), ([2] * 5, 1), ([100] * 3, 4)],
    ids=str,
)
def test_box_m_holds_its_level(class_sizes, n_features):
    summaries = summarize_noise(class_sizes, n_features, with_samples=True)
    p_values = np.array([summary.box_m["p_value"] for summary in summaries if summary.box_m])
    assert len(p_values) > 0.98 * DRAW_COUNT
    assert 0.03 <= np.mean(p_values < 0.05) <= 0.08


def test_two_groups_give_hotellings_test():
    X, y = blobs(40, 30, 2)
    difference = X[y == 0].mean(axis=0) - X[y == 1].mean(axis=0)
    f = 10 * difference @ np.linalg.solve(Scatter(X, y).within, difference) * 9 / 30
    summary = LDA().fit(X, y).summary()
    close([*summary.f_values, *summary.p_values], [f, scipy.stats.f.sf(f, 30, 9)])


def test_iris_gives_raos_f():
    summary = LDA().fit(*load_iris(return_X_y=True)).summary()
    assert np.round(summary.f_values, 2).tolist() == [199.15, 13.79]
    assert summary.denominator_degrees_of_freedom == [288, 145]
    close(np.log(summary.p_values), scipy.stats.f.logsf(summary.f_values, [8, 3], [288, 145]))


def test_nearly_square_noise_is_not_significant():
    data = dataset("tables/small/noise-30x27.csv")
    assert round(LDA().fit(data.X, data.y).summary().p_values[0], 4) == 0.8435


def test_the_report_says_where_raos_f_is_replaced():
    assert "exact cumulants" in str(LDA().fit(*blobs(24, 12, 12)).summary())
    assert "exact cumulants" not in str(LDA().fit(*blobs(240, 12, 12)).summary())


def test_fractional_weights_give_statistics_but_no_p_values():
    X, y = blobs()
    summary = LDA().fit(X, y, np.random.default_rng(0).exponential(size=len(y))).summary()
    assert summary.p_values is None
    assert [test["p_value"] for test in summary.feature_tests.values()] == [None] * 5
    assert len(summary.wilks_lambda) == len(summary.f_values) == 2
    assert "fractional sample weights" in str(summary)
    counts = 1 + np.arange(len(y)) % 2
    repeated = LDA().fit(X.repeat(counts, axis=0), y.repeat(counts)).summary()
    close(LDA().fit(X, y, counts).summary().p_values, repeated.p_values)
