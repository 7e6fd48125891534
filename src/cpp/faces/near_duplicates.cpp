#include "faces/near_duplicates.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "platform/host.hpp"

namespace pylda {
namespace {

using Image = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Shift = Eigen::Array<Index, 2, 1>;

// Smoothing suppresses noise, and makes the difference linear in a subpixel translation.
constexpr double kSmoothingSigma = 1.5;
// A translation changes the pixels this close to the border, so they are not compared.
constexpr Index kMaxMargin = 4, kMaxShift = 2;
constexpr int kMaxSteps = 3;
// Relative to the nearest other subject, copies with noise, shifts or JPEG artifacts lie within
// about 0.1, and 98% of ORL's separate images lie beyond 0.17.
constexpr double kMaxRelativeDistance = 0.15;
// Fewer near duplicates than this raise a false reject rate by under a third, and data without
// copies has that many similar images.
constexpr double kMinDuplicatedFraction = 0.25;
// The images sampled to estimate that fraction, and to measure the distance to other subjects.
constexpr Index kProbeCount = 128, kReferenceCount = 128;
// The vectorized multiply-adds that a distance costs per pixel.
constexpr double kWorkPerPixel = 100;

/// The Gaussian filter along one side, renormalized at the borders.
Eigen::MatrixXf make_smoothing_matrix(Index size) {
  Eigen::MatrixXf filter = Eigen::MatrixXf::NullaryExpr(size, size, [](Index i, Index j) {
    const double z = (i - j) / kSmoothingSigma;
    return std::abs(z) < 4 ? float(std::exp(-z * z / 2)) : 0.0f;
  });
  return filter.array().colwise() / filter.rowwise().sum().array();
}

/// Smoothed images with zero mean and unit variance.
std::vector<Image> smooth_images(const Rows& thumbnails, Shape shape) {
  require_doubles(0.5 * thumbnails.rows * thumbnails.cols, "finding near-duplicate images");
  const Eigen::MatrixXf vertical = make_smoothing_matrix(shape.height),
                        horizontal = make_smoothing_matrix(shape.width).transpose();
  std::vector<Image> images(thumbnails.rows);
  const double work = 1.0 * thumbnails.rows * shape.pixels() * (shape.height + shape.width);
  parallel_for(thumbnails.rows, threads_for(work), [&](Index i) {
    RowMatrix pixels(1, shape.pixels());
    read_doubles(thumbnails, i, 0, pixels);
    pixels.array() -= pixels.mean();
    pixels.stableNormalize();
    const Eigen::MatrixXf original =
        RowMatrixView(pixels.data(), shape.height, shape.width).cast<float>();
    Image& image = images[i] = vertical.lazyProduct(original).eval().lazyProduct(horizontal);
    image -= image.mean();
    if (const float variance = image.square().mean(); variance > 0) image /= std::sqrt(variance);
  });
  return images;
}

/// Measures distances between images of one shape, in reused memory.
class ImageMetric {
 public:
  explicit ImageMetric(Shape shape)
      : margin_(Shift(shape.height / 4, shape.width / 4).min(kMaxMargin)),
        height_(shape.height - 2 * margin_[0]),
        width_(shape.width - 2 * margin_[1]),
        terms_(height_ * width_, 5) {
    terms_.col(3).setOnes();
  }

  /// Takes Gauss–Newton steps, each from the nearest integer translation.
  double compute_distance(const Image& a, const Image& b) {
    const Eigen::Array2d limit = margin_.min(kMaxShift).cast<double>();
    Shift shift = Shift::Zero();
    double min_distance = kInfinity;
    for (int step = 0; step < kMaxSteps; ++step) {
      const auto [distance, translation] = fit_translation(a, b, shift);
      min_distance = std::min(min_distance, distance);
      const Shift next =
          (shift.cast<double>() + translation).round().min(limit).max(-limit).cast<Index>();
      if ((next == std::exchange(shift, next)).all()) break;
    }
    return min_distance;
  }

 private:
  /// Regresses the difference, after `shift`, on the mean image, its gradients and a constant.
  /// Returns the RMS residual and the remaining translation.
  std::pair<double, Eigen::Array2d> fit_translation(const Image& a, const Image& b, Shift shift) {
    const Shift a_start = margin_ + shift / 2, b_start = a_start - shift;
    const auto crop = [&](const Image& image, Shift start) {
      return image.block(start[0], start[1], height_, width_);
    };
    const auto sum_at = [&](Shift step) {
      return crop(a, a_start + step) + crop(b, b_start + step);
    };
    const auto term = [&](Index j) { return Image::Map(&terms_(0, j), height_, width_); };
    for (Index axis = 0; axis < 2; ++axis) {
      Shift step = Shift::Zero();
      step[axis] = margin_[axis] > 1;  // A narrower margin has no room for a gradient.
      term(axis) = (sum_at(step) - sum_at(-step)) / 4;
    }
    term(2) = sum_at(Shift::Zero());
    term(4) = crop(b, b_start) - crop(a, a_start);
    Eigen::Matrix<double, 5, 5> gram;
    for (Index i = 0; i < 5; ++i) {
      for (Index j = 0; j <= i; ++j) gram(i, j) = gram(j, i) = terms_.col(i).dot(terms_.col(j));
    }
    gram.diagonal().head<4>().array() += 1e-4 * terms_.rows();  // Flat images have no gradient.
    const Eigen::Vector4d products = gram.col(4).head<4>();
    const Eigen::Vector4d coefficients = gram.topLeftCorner<4, 4>().inverse() * products;
    const double residual = std::max(gram(4, 4) - coefficients.dot(products), 0.0);
    return {std::sqrt(residual / terms_.rows()), coefficients.head<2>()};
  }

  Shift margin_;
  Index height_, width_;
  Eigen::Matrix<float, Eigen::Dynamic, 5> terms_;
};

/// Up to `count` of the indices, evenly spaced.
Indices sample_evenly(const Indices& indices, Index count) {
  const Index size = indices.size();
  Indices sample(smaller(count, size));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = indices[i * size / sample.size()];
  return sample;
}

/// The distance up to which images are near duplicates, or a negative one if too few are.
double select_max_distance(const std::vector<Image>& images, Shape shape, const Code* codes,
                           const std::vector<Indices>& by_subject) {
  // A subject's only image is never held out, so it must not dilute the fraction.
  Indices sorted, probes;
  for (const Indices& members : by_subject) {
    sorted.insert(sorted.end(), members.begin(), members.end());
    if (members.size() > 1) probes.insert(probes.end(), members.begin(), members.end());
  }
  if (probes.empty()) return -1;
  probes = sample_evenly(probes, kProbeCount);
  Vector to_same(probes.size()), to_other(probes.size());
  const double work = kWorkPerPixel * shape.pixels() * probes.size() * images.size();
  parallel_for(probes.size(), threads_for(work), [&](Index p) {
    ImageMetric metric(shape);
    const Index probe = probes[p];
    const auto find_nearest = [&](const Indices& candidates) {
      double nearest = kInfinity;
      for (const Index i : candidates) {
        if (i != probe)
          nearest = std::min(nearest, metric.compute_distance(images[probe], images[i]));
      }
      return nearest;
    };
    Indices others;
    std::copy_if(sorted.begin(), sorted.end(), std::back_inserter(others),
                 [&](Index i) { return codes[i] != codes[probe]; });
    to_same[p] = find_nearest(by_subject[codes[probe]]);
    to_other[p] = find_nearest(sample_evenly(others, kReferenceCount));
  });
  std::sort(to_other.begin(), to_other.end());
  const double max_distance = kMaxRelativeDistance * to_other[to_other.size() / 2];
  const double fraction = (to_same.array() <= max_distance).cast<double>().mean();
  return std::isfinite(max_distance) && fraction >= kMinDuplicatedFraction ? max_distance : -1;
}

}  // namespace

Indices cluster_near_duplicates(const LabelledRows& thumbnails, Shape shape) {
  const Index n = thumbnails.x.rows;
  const std::vector<Image> images = smooth_images(thumbnails.x, shape);
  std::vector<Indices> by_subject(thumbnails.classes);
  for (Index i = 0; i < n; ++i) by_subject[thumbnails.codes[i]].push_back(i);
  Indices clusters(n);
  std::iota(clusters.begin(), clusters.end(), 0);
  const double max_distance = select_max_distance(images, shape, thumbnails.codes, by_subject);
  if (max_distance < 0) return clusters;
  const double work = kWorkPerPixel * shape.pixels() * n * n / thumbnails.classes;
  parallel_for(thumbnails.classes, threads_for(work), [&](Index subject) {
    ImageMetric metric(shape);
    // A breadth-first search from each image that no earlier search has reached.
    for (Indices remaining = by_subject[subject]; !remaining.empty();) {
      Indices cluster{remaining.front()};
      remaining.erase(remaining.begin());
      for (std::size_t next = 0; next < cluster.size(); ++next) {
        check_interrupt();
        const auto linked = std::stable_partition(remaining.begin(), remaining.end(), [&](Index i) {
          return metric.compute_distance(images[cluster[next]], images[i]) > max_distance;
        });
        cluster.insert(cluster.end(), linked, remaining.end());
        remaining.erase(linked, remaining.end());
      }
      for (const Index i : cluster) clusters[i] = cluster.front();
    }
  });
  return clusters;
}

}  // namespace pylda
