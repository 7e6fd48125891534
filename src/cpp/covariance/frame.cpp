#include "covariance/frame.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/factorisations.hpp"
#include "linalg/products.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

/// The classes in order along an arbitrary direction, which puts neighbours next to each other.
/// Measuring each from the one before keeps two close classes apart when a third is far away.
Indices chain_of_classes(const Moments& moments, const Vector& scale) {
  constexpr Index kSampled = 1024;
  const Index step = divide_up(scale.size(), kSampled);
  Vector key = Vector::Zero(moments.classes());
  for (Index j = 0; j < scale.size(); j += step) {
    key += std::sin(1.0 + j) * scale[j] * moments.means.col(j);
  }
  Indices chain = positive_entries(moments.counts);
  std::stable_sort(chain.begin(), chain.end(), [&](Index a, Index b) { return key[a] < key[b]; });
  return chain;
}

/// Adds Lᵀ diag(weights) L to the upper triangle of `out`, for an L that is zero above its
/// diagonal. Leaving out those zeros saves two thirds of the work.
void add_triangular_gram(const MatrixView& rows, const Vector& weights, Matrix& out) {
  const Index step = rows.rows() < 1024 ? 64 : 256;
  for (Index first = 0; first < rows.rows(); first += step) {
    const Index count = smaller(step, rows.rows() - first),
                cols = smaller(first + count, rows.cols());
    const auto panel = rows.block(first, 0, count, cols);
    const Matrix weighted = weights.segment(first, count).asDiagonal() * panel;
    dense::add_product(1, dense::view(panel).transposed(), dense::view(weighted),
                       dense::view(out.topLeftCorner(cols, cols)), dense::Region::upper);
  }
}

}  // namespace

Frame::Frame(const Statistics& statistics, const Vector& scale) : scale_(scale) {
  if (statistics.wide_rows) {
    span_rows(statistics);
    return;
  }
  const Moments& moments = statistics.moments;
  features_ = positive_entries(scale);
  const Index r = within_order_ = features_.size();
  require_doubles(2.0 * r * r + 4.0 * r * moments.classes(), "the solve");
  const Vector kept = scale(features_);
  within = allocate<Matrix>(r, r);
  for (Index j = 0; j < r; ++j) {
    const double factor = statistics.weight_unit() * kept[j];
    const double* column = &moments.within(0, features_[j]);
    for (Index i = 0; i < r; ++i) within(i, j) = column[features_[i]] * kept[i] * factor;
  }
  means = moments.means(Eigen::all, features_) * kept.asDiagonal();
  origin = moments.origin(features_).cwiseProduct(kept);
}

void Frame::span_rows(const Statistics& statistics) {
  const LabelledRows& rows = *statistics.wide_rows;
  const Index n = rows.x.rows;
  require_doubles(4.0 * n * n, "the Gram matrix");
  const Anchors anchors(rows);
  const Indices chain = chain_of_classes(statistics.moments, scale_);

  // Three stages: rows less their class's anchor, anchors less the one before, the first anchor.
  std::vector<Code> parents(rows.codes, rows.codes + n);
  std::vector<Indices> stages(3);
  for (Index i = 0; i < n; ++i) {
    if (i != anchors.rows[rows.codes[i]] && rows.weight(i) > 0) stages[0].push_back(i);
  }
  for (std::size_t link = 0; link < chain.size(); ++link) {
    const Index anchor = anchors.rows[chain[link]];
    parents[anchor] = Code(link > 0 ? chain[link - 1] : rows.classes);
    stages[link > 0 ? 1 : 2].push_back(anchor);
  }
  differences_.emplace(rows.x, anchors, std::move(parents));
  span_ = span_in_stages(differences_->gram(scale_), stages);
  const Matrix& coordinates = span_.coordinates;
  const Index r = coordinates.cols(), members = stages[0].size();
  within_order_ =
      std::lower_bound(span_.basis.begin(), span_.basis.end(), members) - span_.basis.begin();
  member_places_.assign(n, -1);
  Vector weights(members);
  std::vector<Code> codes(members);
  for (Index p = 0; p < members; ++p) {
    member_places_[span_.order[p]] = p;
    weights[p] = statistics.weight_unit() * rows.weight(span_.order[p]);
    codes[p] = rows.codes[span_.order[p]];
  }

  // An anchor is its class's heaviest row, so moving the sums from it to the mean cancels little.
  Matrix sums = Matrix::Zero(rows.classes, r);
  parallel_for(within_order_, threads_for(16.0 * members * r), [&](Index q) {
    for (Index p = q; p < members; ++p) sums(codes[p], q) += weights[p] * coordinates(p, q);
  });
  const Vector roots = inverse_roots(statistics.weight_unit() * anchors.counts);
  within = allocate_zeros<Matrix>(r, r);
  add_triangular_gram(coordinates.topLeftCorner(members, within_order_), weights, within);
  add_gram(roots.asDiagonal() * sums, -1, within);
  mirror_upper(within);
  from_anchors_ = roots.cwiseAbs2().asDiagonal() * sums;

  means.setZero(rows.classes, r);
  for (Index p = members; p + 1 < coordinates.rows(); ++p) {
    means.row(rows.codes[span_.order[p]]) = coordinates.row(p);
  }
  for (std::size_t link = 1; link < chain.size(); ++link) {
    means.row(chain[link]) += means.row(chain[link - 1]);
  }
  means += from_anchors_;
  origin = coordinates.bottomRows(1).transpose();
}

RowMatrix Frame::residuals(const Indices& rows, const Code* codes) const {
  RowMatrix out(rows.size(), within.rows());
  for (Index i = 0; i < out.rows(); ++i) {
    const Index place = member_places_[rows[i]];
    out.row(i) = -from_anchors_.row(codes[rows[i]]);
    if (place >= 0) out.row(i) += span_.coordinates.row(place);
  }
  return out;
}

Matrix Frame::lift(const Matrix& directions) const {
  if (!is_wide()) {
    Matrix axes = Matrix::Zero(scale_.size(), directions.cols());
    axes(features_, Eigen::all) = scale_(features_).asDiagonal() * directions;
    return axes;
  }
  RowMatrix coefficients = RowMatrix::Zero(member_places_.size(), directions.cols());
  const Matrix& all = span_.coordinates;
  const Matrix independent = all.rows() == all.cols() ? Matrix() : all(span_.basis, Eigen::all);
  const Matrix& factor = all.rows() == all.cols() ? all : independent;
  Matrix solved = directions;
  if (solved.size() > 0) factor.triangularView<Eigen::Lower>().transpose().solveInPlace(solved);
  for (Index q = 0; q < solved.rows(); ++q)
    coefficients.row(span_.order[span_.basis[q]]) = solved.row(q);
  return differences_->combine(coefficients, scale_.cwiseAbs2());
}

Index Frame::within_rank(double tolerance) const {
  if (is_wide())
    return (VectorView(span_.pivots.data(), within_order_).array() > tolerance).count();
  require_doubles(1.0 * within.size(), "the rank of the scatter matrix");
  const Vector unit = inverse_roots(within.diagonal());
  Matrix correlation = unit.asDiagonal() * within * unit.asDiagonal();
  return pivoted_cholesky(correlation, tolerance).rank;
}

}  // namespace pylda
