#include "evaluation/held_out.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "platform/host.hpp"
#include "score/linear.hpp"

namespace pylda {
namespace {

// A row that leaves less than this of a direction's variance spans it alone.
constexpr double kAlone = 1e-6;
// Enough rows for products to run at speed and for a block to be a fair sample.
constexpr Index kBlockRows = 1024;
// A row's share in the scales moves its margin by about √(2dc/n) / ν standard deviations. This
// many are worth under a point of accuracy.
constexpr double kHarmlessShift = 0.02;
// Scales drawn from nine tenths of the rows are nearly those from all.
constexpr Index kGroups = 10;

/// Whether a downdate that leaves this fraction of a direction's variance makes Σ singular.
bool is_singular(double remaining_fraction, const Shrinkage& shrinkage) {
  return remaining_fraction < (shrinkage.ridge > 0 ? kEpsilon : kAlone);
}

}  // namespace

HeldOut::HeldOut(const Statistics& statistics, const LabelledRows& rows, const Frame& frame,
                 double divisor, const Vector& priors, Matrix basis, const Removals& removals)
    : statistics_(statistics),
      rows_(rows),
      frame_(frame),
      divisor_(divisor),
      removals_(removals),
      log_priors_(priors.array().log()),
      basis_(std::move(basis)) {
  means_ = (frame.means.rowwise() - priors.transpose() * frame.means) * basis_;
  if (frame.is_wide()) return;
  basis_ = frame.lift(basis_);
  origin_means_ = statistics.moments.means * basis_;
}

RowMatrix HeldOut::residuals(const Indices& members) const {
  if (frame_.is_wide()) return frame_.residuals(members, rows_.codes) * basis_;
  RowMatrix out = project(rows_.x.subset(members), statistics_.moments.origin, basis_);
  for (Index i = 0; i < out.rows(); ++i) out.row(i) -= origin_means_.row(rows_.codes[members[i]]);
  return out;
}

HeldOut::Downdate HeldOut::compute_downdate(ClassRemoval removal,
                                            const Shrinkage& shrinkage) const {
  const double count = statistics_.weight_unit() * statistics_.moments.counts[removal.code];
  const bool empties_class = count - removal.count < 1e-9 * count;
  const double stretch = empties_class ? 0 : count / (count - removal.count);
  // If the divisor is n − c, an emptied class also lowers c.
  const bool restores_one = empties_class && divisor_ != statistics_.rows;
  return {empties_class, stretch, removal.count * stretch * shrinkage.within_factor,
          removal.count - restores_one};
}

Eigen::RowVectorXd HeldOut::score_mixed_sample(const Eigen::RowVectorXd& position,
                                               const std::vector<ClassRemoval>& removals,
                                               const Shrinkage& shrinkage, const Vector& precision,
                                               const Vector& offsets) const {
  // Row k is the whitened x − mₖ. Each downdate I − pull · rrᵀ is whitened away in turn.
  RowMatrix residuals = ((-means_).rowwise() + position) * precision.cwiseSqrt().asDiagonal();
  Eigen::ArrayXd stretches = Eigen::ArrayXd::Ones(means_.rows());
  double rescale = 1;
  for (const ClassRemoval removal : removals) {
    const Downdate downdate = compute_downdate(removal, shrinkage);
    const Eigen::RowVectorXd r = residuals.row(removal.code);
    const double remaining = 1 - downdate.pull * r.squaredNorm(), root = std::sqrt(remaining);
    if (is_singular(remaining, shrinkage)) {
      return Eigen::RowVectorXd::Constant(means_.rows(), std::nan(""));
    }
    residuals += (downdate.pull / (root + remaining) * (residuals * r.transpose())).eval() * r;
    stretches[removal.code] = downdate.stretch;
    rescale -= downdate.divisor_loss / divisor_;
  }
  const Eigen::ArrayXd distances = stretches.square() * residuals.rowwise().squaredNorm().array();
  return (stretches > 0)
      .select(log_priors_.array() + stretches * offsets.array() - rescale * distances / 2,
              -kInfinity);
}

RowMatrix HeldOut::scores(const Indices& members, const RowMatrix& residuals,
                          const Shrinkage& shrinkage, const Vector& precision) const {
  const Index c = means_.rows();
  const RowMatrix weighted = means_ * precision.asDiagonal();
  const Vector lengths = residuals.cwiseAbs2() * precision;
  const Vector mean_lengths = weighted.cwiseProduct(means_).rowwise().sum();
  RowMatrix out = residuals * weighted.transpose();
  // mₖᵀΣ⁻¹mⱼ, for the classes k of this block.
  Indices place(c, -1), present;
  for (const Index i : members) {
    Index& own = place[rows_.codes[i]];
    if (own < 0) own = present.size(), present.push_back(rows_.codes[i]);
  }
  const RowMatrix mean_products = means_(present, Eigen::all) * weighted.transpose();

  const Vector offsets =
      shrinkage.class_offsets.size() > 0 ? shrinkage.class_offsets : Vector::Zero(c);
  for (Index i = 0; i < out.rows(); ++i) {
    const Index k = rows_.codes[members[i]];
    if (const auto* mixed = removals_.find_mixed_removal(members[i])) {
      out.row(i) = score_mixed_sample(residuals.row(i) + means_.row(k), *mixed, shrinkage,
                                      precision, offsets);
      continue;
    }
    const auto [last, stretch, pull, divisor_loss] =
        compute_downdate({Code(k), removals_.get_count(members[i])}, shrinkage);
    const double left = 1 - pull * lengths[i], rescale = 1 - divisor_loss / divisor_;
    const double own_product = out(i, k), gain = pull / left;
    for (Index j = 0; j < c; ++j) {
      const double along = lengths[i] + own_product - out(i, j);
      const double gap = mean_lengths[k] + mean_lengths[j] - 2 * mean_products(place[k], j);
      const double distance = 2 * along - lengths[i] + gap + gain * along * along;
      out(i, j) = log_priors_[j] + offsets[j] - rescale * distance / 2;
    }
    out(i, k) = last ? -kInfinity
                     : log_priors_[k] + stretch * offsets[k] -
                           rescale * stretch * stretch * lengths[i] / left / 2;
    if (is_singular(left, shrinkage)) out.row(i).setConstant(std::nan(""));
  }
  return out;
}

std::vector<Indices> interleaved_blocks(Index rows) {
  std::vector<Indices> blocks(divide_up(rows, kBlockRows));
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    for (Index i = block; i < rows; i += blocks.size()) blocks[block].push_back(i);
  }
  return blocks;
}

std::vector<Indices> groups_for_scales(const ShrinkageRule& rule, const Statistics& statistics,
                                       const LabelledRows& rows, const Removals& removals) {
  if (!rule.scale_follows_rows) return {};
  Indices firsts, group_of(rows.x.rows);
  for (Index i = 0; i < rows.x.rows; ++i) {
    if (removals.get_first_copy(i) == i) firsts.push_back(i);
  }
  const Index n = firsts.size(), c = statistics.seen_classes();
  const double features = (rule.scale.array() > 0).count();
  if (n > kMostRefits && std::sqrt(2 * features * c / n) < kHarmlessShift * (n - c)) return {};
  // Dealt out in turn, so that no group takes a whole class.
  std::stable_sort(firsts.begin(), firsts.end(),
                   [&](Index a, Index b) { return rows.codes[a] < rows.codes[b]; });
  std::vector<Indices> groups(n > kMostRefits ? kGroups : n);
  for (Index place = 0; place < n; ++place) group_of[firsts[place]] = place % groups.size();
  for (Index i = 0; i < rows.x.rows; ++i) groups[group_of[removals.get_first_copy(i)]].push_back(i);
  return groups;
}

Remainder::Remainder(const LabelledRows& rows, double size, const Indices& left_out,
                     bool with_scatter)
    : weights_(Vector::NullaryExpr(rows.x.rows, [&](Index i) { return rows.weight(i); })),
      rows_{rows.x, rows.codes, weights_.data(), rows.classes},
      size_(size * (1 - weights_(left_out).sum() / weights_.sum())) {
  weights_(left_out).setZero();
  const bool is_tall = with_scatter && rows.x.rows >= rows.x.cols;
  moments_ = is_tall ? accumulate(rows_) : accumulate_columns(rows_);
  if (is_tall) census_ = take_census(rows_, moments_);
}

Statistics Remainder::statistics() const {
  return {moments_, census_ ? nullptr : &rows_, size_, census_ ? &*census_ : nullptr};
}

Vector scale_without(const Indices& group, const Statistics& statistics, const LabelledRows& rows,
                     const CovarianceOptions& options) {
  const Remainder remainder(rows, statistics.rows, group, false);
  const Statistics rest = remainder.statistics();
  const Spread spread(rest);
  return rule_for(spread.varying() > 0 ? rest : statistics,
                  spread.varying() > 0 ? spread : Spread(statistics), options)
      .scale;
}

int threads_for_fits(const Rows& x, Index count) {
  const double order = smaller(x.rows, x.cols);
  return order > 1000 ? 1 : threads_for(count * (order + 100) * x.rows * x.cols + count * 1e6);
}

}  // namespace pylda
