#include "covariance/covariance.hpp"

#include <algorithm>

#include "linalg/products.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Below this, variances on a unit diagonal may be no more than the rounding of float32 rows.
constexpr double kSingular = 1e-12;
// A column whose sum of squares is this far below the next larger one's has lost twelve digits.
constexpr double kRoundOffGap = 1e-24;

/// scikit-learn's least-squares solve gives no weight to a column of round-off. Such a column is
/// far smaller than the rest and, unlike one in tiny units, does not separate the classes.
void drop_round_off(const Statistics& statistics, Spread& spread) {
  Vector sizes = spread.total;
  if (sizes.minCoeff() > kRoundOffGap * sizes.maxCoeff()) return;
  std::sort(sizes.begin(), sizes.end(), std::greater());
  const auto gap = std::adjacent_find(sizes.begin(), sizes.end(), [](double big, double small) {
    return small < kRoundOffGap * big;
  });
  for (Index j = 0; gap != sizes.end() && j < sizes.size(); ++j) {
    const double ratio = spread.total[j] / spread.within[j] - 1;
    if (spread.total[j] < *gap && !statistics.chance().is_exceeded_by(ratio, 1)) {
      spread.total[j] = spread.within[j] = 0;
    }
  }
}

Spread spread_for(const Statistics& statistics, const CovarianceOptions& options) {
  Spread spread(statistics);
  const bool has_ridge = options.rule == Rule::identity && options.shrinkage > 0.0;
  if (options.solver == Solver::lsqr && !has_ridge) drop_round_off(statistics, spread);
  return spread;
}

ShrinkageRule with_scale(ShrinkageRule rule, Vector scale) {
  if (scale.size() > 0) rule.scale = std::move(scale);
  return rule;
}

Shrinkage shrink(const ShrinkageRule& rule, const Frame& frame, const CovarianceOptions& options) {
  const Vector amounts = Vector::Constant(options.shrinkage ? 1 : 0, options.shrinkage.value_or(0));
  Shrinkage chosen = rule.shrink(frame, amounts).front();
  chosen.within_factor *= options.temperature;
  chosen.ridge *= options.temperature;
  if (chosen.class_offsets.size() == 0) chosen.class_offsets.setZero(frame.means.rows());
  chosen.class_offsets /= options.temperature;
  return chosen;
}

RankRule rank_rule_for(const Statistics& statistics, const Spread& spread, const Frame& frame,
                       const CovarianceOptions& options) {
  const double flat = std::max(options.tol * options.tol, kSingular);
  const bool has_enough_rows = statistics.freedom() >= spread.varying();
  RankRule rule{flat, flat, statistics.freedom() < frame.within.rows()};
  if (options.solver == Solver::lsqr || options.solver == Solver::eigen) {
    rule.regular_above = kSingular;
  } else if (options.solver == Solver::standard && has_enough_rows) {
    // One wild row can squeeze every other direction below the usual `tol`.
    if (options.tol <= kDefaultTol) rule.regular_above = rule.drop_up_to = kSingular;
    rule.separating = {flat, statistics.chance()};
  }
  return rule;
}

Whitening whiten(const Covariance& made) {
  const auto covariance = [&] {
    require_doubles(1.0 * made.frame.within.size(), "the solve");
    Matrix sigma = scaled_copy(made.shrinkage.within_factor, made.frame.within);
    sigma.diagonal().array() += made.shrinkage.ridge;
    return sigma;
  };
  if (made.shrinkage.ridge > 0) return {covariance, {0, 0, false}, {}};
  const Vector& counts = made.statistics.moments.counts;
  return {covariance, made.rank_rule, between_factor(made.frame.means, counts / counts.sum())};
}

}  // namespace

Covariance::Covariance(const Statistics& given, const CovarianceOptions& options, Vector scale)
    : statistics(given),
      spread(spread_for(statistics, options)),
      rule(with_scale(rule_for(statistics, spread, options), std::move(scale))),
      frame(statistics, rule.scale),
      shrinkage(shrink(rule, frame, options)),
      rank_rule(rank_rule_for(statistics, spread, frame, options)),
      whitening(whiten(*this)) {}

Index Covariance::rank() const {
  return shrinkage.ridge > 0 ? frame.within_rank(rank_rule.drop_up_to) : whitening.rank();
}

Vector Covariance::added_diagonal() const {
  const auto scale = rule.scale.array();
  if (shrinkage.ridge == 0) return Vector::Zero(scale.size());
  return shrinkage.ridge * (scale > 0).select(scale.square().inverse(), rule.unused_variance);
}

}  // namespace pylda
