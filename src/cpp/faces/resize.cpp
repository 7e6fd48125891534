#include "faces/resize.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "platform/host.hpp"

namespace pylda {
namespace {

/// Along one axis, the consecutive old pixels that make up a new one.
struct Footprint {
  Index first;
  Vector weights;
};

std::vector<Footprint> footprints(Index from, Index to) {
  const double scale = double(from) / to, reach = std::max(scale, 1.0) / 2;
  std::vector<Footprint> all(to);
  for (Index i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * scale;
    const double start = std::max(centre - reach, 0.0), end = std::min(centre + reach, 1.0 * from);
    const Index first = Index(start);
    Vector weights(Index(std::ceil(end)) - first);
    for (Index k = 0; k < weights.size(); ++k) {
      const double left = double(first + k);
      weights[k] = (std::min(end, left + 1) - std::max(start, left)) / (end - start);
    }
    all[i] = {first, std::move(weights)};
  }
  return all;
}

}  // namespace

void resize(const Rows& images, Shape from, Shape to, float* out) {
  const auto down = footprints(from.height, to.height), across = footprints(from.width, to.width);
  const Index deepest = from.height / to.height + 2;
  const double work = 8.0 * images.rows * (from.pixels() + 8 * to.pixels());
  parallel_for(images.rows, threads_for(work), [&](Index i) {
    Eigen::Map<Eigen::ArrayXf> resized(out + i * to.pixels(), to.pixels());
    RowMatrix lines(1, deepest * from.width);
    Vector line(from.width);
    for (Index y = 0; y < to.height; ++y) {
      const Index depth = down[y].weights.size();
      read_doubles(images, i, down[y].first * from.width, lines.leftCols(depth * from.width));
      line.setZero();
      for (Index k = 0; k < depth; ++k)
        line += down[y].weights[k] * VectorView(lines.data() + k * from.width, from.width);
      for (Index x = 0; x < to.width; ++x) {
        const auto& [first, weights] = across[x];
        double mean = 0;
        for (Index k = 0; k < weights.size(); ++k) mean += weights[k] * line[first + k];
        resized[y * to.width + x] = float(mean);
      }
    }
    if (resized.allFinite()) return;
    require_finite(images, i, 1);
    throw std::invalid_argument("Image " + std::to_string(images.first_number + i) +
                                " has pixels too large for float32. Rescale it to within ±1e38.");
  });
}

}  // namespace pylda
