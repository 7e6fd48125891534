#include "faces/gabor.hpp"

#include <cmath>

#include "kernels/dispatch.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

using Floats = GaborBank::Floats;

// Stored models depend on every one of these. Lengths are in pixels.
constexpr double kWavelengths[] = {2.5, 4, 6.4, 10};
constexpr Index kDirections = 8;
// The envelope's σ in wavelengths, and how many σ of it are kept.
constexpr double kEnvelope = 0.5, kReach = 3;
// Magnitudes vary slowly, so they are computed at every second pixel and pooled at every third.
constexpr Index kResponseStep = 2, kPoolStep = 3;
constexpr double kPoolSigma = 1.2;
// Below this share of the picture's mean energy, a place's contrast is not amplified further.
constexpr double kQuietShare = 0.5;
// Faces are nearly symmetric, so what is not is mostly pose and light. Adding half the mirror
// image's features leaves that part a third of its weight.
constexpr double kMirrorShare = 0.5;
// Responses below this share of the pixels' range are mostly rounding, and are not amplified.
constexpr double kFaintest = 1e-4;

constexpr double kPi = 3.14159265358979323846;
// Enough pictures for a task to hide the cost of its workspace.
constexpr Index kPicturesPerTask = 8;

/// Positions `step` apart, symmetric about the middle, so that mirroring only reverses them.
Vector positions(Index size, Index step) {
  const Index count = divide_up(size, step);
  const double first = (size - 1 - (count - 1) * step) / 2.0;
  return Vector::NullaryExpr(count, [&](Index i) { return first + double(i * step); });
}

double gaussian(double offset, double sigma) {
  return std::exp(-offset * offset / (2 * sigma * sigma));
}

/// A row per position: an envelope that sums to 1, times cos(frequency · offset − phase).
RowMatrix filters(Index size, double sigma, double frequency, double phase = 0) {
  const Vector centres = positions(size, kResponseStep);
  RowMatrix out = RowMatrix::Zero(centres.size(), size);
  for (Index i = 0; i < centres.size(); ++i) {
    double total = 0;
    for (Index t = Index(std::ceil(centres[i] - kReach * sigma)); t <= centres[i] + kReach * sigma;
         ++t) {
      const Index wrapped = (t % (2 * size) + 2 * size) % (2 * size);
      const double offset = t - centres[i], weight = gaussian(offset, sigma);
      out(i, smaller(wrapped, 2 * size - 1 - wrapped)) +=
          weight * std::cos(frequency * offset - phase);
      total += weight;
    }
    out.row(i) /= total;
  }
  return out;
}

RowMatrix pooling(Index size) {
  const Vector to = positions(size, kPoolStep), from = positions(size, kResponseStep);
  RowMatrix out = RowMatrix::NullaryExpr(to.size(), from.size(), [&](Index i, Index j) {
    return gaussian(to[i] - from[j], kPoolSigma);
  });
  for (auto row : out.rowwise()) row /= row.sum();
  return out;
}

/// Negligible weights become 0, since subnormal floats are slow.
Floats singles(const RowMatrix& weights) {
  return (weights.array().abs() > 1e-12).select(weights, 0).cast<float>();
}

Floats down_columns(const std::vector<RowMatrix>& filters) {
  const Index count = filters[0].rows();
  Floats out(Index(filters.size()) * count, filters[0].cols());
  for (Index k = 0; k < Index(filters.size()); ++k)
    out.middleRows(k * count, count) = singles(filters[k]);
  return out;
}

Floats along_rows(const std::vector<RowMatrix>& filters) {
  const Index count = filters[0].rows();
  Floats out = Floats::Zero(filters[0].cols(), Index(filters.size()) * padded(count));
  for (Index k = 0; k < Index(filters.size()); ++k)
    out.middleCols(k * padded(count), count) = singles(filters[k]).transpose();
  return out;
}

/// Columns of `left` past the rows of `right` are padding.
void multiply(const Eigen::Ref<const Floats>& left, const Floats& right, Floats& out) {
  out.resize(left.rows(), right.cols());
  kernels().floats.multiply_small({left.data(), right.data(), left.outerStride(), left.rows(),
                                   right.rows(), right.cols(), out.data()});
}

}  // namespace

/// The stages of one picture's features. Its memory serves one picture after another.
class GaborBank::Workspace {
 public:
  explicit Workspace(const GaborBank& bank)
      : bank_(bank),
        width_(divide_up(bank.shape_.width, kPoolStep)),
        row_(1, bank.shape_.pixels()),
        picture_(bank.shape_.height, bank.shape_.width),
        contrasts_(kDirections, bank.pooling_.down.rows() * width_) {}

  void describe(const Rows& pictures, Index i, float* out) {
    read(pictures, i);
    for (const Scale& scale : bank_.scales_) {
      filter(scale);
      pool();
      normalise();
      write(out);
      out += contrasts_.size();
    }
  }

 private:
  /// Features ignore brightness and contrast, so pixels are put where floats are most exact.
  void read(const Rows& pictures, Index i) {
    read_doubles(pictures, i, 0, row_);
    if (!(row_.squaredNorm() < kLargestValue)) require_finite(pictures, i, 1);
    const double least = row_.minCoeff(), range = row_.maxCoeff() - least;
    Floats::Map(picture_.data(), 1, picture_.size()) =
        ((row_.array() - (least + range / 2)) * (range > 1e-300 ? 1 / range : 0)).cast<float>();
  }

  /// Leaves the magnitudes of all directions side by side.
  void filter(const Scale& scale) {
    multiply(picture_, scale.envelope.across, half_blurred_);
    multiply(scale.envelope.down, half_blurred_, blurred_);
    const Index rows = blurred_.rows(), cols = blurred_.cols();
    magnitudes_.resize(rows, kDirections * cols);
    for (Index k = 0; k < kDirections / 2; ++k) {
      const Wave& wave = scale.waves[k];
      multiply(picture_, wave.across, half_parts_);
      multiply(wave.down, half_parts_, parts_);
      kernels().floats.wave_magnitudes(
          {parts_.data(), blurred_.data(), wave.mean, rows, cols, &magnitudes_(0, k * cols),
           &magnitudes_(0, (kDirections - 1 - k) * cols), magnitudes_.cols()});
    }
  }

  void pool() {
    multiply(bank_.pooling_.down, magnitudes_, half_pooled_);
    const Index lines = half_pooled_.rows() * kDirections;
    multiply(Floats::Map(half_pooled_.data(), lines, blurred_.cols()), bank_.pooling_.across,
             pooled_);
    for (Index line = 0; line < lines; ++line) {
      contrasts_.row(line % kDirections).segment(line / kDirections * width_, width_) =
          pooled_.row(line).head(width_);
    }
  }

  void normalise() {
    energy_.setZero(contrasts_.cols());
    for (const auto direction : contrasts_.rowwise()) energy_ += direction.square();
    energy_ = (energy_ / kDirections).sqrt();
    energy_ = (energy_ + float(kQuietShare * energy_.mean() + kFaintest)).inverse();
    for (auto direction : contrasts_.rowwise()) direction = (direction * energy_).sqrt();
  }

  /// A mirror swaps each direction with its counterpart, and reverses each line.
  void write(float* out) const {
    for (Index k = 0; k < kDirections; ++k) {
      for (Index line = 0; line < contrasts_.cols(); line += width_, out += width_) {
        Eigen::Array<float, 1, Eigen::Dynamic>::Map(out, width_) =
            contrasts_.row(k).segment(line, width_) +
            float(kMirrorShare) *
                contrasts_.row(kDirections - 1 - k).segment(line, width_).reverse();
      }
    }
  }

  const GaborBank& bank_;
  /// The pooled positions in a line.
  Index width_;
  RowMatrix row_;
  Floats picture_, half_blurred_, blurred_, half_parts_, parts_, magnitudes_, half_pooled_, pooled_;
  /// A row per direction, and a column per pooled position.
  Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> contrasts_;
  Eigen::Array<float, 1, Eigen::Dynamic> energy_;
};

GaborBank::GaborBank(Shape shape)
    : shape_(shape),
      pooling_{down_columns({pooling(shape.height)}), along_rows({pooling(shape.width)})} {
  for (const double wavelength : kWavelengths) {
    const double sigma = kEnvelope * wavelength, frequency = 2 * kPi / wavelength;
    const auto cosines_and_sines = [&](Index size, double share) {
      return std::vector{filters(size, sigma, share * frequency),
                         filters(size, sigma, share * frequency, kPi / 2)};
    };
    Scale scale{{down_columns({filters(shape.height, sigma, 0)}),
                 along_rows({filters(shape.width, sigma, 0)})},
                {}};
    for (Index k = 0; k < kDirections / 2; ++k) {
      const double angle = (k + 0.5) * kPi / kDirections;
      const auto down = cosines_and_sines(shape.height, std::sin(angle));
      const auto across = cosines_and_sines(shape.width, std::cos(angle));
      const float mean = float(down[0].row(0).sum() * across[0].row(0).sum());
      scale.waves.push_back({{down_columns(down), along_rows(across)}, mean});
    }
    scales_.push_back(std::move(scale));
  }
}

Index GaborBank::features() const {
  const Index positions = divide_up(shape_.height, kPoolStep) * divide_up(shape_.width, kPoolStep);
  return Index(scales_.size()) * kDirections * positions;
}

void GaborBank::describe(const Rows& pictures, float* out) const {
  const Index n = pictures.rows;
  const double work = 16.0 * n * shape_.pixels() * (shape_.height + shape_.width);
  parallel_for(divide_up(n, kPicturesPerTask), threads_for(work), [&](Index task) {
    Workspace workspace(*this);
    for (Index i = task * kPicturesPerTask; i < smaller(n, (task + 1) * kPicturesPerTask); ++i)
      workspace.describe(pictures, i, out + i * features());
  });
}

}  // namespace pylda
