#include "covariance/rules.hpp"

#include <algorithm>
#include <stdexcept>

#include "covariance/few_rows.hpp"

namespace pylda {
namespace {

struct Inputs {
  const Statistics& statistics;
  const Spread& spread;
  const CovarianceOptions& options;
  double divisor;
};

bool is_scarce(double freedom, const Spread& spread) {
  return freedom < kPlentifulFreedom * spread.varying();
}

/// Makes a rule's `shrink` out of a function of the frame and of one α, or of none.
template <class Function>
auto at_each_amount(Function function) {
  return [function](const Frame& frame, const Vector& amounts) {
    std::vector<Shrinkage> out;
    for (const double amount : amounts) out.push_back(function(frame, std::optional(amount)));
    if (out.empty()) out.push_back(function(frame, std::optional<double>()));
    return out;
  };
}

/// Textbook LDA. Standardising only keeps the features' units out of the verdict on the rank.
ShrinkageRule unshrunk(const Inputs& in) {
  const Spread& spread = in.spread;
  const bool keeps_flat =
      in.options.solver == Solver::standard && in.statistics.freedom() >= spread.varying();
  if (!keeps_flat && spread.within.isZero(0)) {
    throw std::invalid_argument(
        "No feature varies within any class, so there is no covariance to invert. "
        "Use solver='auto' with its default shrinkage.");
  }
  const Vector squares =
      (spread.within.array() > 0).select(spread.within, keeps_flat * spread.total);
  return {inverse_roots(squares / in.divisor), 0,
          at_each_amount(
              [divisor = in.divisor](const Frame&, auto) { return Shrinkage{0, 1 / divisor, 0}; })};
}

/// The oracle-approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010).
double oas(const Matrix& scatter, double features, double freedom) {
  const double trace = scatter.trace(), squares = scatter.squaredNorm(), tilt = 2 / features;
  const double divisor = (freedom + 1 - tilt) * (squares - trace * trace / features);
  if (features == 1 || !(divisor > 0)) return 1;  // One feature makes it 0/0, but for rounding.
  return std::min(1.0, ((1 - tilt) * squares + trace * trace) / divisor);
}

/// (1 − α) R + α μ I, for the scaled covariance R and the mean μ of its `features` variances.
auto blend(const Inputs& in, double features) {
  return at_each_amount([divisor = in.divisor, freedom = in.statistics.freedom(), features](
                            const Frame& frame, std::optional<double> given) {
    const double mean_variance = frame.within.trace() / divisor / features;
    // With no spread inside classes there is nothing to shrink: the target is all there is.
    const bool has_spread = mean_variance > kEpsilon * kEpsilon;
    const double amount = given ? *given : has_spread ? oas(frame.within, features, freedom) : 1.0;
    return Shrinkage{amount, (1 - amount) / divisor, amount * (has_spread ? mean_variance : 1)};
  });
}

ShrinkageRule towards_variances(const Inputs& in) {
  const double lent = kTotalVarianceFreedom, own = std::max(in.statistics.freedom(), 0.0);
  const Vector squares = (own * in.spread.within + lent * in.spread.total) / (own + lent);
  return {inverse_roots(squares / in.divisor), 0, blend(in, in.spread.varying()),
          is_scarce(own, in.spread)};
}

ShrinkageRule towards_identity(const Inputs& in) {
  const Vector& total = in.spread.total;
  const double variance = total.mean() / in.divisor;
  return {(total.array() > 0).cast<double>() / std::sqrt(variance), variance,
          blend(in, total.size())};
}

ShrinkageRule towards_given_diagonal(const Inputs& in) {
  const Vector added = in.options.added * in.statistics.rows / in.divisor;
  return {inverse_roots((in.spread.total.array() > 0).select(added, 0)), 0,
          at_each_amount([divisor = in.divisor](const Frame&, std::optional<double> amount) {
            return Shrinkage{amount.value(), (1 - amount.value()) / divisor, 1};
          })};
}

ShrinkageRule standard(const Inputs& in) {
  Observations observations(in.statistics);
  const double freedom = observations.freedom();
  if (is_scarce(freedom, in.spread) && freedom > 0.5 && !in.spread.within.isZero(0)) {
    return by_separation(in.statistics, in.spread, std::move(observations.sizes));
  }
  const bool shrinks = in.options.shrinkage || is_scarce(in.statistics.freedom(), in.spread);
  return shrinks ? towards_variances(in) : unshrunk(in);
}

}  // namespace

double divisor_of(const Statistics& statistics, const CovarianceOptions& options) {
  return options.unbiased ? statistics.freedom() : statistics.rows;
}

ShrinkageRule rule_for(const Statistics& statistics, const Spread& spread,
                       const CovarianceOptions& options) {
  if (spread.varying() == 0) {
    throw std::invalid_argument("Every column of X is constant, so nothing tells classes apart.");
  }
  const Inputs in{statistics, spread, options, divisor_of(statistics, options)};
  if (options.shrinkage == 0.0) return unshrunk(in);
  switch (options.rule) {
    case Rule::standard:
      return standard(in);
    case Rule::oas:
      return towards_variances(in);
    case Rule::identity:
      return options.shrinkage ? towards_identity(in) : unshrunk(in);
    case Rule::given_diagonal:
      return towards_given_diagonal(in);
  }
  throw std::invalid_argument("There is no such shrinkage rule.");
}

}  // namespace pylda
