#include "faces/lighting.hpp"

#include <cmath>

#include "platform/host.hpp"

namespace pylda {
namespace {

// Below 1% of the mean brightness a pixel is mostly sensor noise, and the logarithm levels off.
constexpr double kDarkest = 0.01;
// Standard deviations that pass the compression nearly unchanged.
constexpr float kLinearRange = 2;

using Values = Eigen::Ref<Eigen::ArrayXf>;

/// Normalises the distinct or repeated `values` of one image; `mean` averages over its pixels.
template <class Mean>
void normalise(const Eigen::Ref<const Eigen::ArrayXd>& values, Lighting lighting, const Mean& mean,
               Values out) {
  if (lighting == Lighting::unit) {
    const double squares = mean.pixels * mean(values.square());
    out = (values * (squares > 0 ? 1 / std::sqrt(squares) : 0)).cast<float>();
    return;
  }
  // Light is never negative: pixels that are have had something subtracted.
  const double darkest = values.minCoeff();
  const double black = lighting == Lighting::log ? std::min(darkest, 0.0) : darkest;
  const double brightness = mean(values - black);
  out = ((values - black) * (brightness > 1e-300 ? 1 / brightness : 0)).cast<float>();
  const auto standardise = [&] {
    const bool blank = out.minCoeff() == out.maxCoeff();
    out -= float(mean(out));
    out *= blank ? 0 : float(1 / std::sqrt(mean(out.square())));
  };
  if (lighting == Lighting::log) {
    out = (out + float(kDarkest)).log();
    standardise();
    out = (out / kLinearRange).tanh();
  }
  standardise();
}

struct MeanOfPixels {
  double pixels;
  template <class Array>
  double operator()(const Array& values) const {
    return values.sum() / pixels;
  }
};

struct MeanOfLevels {
  double pixels;
  Eigen::Ref<const Eigen::ArrayXd> counts;
  template <class Array>
  double operator()(const Array& values) const {
    return (values.template cast<double>() * counts).sum() / pixels;
  }
};

/// An 8-bit image has at most 256 levels, so its logarithms become a table.
void normalise_bytes(const std::uint8_t* pixels, Index size, Lighting lighting, float* out) {
  constexpr int kCopies = 4;  // Neighbours often share a level, and would wait on one counter.
  Eigen::Array<int, 256, kCopies> copies = decltype(copies)::Zero();
  for (std::size_t j = 0; j < std::size_t(size); ++j) ++copies(pixels[j], j % kCopies);
  const Eigen::Array<double, 256, 1> counts = copies.rowwise().sum().cast<double>();
  Index first = 0, last = 255;
  while (counts[first] == 0) ++first;
  while (counts[last] == 0) --last;
  const Index levels = last - first + 1;
  Eigen::Array<float, 256, 1> table;
  normalise(Eigen::ArrayXd::LinSpaced(levels, first, last), lighting,
            MeanOfLevels{double(size), counts.segment(first, levels)},
            table.segment(first, levels));
  const float* __restrict entries = table.data();
  for (Index j = 0; j < size; ++j) out[j] = entries[pixels[j]];
}

}  // namespace

void normalise_lighting(const Rows& images, Lighting lighting, float* out) {
  const Index d = images.cols;
  parallel_for(images.rows, threads_for(64.0 * images.rows * d), [&](Index i) {
    if (images.dtype == Dtype::u1 && d > 256) {
      BlockReader reader(images);
      const auto* pixels = static_cast<const std::uint8_t*>(reader.read(i, 1, 0, d).data);
      return normalise_bytes(pixels, d, lighting, out + i * d);
    }
    RowMatrix row(1, d);
    read_doubles(images, i, 0, row);
    if (!(row.squaredNorm() < kLargestValue)) require_finite(images, i, 1);
    normalise(Eigen::Map<Eigen::ArrayXd>(row.data(), d), lighting, MeanOfPixels{double(d)},
              Eigen::Map<Eigen::ArrayXf>(out + i * d, d));
  });
}

}  // namespace pylda
