#pragma once

#include "rows/rows.hpp"

namespace pylda {

/// Each of these divides out the image's own scale, so 0–1, 8-bit and 16-bit pixels agree.
enum class Lighting {
  /// Scales to unit length.
  unit,
  /// Removes the mean and scales to unit variance.
  standard,
  /// Takes logarithms first, which turns shading from a factor into a term, and afterwards
  /// compresses the extremes that shadows and highlights leave.
  log,
};

/// Writes each row of `images`, normalised, to `out`. A blank image becomes zeros.
void normalise_lighting(const Rows& images, Lighting lighting, float* out);

}  // namespace pylda
