// The shrinkage rules. Each scales the features so that its target is the identity, and then says
// how much of Sw and of that identity make up Σ.
#pragma once

#include <functional>

#include "covariance/frame.hpp"
#include "covariance/options.hpp"

namespace pylda {

// The degrees of freedom lent to the total variance in a feature's scale. They stop a column that
// is constant within classes by chance from deciding alone.
constexpr double kTotalVarianceFreedom = 2;

/// Σ = within_factor · Sw + ridge · I, in the scaled features.
struct Shrinkage {
  /// α, as users see it.
  double amount;
  double within_factor, ridge;
  /// What each class's score gets besides its log prior. Empty means nothing.
  Vector class_offsets = {};
  /// From 0 to 1, if the rule predicts how much new rows will be confused.
  double expected_loss = 0;
};

struct ShrinkageRule {
  /// 0 for a feature that is left out.
  Vector scale;
  /// The target's variance for such a feature, in its own units.
  double unused_variance;
  /// For the frame of the scaled features: the result at each α given, or at the rule's own choice
  /// if none is.
  std::function<std::vector<Shrinkage>(const Frame&, const Vector& amounts)> shrink;
  /// Whether the scale is drawn from so few rows that each has a share in it that may matter.
  bool scale_follows_rows = false;
};

/// n or n − c.
double divisor_of(const Statistics& statistics, const CovarianceOptions& options);

ShrinkageRule rule_for(const Statistics& statistics, const Spread& spread,
                       const CovarianceOptions& options);

}  // namespace pylda
