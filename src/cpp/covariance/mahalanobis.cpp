#include "covariance/mahalanobis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "covariance/frame.hpp"
#include "linalg/factorisations.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Enough rows for products to run at speed, in no more than 32 MB for each thread.
constexpr Index kBlockRows = 256, kBlockValues = Index(1) << 22;
// |z|² − 2 z·m + |m|² has lost four digits once it is this far below |z|².
constexpr double kCancelled = 1e-4;

}  // namespace

Mahalanobis::Mahalanobis(const Statistics& statistics, double factor, const Vector& added,
                         Index rank)
    : origin_(statistics.moments.origin) {
  const bool is_shrunk = (added.array() > 0).any();
  const Vector scale = inverse_roots(is_shrunk ? added : factor * Spread(statistics).within);
  const Frame frame(statistics, scale);
  const Index r = frame.within.rows();
  require_doubles(2.0 * features() * r + 3.0 * r * r, "Mahalanobis distances");
  axes_.resize(features(), 0);
  centres_.resize(statistics.moments.classes(), 0);
  if (is_shrunk && frame.is_wide()) outside_scale_ = scale;
  if (r == 0) return;

  const EigenPairs spectrum = symmetric_eigh(frame.within, r);
  const Vector variances = (factor * spectrum.values.array()).max(0.0) + double(is_shrunk);
  const double rounding = 8 * kEpsilon * std::sqrt(r) * variances[0];
  const Index q = is_shrunk ? r : smaller(rank, (variances.array() > rounding).count());
  if (q == 0) return;
  variances_ = variances.head(q);
  axes_ = frame.lift(spectrum.vectors.leftCols(q) * inverse_roots(variances_).asDiagonal());
  centres_ = statistics.moments.means * axes_;
}

RowMatrix Mahalanobis::block_distances(const RowMatrix& centred) const {
  const RowMatrix z = centred * axes_;
  RowMatrix out = -2 * z * centres_.transpose();
  out.rowwise() += centres_.rowwise().squaredNorm().transpose();
  for (Index i = 0; i < z.rows(); ++i) {
    const double length = z.row(i).squaredNorm();
    // The class means lie within the span, so what is outside it is the same for all of them.
    double outside = 0;
    if (outside_scale_.size() > 0) {
      const double whole = centred.row(i).cwiseProduct(outside_scale_.transpose()).squaredNorm();
      outside = std::max(0.0, whole - z.row(i).cwiseAbs2().dot(variances_));
    }
    for (Index k = 0; k < out.cols(); ++k) {
      const double quick = out(i, k) + length;
      const bool is_sound = quick > kCancelled * length;
      out(i, k) = outside + (is_sound ? quick : (z.row(i) - centres_.row(k)).squaredNorm());
    }
  }
  return out;
}

RowMatrix Mahalanobis::distances(const Rows& x) const {
  const Index c = centres_.rows(), step = std::clamp(kBlockValues / x.cols, Index(1), kBlockRows);
  require_doubles(1.0 * x.rows * c, "the distances");
  RowMatrix out = allocate<RowMatrix>(x.rows, c);
  const double work = 1.0 * x.rows * (axes_.cols() + 8) * (x.cols + c);
  parallel_for(divide_up(x.rows, step), threads_for(work), [&](Index block) {
    check_interrupt();
    const Index first = block * step, rows = smaller(step, x.rows - first);
    RowMatrix centred(rows, x.cols);
    read_doubles(x, first, 0, centred);
    if (!(centred.array().abs() <= kLargestValue).all()) require_finite(x, first, rows);
    centred.rowwise() -= origin_.transpose();
    out.middleRows(first, rows) = block_distances(centred);
  });
  return out;
}

}  // namespace pylda
