import numpy as np
import pytest
import scipy.linalg
from helpers import close
from hypothesis import given
from hypothesis import strategies as st

from pylda import generalized_eigh, reference

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]


def pencil(order, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(order, order)), rng.normal(size=(order, 2 * order))
    return a + a.T, b @ b.T + np.eye(order)


@given(order=st.integers(1, 150), share=st.floats(0, 1), seed=st.integers(0, 99))
def test_eigenpairs_have_small_residuals_and_are_b_orthonormal(order, share, seed):
    (A, B), k = pencil(order, seed), max(1, int(share**3 * order))
    values, vectors = generalized_eigh(A, B, k)
    close(A @ vectors, B @ vectors * values, 1e-11)
    close(vectors.T @ B @ vectors, np.eye(k), 1e-11)
    expected_values, expected_vectors = reference.generalized_eigh(A, B, k)
    close(values, expected_values, 1e-11)
    close(vectors, expected_vectors, 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("order", [225, 226, 600, 1025, 1601])
def test_a_large_problem_is_solved_and_its_inputs_are_left_alone(order):
    A, B = pencil(order)
    values, vectors = generalized_eigh(A, B)
    close(A @ vectors, B @ vectors * values, 1e-11)
    np.testing.assert_array_equal([A, B], pencil(order))


@pytest.mark.parametrize("size", [1e-290, 1, 1e290])
@pytest.mark.parametrize("band", [0, 1, 70])
def test_banded_matrices_of_any_size_of_entry_are_solved(size, band):
    A = np.tril(np.triu(pencil(70)[0], -band), band)
    values, vectors = generalized_eigh(size * A, np.eye(70))
    close(A @ vectors, vectors * (values / size), 1e-12)
    close(vectors.T @ vectors, np.eye(70), 1e-12)


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def with_spectrum(values):
    basis = np.linalg.qr(pencil(len(values))[0]).Q
    return basis * values @ basis.T


#: Close, equal and graded eigenvalues, on which divide and conquer has to deflate.
HARD_MATRICES = {
    "zero": lambda: np.zeros((210, 210)),
    "ones": lambda: np.ones((210, 210)),
    "second difference": lambda: tridiagonal(np.full(210, 2.0), np.full(209, -1.0)),
    "glued Wilkinson": lambda: tridiagonal(
        np.tile(abs(np.arange(-10.0, 11)), 10), np.tile(np.r_[np.ones(20), 1e-8], 10)[:-1]
    ),
    "graded": lambda: tridiagonal(np.geomspace(1, 1e-200, 210), np.geomspace(1, 1e-200, 209)),
    "geometric spectrum": lambda: with_spectrum(np.geomspace(1, 1e-30, 210)),
    "three clusters": lambda: with_spectrum(np.arange(210) % 3 + 1e-14 * np.arange(210)),
}


@pytest.mark.parametrize("name", HARD_MATRICES)
@pytest.mark.parametrize("k", [5, 100, 210])
def test_hard_spectra_get_accurate_orthogonal_vectors(name, k):
    A = HARD_MATRICES[name]()
    values, vectors = generalized_eigh(A, np.eye(210), k)
    close(values, np.linalg.eigvalsh(A)[::-1][:k], 1e-13)
    close(A @ vectors, vectors * values, 1e-13)
    close(vectors.T @ vectors, np.eye(k), 1e-13)


@given(
    diagonal=st.lists(st.sampled_from([0.0, -0.0, 1, -1, 1e-17]), min_size=60, max_size=60),
    beside=st.lists(st.sampled_from([0, 0, 1, -1, 1e-9, 1e-170]), min_size=59, max_size=59),
    k=st.integers(1, 5),
)
def test_a_few_pairs_of_matrices_that_fall_apart_are_accurate(diagonal, beside, k):
    A = np.diag(diagonal)
    A[np.eye(60, k=1) > 0] = A[np.eye(60, k=-1) > 0] = beside
    values, vectors = generalized_eigh(A, np.eye(60), k)
    size = 1e-13 * abs(A).max()
    assert abs(values - np.linalg.eigvalsh(A)[::-1][:k]).max() <= size
    assert abs(A @ vectors - vectors * values).max() <= size
    close(vectors.T @ vectors, np.eye(k), 1e-13)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_repeated_eigenvalues_get_independent_vectors(k):
    for seed in range(60):
        A, B = pencil(32, seed)
        values, vectors = generalized_eigh(3 * B - A[:, :20] @ A[:20] / 50, B, k)
        close(values, [3] * k)
        close(vectors.T @ B @ vectors, np.eye(k))


@pytest.mark.parametrize(
    ("A", "B", "k", "message"),
    [
        ([[1, 2], [0, 1]], np.eye(2), None, "A is not symmetric.*row 1, column 0"),
        (np.eye(2), [[1, 0.5], [0, 1]], None, "B is not symmetric"),
        (np.eye(2), [[1, 2], [2, 1]], None, "not positive definite"),
        (np.eye(3), np.outer([0.1, 0.7, 0.3], [0.1, 0.7, 0.3]), None, "not positive definite"),
        ([[np.nan]], [[1]], None, "A contains NaN"),
        (np.eye(2), np.eye(3), None, r"\(2, 2\) and \(3, 3\)"),
        (np.eye(2) * 1j, np.eye(2), None, "real numbers"),
        (np.eye(2), np.eye(2), 3, "from 1 to 2"),
    ],
)
def test_bad_matrices_are_refused(A, B, k, message):
    with pytest.raises(ValueError, match=message):
        generalized_eigh(A, B, k)


@given(
    order=st.integers(48, 200),
    rank=st.integers(0, 70),
    k=st.integers(1, 48),
    spread=st.sampled_from([0, 3, 7]),
    flaw=st.sampled_from([0, 0, 1e-12, -1]),
)
def test_a_of_low_rank_gives_residuals_as_small_as_scipys(order, rank, k, spread, flaw):
    rng, B = np.random.default_rng([order, rank]), pencil(order)[1]
    H = rng.normal(size=(rank, order)) * np.logspace(0, -spread, rank)[:, None]
    A = H.T @ H
    A[0, 1] = A[1, 0] = A[0, 1] + flaw  # Then it is indefinite, with the same diagonal.
    values, vectors = generalized_eigh(A, B, k)
    theirs, their_vectors = scipy.linalg.eigh(A, B)
    close(values, theirs[::-1][:k], 1e-13)
    close(vectors.T @ B @ vectors, np.eye(k), 1e-13)
    their_residual = abs(A @ their_vectors - B @ their_vectors * theirs).max()
    assert abs(A @ vectors - B @ vectors * values).max() <= 4 * their_residual
