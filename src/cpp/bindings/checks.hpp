// The checks that several binding files make of statistics, and of what goes with them.
#pragma once

#include "bindings/bindings.hpp"

#include "covariance/options.hpp"
#include "scatter/statistics.hpp"

namespace pylda::bindings {

inline void require_priors(const Statistics& statistics, const Vector& priors) {
  const Vector& counts = statistics.moments.counts;
  require(priors.size() == counts.size() && priors.allFinite() && priors.sum() > 0 &&
              (priors.array() == 0 || (priors.array() > 0 && counts.array() > 0)).all(),
          "there must be one prior per class");
}

inline void require_solvable(const Statistics& statistics, const CovarianceOptions& options) {
  require(statistics.seen_classes() > 1, "there must be two classes");
  require(options.rule != Rule::given_diagonal ||
              (options.shrinkage && options.added.size() == statistics.moments.features()),
          "the added diagonal needs its shrinkage, and one entry per feature");
}

}  // namespace pylda::bindings
