#pragma once

#include "covariance/rules.hpp"
#include "covariance/whitening.hpp"

namespace pylda {

/// Σ as the options choose it for some statistics, and a way to apply Σ⁻¹.
/// Each member is made from those before it.
struct Covariance {
  /// `scale`, unless it is empty, replaces the rule's own.
  Covariance(const Statistics& statistics, const CovarianceOptions& options, Vector scale = {});

  /// The rank of the unshrunk Sw.
  Index rank() const;
  /// ridge · I in the original features, as a diagonal.
  Vector added_diagonal() const;

  const Statistics statistics;
  const Spread spread;
  const ShrinkageRule rule;
  const Frame frame;
  const Shrinkage shrinkage;
  const RankRule rank_rule;
  const Whitening whitening;
};

}  // namespace pylda
