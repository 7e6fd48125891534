// The dense factorisations. Symmetric inputs are read from their lower triangle.
#pragma once

#include "platform/types.hpp"

namespace pylda {

/// Overwrites the lower triangle of A with L, where A = L Lᵀ. False if A is not positive definite.
bool cholesky(Matrix& a);

/// An estimate, from above and good to a small factor, of the smallest eigenvalue of A = L Lᵀ
/// once A is scaled to unit diagonal. The smallest pivot can miss it by orders of magnitude.
double smallest_scaled_eigenvalue(const Matrix& factor, const Vector& diagonal, int steps = 2);

struct Pivots {
  Indices order;
  Index rank;
};

/// Overwrites the first `rank` columns of A's lower triangle with L, where A(order, order) = L Lᵀ
/// but for pivots up to `tolerance`.
Pivots pivoted_cholesky(Eigen::Ref<Matrix> a, double tolerance);

/// Orthonormal columns whose span holds those of the tall matrix A, completed if they are
/// dependent.
Matrix orthonormal_basis(Matrix a);

struct Tridiagonal {
  Vector diagonal, subdiagonal, tau;
};

/// A = Q T Qᵀ, leaving the reflections that make up Q below A's diagonal.
Tridiagonal tridiagonalise(Matrix& a);

/// Eigenvalues in descending order, with their vectors as columns.
struct EigenPairs {
  Vector values;
  Matrix vectors;
};

/// The `count` largest eigenpairs of a symmetric matrix.
EigenPairs symmetric_eigh(Matrix a, Index count);

/// Overwrites the lower triangle of A with that of L⁻¹ A L⁻ᵀ, and the rest with anything.
void reduce_to_standard(Matrix& a, const Matrix& factor);

}  // namespace pylda
