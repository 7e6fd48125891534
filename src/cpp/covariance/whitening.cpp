#include "covariance/whitening.hpp"

#include <cmath>
#include <utility>

#include "linalg/eigh.hpp"

namespace pylda {

Whitening::Whitening(const std::function<Matrix()>& covariance, const RankRule& rule,
                     const RowMatrix& between)
    : map_(covariance()) {
  coordinates_ = map_.rows();
  kept_ = positive_entries(map_.diagonal());
  rank_ = kept_.size();
  if (rank_ < coordinates_) map_ = map_(kept_, kept_).eval();
  if (rank_ == coordinates_ || !rule.separating) {
    if (rank_ == 0) return;
    // The margin covers the estimate's error; the eigenvalues decide the cases near the line.
    const double needed = 30 * rule.regular_above;
    if (cholesky(map_) &&
        (needed == 0 || smallest_scaled_eigenvalue(map_, Vector::Ones(rank_)) > needed)) {
      return;
    }
  }
  is_triangular_ = false;
  if (rule.is_singular && !rule.separating && whiten_range(covariance(), rule.drop_up_to)) return;
  const EigenPairs spectrum = symmetric_eigh(covariance(), coordinates_);
  const double rounding = 8 * kEpsilon * std::sqrt(coordinates_) * spectrum.values[0];
  const bool regular = spectrum.values[coordinates_ - 1] > std::max(rule.regular_above, rounding);
  const double floor = std::max({rule.drop_up_to, rounding, kEpsilon * kEpsilon});
  rank_ = regular ? coordinates_ : (spectrum.values.array() > floor).count();
  if (rule.separating) {
    // Between the floor and the rounding of Σ lie the rounding of the rows, and real directions.
    const Index faint = (spectrum.values.array() > rounding / 4).count() - rank_;
    const Vector scale = inverse_roots(spectrum.values.segment(rank_, faint));
    const double ratio =
        (between * spectrum.vectors.middleCols(rank_, faint) * scale.asDiagonal()).squaredNorm();
    const bool may_keep = rule.drop_up_to < rule.separating->variance;
    if (may_keep && rule.separating->chance.is_exceeded_by(ratio, faint)) rank_ += faint;
  }
  map_ = spectrum.vectors.leftCols(rank_) * inverse_roots(spectrum.values.head(rank_)).asDiagonal();
  if (!rule.separating || regular || rank_ == coordinates_) return;

  const auto flat = spectrum.vectors.rightCols(coordinates_ - rank_);
  const EigenPairs spread = principal_axes(between * flat);
  const double variance = std::max(floor, rule.separating->variance);
  const Index separating = (spread.values.array() > variance).count();
  map_.conservativeResize(coordinates_, rank_ + separating);
  map_.rightCols(separating) = flat * spread.vectors.leftCols(separating) / std::sqrt(variance);
}

/// With Σ = L Lᵀ for a tall L, P = L (LᵀL)⁻¹ whitens the range of Σ at a fraction of the cost of
/// its eigenvalues. False unless a wide gap makes it plain which directions count.
bool Whitening::whiten_range(Matrix covariance, double drop_up_to) {
  const Pivots pivots = pivoted_cholesky(covariance, std::min(1e-11, drop_up_to / coordinates_));
  if (pivots.rank == 0) return false;
  covariance.triangularView<Eigen::StrictlyUpper>().setZero();
  const auto tall = covariance.leftCols(pivots.rank);
  Matrix factor = Matrix::Zero(pivots.rank, pivots.rank);
  factor.selfadjointView<Eigen::Lower>().rankUpdate(tall.transpose());
  const double needed = 30 * std::max(drop_up_to, 1e-6);
  if (!cholesky(factor) ||
      !(smallest_scaled_eigenvalue(factor, Vector::Ones(pivots.rank)) > needed)) {
    return false;
  }
  rank_ = pivots.rank;
  map_.resize(coordinates_, rank_);
  map_(pivots.order, Eigen::all) = tall;
  const auto lower = std::as_const(factor).triangularView<Eigen::Lower>();
  lower.transpose().solveInPlace<Eigen::OnTheRight>(map_);
  lower.solveInPlace<Eigen::OnTheRight>(map_);
  return true;
}

RowMatrix Whitening::apply(const RowMatrix& rows) const {
  if (!is_triangular_) return rows * map_;
  RowMatrix out = rank_ == coordinates_ ? rows : RowMatrix(rows(Eigen::all, kept_));
  if (out.size() > 0) map_.triangularView<Eigen::Lower>().solveInPlace(out.transpose());
  return out;
}

Matrix Whitening::directions(Matrix columns) const {
  if (!is_triangular_) return map_ * columns;
  if (columns.size() > 0) map_.triangularView<Eigen::Lower>().transpose().solveInPlace(columns);
  if (rank_ == coordinates_) return columns;
  Matrix out = Matrix::Zero(coordinates_, columns.cols());
  out(kept_, Eigen::all) = columns;
  return out;
}

}  // namespace pylda
