"""Wide 8-bit rows, whose Gram matrix comes from the integer kernel."""

import numpy as np
import pytest
from helpers import close
from hypothesis import given, settings
from hypothesis import strategies as st

import pylda
from pylda import LDA

pytestmark = pytest.mark.sanitizer

KINDS = ["even", "uneven", "few tell", "rarely lit", "masked", "two levels", "boolean"]


def pixels(kind, seed, n=240, d=6000):
    """Three classes that overlap, so that many posteriors lie where they move most."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    spread = np.exp(rng.uniform(0, 4, d)) if kind == "uneven" else rng.uniform(20, 30, d)
    gaps = rng.normal(size=(3, d)) * (2.0 * (np.arange(d) < 8) if kind == "few tell" else 0.05)
    X = 128 + spread * (rng.normal(size=(n, d)) + gaps[y])
    if kind == "rarely lit":
        X[:, ::3] = 255 * (rng.random((n, d // 3)) < 0.01)
    elif kind == "masked":
        X[:, d // 2 :] = 7
    elif kind in ("two levels", "boolean"):
        X = 255 * (X > 128)
    return X.clip(0, 255).astype(bool if kind == "boolean" else np.uint8), y


@pytest.mark.parametrize("kind", KINDS)
def test_default_models_are_those_of_float64_rows_to_five_digits(kernel, kind):
    X, y = pixels(kind, 0)
    model, twin = (LDA().fit(rows[:120], y[:120]) for rows in (X, X.astype(float)))
    close(model.predict_proba(X[120:]), twin.predict_proba(X[120:]), 1e-5)
    close(model.mahalanobis(X[120:]), twin.mahalanobis(X[120:]), 1e-5)
    assert (model.shrinkage_, model.rank_) == (twin.shrinkage_, twin.rank_)
    report = pylda.validate(model, X[:120], y[:120])
    assert report.ok, report
    if kernel.endswith("vnni") and kind == "even":
        assert report.eigenvalues > 1e-12, "the integer kernel was not used"


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(KINDS), st.booleans(), st.booleans())
def test_equal_scales_lose_nothing_even_to_copies_and_near_copies(seed, kind, weighted, copied):
    X, y = pixels(kind, seed, 150, 1500)
    if copied:
        X[90:120] = X[:30]
        X[90, 1] = not X[90, 1]
    weights = np.random.default_rng(seed).integers(0, 4, 120) if weighted else None
    model, twin = (
        LDA("eigen", 0.3).fit(rows[:120], y[:120], weights) for rows in (X, X.astype(float))
    )
    close(model.coef_, twin.coef_, 1e-9)
    assert model.rank_ == twin.rank_


def test_white_rows_do_not_overflow_the_sums(kernel):
    X, y = pixels("even", 1, 100, 70_000)
    X[::2] |= 0xFC
    close(LDA().fit(X, y).coef_, LDA().fit(X.astype(float), y).coef_, 1e-5)
    close(LDA("lsqr", 0.5).fit(X, y).coef_, LDA("lsqr", 0.5).fit(X.astype(float), y).coef_, 1e-9)


@pytest.mark.parametrize("flat", [slice(20_000), slice(20_000, None)])
def test_half_of_each_picture_may_be_padding(kernel, flat):
    X, y = pixels("even", 3, 110, 40_000)
    X[:, flat] = 0
    model, twin = (LDA().fit(rows[:100], y[:100]) for rows in (X, X.astype(float)))
    close(model.predict_proba(X[100:]), twin.predict_proba(X[100:]), 1e-5)


def test_uncalibrated_posteriors_keep_every_digit(kernel):
    X, y = pixels("uneven", 2)
    for model in LDA("svd"), LDA(shrinkage="auto"):
        report = pylda.validate(model.fit(X[:120], y[:120]), X[:120], y[:120])
        assert max(report.eigenvalues, report.subspace, report.posteriors) < 1e-9
