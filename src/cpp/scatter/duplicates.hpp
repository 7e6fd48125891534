// Identical samples, which cross-validation must hold out together.
#pragma once

#include "rows/rows.hpp"

namespace pylda {

/// For each sample, the index of the first sample with the same values, whatever its class.
///
/// Empty if no sample is repeated, or if the repeats are independent observations: in a
/// low-dimensional table of counts, and where a few rounded measurements coincide. If
/// `weights_are_counts`, a weight above 1 counts as repeats.
Indices find_first_copies(const LabelledRows& rows, bool weights_are_counts = true);

}  // namespace pylda
