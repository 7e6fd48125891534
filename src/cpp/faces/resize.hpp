#pragma once

#include "rows/rows.hpp"

namespace pylda {

struct Shape {
  Index height, width;

  Index pixels() const { return height * width; }
};

/// Writes each row of `images`, a picture of shape `from`, to `out` in the shape `to`. A new pixel
/// is the mean of the area that it covers, taken at least one old pixel wide, so enlarging
/// interpolates linearly.
void resize(const Rows& images, Shape from, Shape to, float* out);

}  // namespace pylda
