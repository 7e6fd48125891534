// One reduction of a symmetric matrix to banded form serves (S + gI)⁻¹ for every shift g, without
// eigenvectors. The way to a band wider than tridiagonal is nearly all matrix products.
#pragma once

#include <functional>

#include "platform/types.hpp"

namespace pylda {

/// The lower band of B = Qᵀ A Q, for an orthogonal Q: entry (i, j) is B(j + i, j). A is given by
/// its lower triangle, and `columns` are overwritten with Qᵀ times them.
Matrix reduce_to_band(Matrix a, Eigen::Ref<Matrix> columns);

/// A value for each of several shifts. They go side by side, in whole vectors of any CPU.
using PerShift = Eigen::Array<double, 24, 1>;
static_assert(PerShift::RowsAtCompileTime % 8 == 0);

/// H = (B + gI)⁻¹ for a banded, positive semidefinite B and shifts g > 0.
class ShiftedInverse {
 public:
  ShiftedInverse(const Matrix& band, const PerShift& shifts);

  /// tr H and tr H².
  PerShift trace, trace_of_square;

  /// uᵀHu and uᵀH²u.
  struct Forms {
    PerShift first, second;
  };
  /// For `count` vectors u, each made by `vector`, on as many threads as they deserve.
  std::vector<Forms> quadratic_forms(Index count, const std::function<Vector(Index)>& vector) const;

 private:
  Index order_, width_;
  /// B + gI = L D Lᵀ. Column j holds 1/Dⱼⱼ, and then L below the diagonal.
  Eigen::Array<double, PerShift::RowsAtCompileTime, Eigen::Dynamic> factor_;
};

}  // namespace pylda
