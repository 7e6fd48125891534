#pragma once

#include "linalg/products.hpp"
#include "scatter/moments.hpp"

namespace pylda {

/// Wide rows as the matrix A whose row i is xᵢ less the anchor of class parents[i], or xᵢ itself
/// where parents[i] is the number of classes. Differences of real rows are exact under any
/// offset, where residuals about a rounded mean are not. A is never held whole.
class Differences {
 public:
  Differences(const Rows& x, const Anchors& anchors, std::vector<Code> parents);

  /// A diag(scale)² Aᵀ, in its upper triangle.
  Matrix gram(const Vector& scale) const;

  /// A times a d × k matrix.
  RowMatrix times(const RowMatrix& directions) const;

  /// Aᵀ times an n × k matrix, with row j of the result then multiplied by scale[j].
  Matrix combine(const RowMatrix& coefficients, const Vector& scale) const;

 private:
  /// diag(scale) Aᵀ, whose rows are the features. It refers to `scale`.
  Operand transposed_operand(const Vector& scale) const;
  /// unit · A W Aᵀ from the upper triangle of X W Xᵀ, whose entries must subtract exactly.
  Matrix of_differences(Matrix gram, double unit) const;
  RowMatrix parent_rows(Index first_col, Index cols) const;

  Rows x_;
  Anchors anchors_;
  std::vector<Code> parents_;
};

}  // namespace pylda
