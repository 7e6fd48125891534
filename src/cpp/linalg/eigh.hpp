#pragma once

#include "linalg/factorisations.hpp"

namespace pylda {

/// Solves A v = λ B v for the `count` largest λ. Vectors are B-orthonormal.
/// Reduces through B = L Lᵀ, because B⁻¹A is not symmetric.
EigenPairs generalized_eigh(const MatrixView& a, const MatrixView& b, Index count);

/// The eigenpairs of HᵀH, with small eigenvalues as accurate as H allows.
EigenPairs principal_axes(const RowMatrix& h);

/// ±1 for each column: the sign that makes its largest entry positive.
Vector leading_signs(const Matrix& axes);

}  // namespace pylda
