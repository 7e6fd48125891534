#pragma once

#include "platform/types.hpp"

namespace pylda {

/// x ↦ weights · (x − centre) + offsets. Centring first keeps the digits that a large mean hides.
struct LinearMap {
  const double* centre;
  RowMatrixView weights;
  const double* offsets;

  Index count() const { return weights.rows(); }
};

/// What scores are for, which says how far single precision may stand in for double.
enum class Need {
  /// Double precision throughout.
  doubles,
  /// Values that are rounded to float32 anyway.
  singles,
  /// The class that double precision would choose.
  leader,
  /// Posteriors in float32, which magnify any error in the leading scores.
  posteriors
};

}  // namespace pylda
