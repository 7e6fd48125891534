// The default solver's rule for few rows. The large-sample theory of ridge discriminants says, from
// the statistics alone, how well each ridge will separate new rows of neighbouring classes. The
// best ridge g gives Σ = T (S + gI), with a temperature T that makes the posteriors honest.
// docs/mathematics.md has the formulas.
#pragma once

#include "covariance/rules.hpp"

namespace pylda {

/// For classes of these numbers of observations, which must leave a degree of freedom and some
/// spread within classes.
ShrinkageRule by_separation(const Statistics& statistics, const Spread& spread, Vector sizes);

}  // namespace pylda
