#pragma once

#include "rows/rows.hpp"

namespace pylda {

/// Each class's covariance is (1 − amountsₖ) Cₖ + diag(addedₖ).
struct ClassShrinkage {
  Vector amounts;
  RowMatrix added;
};

/// The shrinkage of Ledoit and Wolf (2004) for each class, on its standardised features.
/// `weight_unit` turns weights into numbers of rows.
ClassShrinkage ledoit_wolf(const LabelledRows& rows, double weight_unit);

}  // namespace pylda
