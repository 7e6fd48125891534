#include "linalg/householder.hpp"

#include <Eigen/Householder>

namespace pylda {
namespace {

/// The reflections that are applied at once. More make deeper products, and more wasted work.
Index block_width(Index rows) { return rows < 200 ? 24 : rows < 800 ? 48 : 96; }

/// For a few columns of B, forming a wide T would take longer than using it.
Index block_width(const Eigen::Ref<Matrix>& b) {
  return smaller(block_width(b.rows()), larger(8, b.cols()));
}

/// Applies H₀ H₁ …, or its transpose.
void apply_block(Eigen::Ref<Matrix> v, const double* tau, bool transposed, Eigen::Ref<Matrix> b) {
  Matrix t = block_factor(v, tau);
  if (transposed) t.transposeInPlace();
  const Matrix along = v.transpose() * b;
  b.noalias() -= v * (t * along);
}

}  // namespace

Matrix block_factor(Eigen::Ref<Matrix> v, const double* tau) {
  const Index width = v.cols();
  v.topRows(width).triangularView<Eigen::StrictlyUpper>().setZero();
  const Matrix overlaps = v.transpose() * v;
  Matrix t = Matrix::Zero(width, width);
  for (Index k = 0; k < width; ++k) {
    t.col(k).head(k).noalias() -= tau[k] * t.topLeftCorner(k, k) * overlaps.col(k).head(k);
    t(k, k) = tau[k];
  }
  return t;
}

Reflection make_reflection(Eigen::Ref<Vector> x) {
  Reflection reflection;
  x.makeHouseholderInPlace(reflection.tau, reflection.image);
  x[0] = 1;
  return reflection;
}

void householder_qr(Eigen::Ref<Matrix> a, Eigen::Ref<Vector> tau) {
  const Index rows = a.rows(), cols = a.cols();
  if (cols == 1) {
    tau[0] = make_reflection(a.col(0)).tau;
    return;
  }
  // Each panel is itself factored in two halves, so that nearly all the work is in products.
  const Index step = smaller(block_width(rows), divide_up(cols, 2));
  for (Index first = 0; first < cols; first += step) {
    const Index width = smaller(step, cols - first), rest = cols - first - width;
    auto panel = a.block(first, first, rows - first, width);
    householder_qr(panel, tau.segment(first, width));
    if (rest > 0) apply_block(panel, &tau[first], true, a.bottomRightCorner(rows - first, rest));
  }
}

void apply_reflections(Eigen::Ref<Matrix> v, const Vector& tau, Eigen::Ref<Matrix> b,
                       bool is_upper_triangular) {
  const Index rows = v.rows(), step = block_width(b);
  for (Index first = round_up(v.cols(), step) - step; first >= 0; first -= step) {
    apply_block(v.block(first, first, rows - first, smaller(step, v.cols() - first)), &tau[first],
                false,
                b.bottomRightCorner(rows - first, b.cols() - (is_upper_triangular ? first : 0)));
  }
}

void apply_inverse_reflections(Eigen::Ref<Matrix> v, const Vector& tau, Eigen::Ref<Matrix> b) {
  constexpr Index kLeastBlockedCols = 5;
  const Index rows = v.rows(), step = block_width(b);
  if (b.cols() < kLeastBlockedCols) {
    for (auto column : b.colwise()) {
      for (Index k = 0; k < v.cols(); ++k) {
        const auto own = v.col(k).tail(rows - k);
        column.tail(rows - k) -= tau[k] * own.dot(column.tail(rows - k)) * own;
      }
    }
    return;
  }
  for (Index first = 0; first < v.cols(); first += step) {
    apply_block(v.block(first, first, rows - first, smaller(step, v.cols() - first)), &tau[first],
                true, b.bottomRows(rows - first));
  }
}

}  // namespace pylda
