#pragma once

#include <optional>

#include "rows/rows.hpp"

namespace pylda {

/// Box's M = ν log|S| − Σ νₖ log|Sₖ|, for the unbiased covariances Sₖ of the classes and their
/// pooled S. Weights are ignored. There is none unless every Sₖ is regular.
std::optional<double> box_m(const LabelledRows& rows);

}  // namespace pylda
