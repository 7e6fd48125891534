#include "linalg/banded.hpp"

#include "kernels/dispatch.hpp"
#include "linalg/dense.hpp"
#include "linalg/factorisations.hpp"
#include "linalg/householder.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

using dense::view;

/// A wider band is quicker to reach once the matrix outgrows the caches, and slower to use.
Index band_width(Index order) {
  return order < 640 ? 1 : order < 1200 ? 8 : order < 2200 ? 16 : order < 4000 ? 24 : 48;
}

Matrix reduce_to_tridiagonal(Matrix a, Eigen::Ref<Matrix> columns) {
  const Index n = a.rows();
  const Tridiagonal t = tridiagonalise(a);
  apply_inverse_reflections(a.bottomLeftCorner(n - 1, n - 1), t.tau, columns.bottomRows(n - 1));
  Matrix band = Matrix::Zero(2, n);
  band.row(0) = t.diagonal;
  band.row(1).head(n - 1) = t.subdiagonal;
  return band;
}

/// a + b ε + c ε²: a function of the shift, with its first two derivatives.
struct Series {
  PerShift a, b, c;

  Series operator*(const Series& o) const {
    return {a * o.a, a * o.b + b * o.a, a * o.c + b * o.b + c * o.a};
  }
  void subtract_product(const Series& x, const Series& y) {
    a -= x.a * y.a;
    b -= x.a * y.b + x.b * y.a;
    c -= x.a * y.c + x.b * y.b + x.c * y.a;
  }
  Series inverse() const {
    const PerShift first = a.inverse(), slope = b * first;
    return {first, -slope * first, (slope.square() - c * first) * first};
  }
};

}  // namespace

Matrix reduce_to_band(Matrix a, Eigen::Ref<Matrix> columns) {
  const Index n = a.rows(), width = smaller(band_width(n), n - 1);
  if (width == 1) return reduce_to_tridiagonal(std::move(a), columns);
  Matrix vw(n, 2 * width), wv(n, 2 * width), t, along;
  RowMatrix all_y(n, width), all_w(n, width);
  Vector tau(width);
  for (Index first = 0; first + width + 1 < n; first += width) {
    check_interrupt();
    const Index rest = n - first - width, count = smaller(width, rest);
    auto panel = a.block(first + width, first, rest, width);
    auto v = vw.topLeftCorner(rest, count);
    v = panel.leftCols(count);
    householder_qr(v, tau.head(count));
    t = block_factor(v, tau.data());
    // With Q = I − V T Vᵀ and Y = V T, QᵀX = X − V (YᵀX).
    auto y = all_y.topLeftCorner(rest, count), w = all_w.topLeftCorner(rest, count);
    y.noalias() = v * t;
    along.noalias() = y.transpose() * panel;
    panel.topRows(count).noalias() -= v.topRows(count) * along;
    along.noalias() = y.transpose() * columns.bottomRows(rest);
    columns.bottomRows(rest).noalias() -= v * along;

    // QᵀAQ = A − V Wᵀ − W Vᵀ, with W = A Y − ½ V (YᵀA Y).
    // Into a row-major W, the product reads A in place; otherwise it would copy all of A.
    const auto trailing = view(a.bottomRightCorner(rest, rest));
    w.setZero();
    dense::add_symmetric_product(1, trailing, view(y), view(w));
    along.noalias() = y.transpose() * w;
    w.noalias() -= 0.5 * v * along;
    wv.topLeftCorner(rest, 2 * count) << w, v;
    vw.block(0, count, rest, count) = wv.topLeftCorner(rest, count);
    dense::add_product(-1, view(vw.topLeftCorner(rest, 2 * count)),
                       view(wv.topLeftCorner(rest, 2 * count)).transposed(), trailing,
                       dense::Region::lower);
  }
  Matrix band = Matrix::Zero(width + 1, n);
  for (Index j = 0; j < n; ++j) {
    const Index length = smaller(width + 1, n - j);
    band.col(j).head(length) = a.col(j).segment(j, length);
  }
  return band;
}

/// tr H and −tr H² are the first two derivatives of log det(B + gI) = Σ log Dⱼⱼ, so the
/// factorisation is done on series in the shift.
ShiftedInverse::ShiftedInverse(const Matrix& band, const PerShift& shifts)
    : trace(PerShift::Zero()),
      trace_of_square(PerShift::Zero()),
      order_(band.cols()),
      width_(band.rows()),
      factor_(shifts.size(), band.size()) {
  // Only the next `width_` columns are ever partly eliminated, so they take turns at this space.
  std::vector<Series> window(width_ * width_);
  const auto column = [&](Index j) { return &window[j % width_ * width_]; };
  const auto load = [&](Index j) {
    Series* entries = column(j);
    for (Index i = 0; i < width_; ++i) {
      entries[i] = {PerShift::Constant(band(i, j)), PerShift::Constant(i == 0), PerShift::Zero()};
    }
    entries[0].a += shifts;
  };
  for (Index j = 0; j < width_; ++j) load(j);
  for (Index j = 0; j < order_; ++j) {
    const Series *own = column(j), inverse = own[0].inverse();
    const PerShift slope = own[0].b * inverse.a;
    trace += slope;
    trace_of_square += slope.square() - 2 * own[0].c * inverse.a;
    factor_.col(j * width_) = inverse.a;
    const Index length = smaller(width_, order_ - j);
    for (Index k = 1; k < length; ++k) {
      const Series multiple = own[k] * inverse;
      factor_.col(j * width_ + k) = multiple.a;
      Series* later = column(j + k);
      for (Index i = k; i < length; ++i) later[i - k].subtract_product(multiple, own[i]);
    }
    if (j + width_ < order_) load(j + width_);
  }
}

std::vector<ShiftedInverse::Forms> ShiftedInverse::quadratic_forms(
    Index count, const std::function<Vector(Index)>& vector) const {
  const FloatKernels& floats = kernels().floats;
  std::vector<Forms> forms(count);
  const int threads = threads_for(4.0 * count * factor_.size());
  parallel_for(divide_up(count, kBandSides), threads, [&](Index task) {
    const Index begin = task * kBandSides, size = smaller(kBandSides, count - begin);
    Matrix sides = Matrix::Zero(order_, kBandSides);
    for (Index k = 0; k < size; ++k) sides.col(k) = vector(begin + k);
    Vector workspace(sides.size() * floats.doubles.lanes);
    using PerSide = Eigen::Array<double, PerShift::RowsAtCompileTime, kBandSides>;
    PerSide first = PerSide::Zero(), second = first;
    floats.band_forms({factor_.data(), sides.data(), size, order_, width_, factor_.rows(),
                       workspace.data(), first.data(), second.data()});
    for (Index k = 0; k < size; ++k) forms[begin + k] = {first.col(k), second.col(k)};
  });
  return forms;
}

}  // namespace pylda
