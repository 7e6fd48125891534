#pragma once

#include "faces/resize.hpp"

namespace pylda {

/// Gabor features of small pictures of one shape, after Liu and Wechsler (2002).
///
/// G is the magnitude of the response to a complex wave under a round Gaussian envelope, less its
/// mean, and pooled over a neighbourhood. With e the root mean square of G over directions, the
/// contrast is √(G / (e + mean(e)/2)). A feature is that plus half the mirror image's.
///
/// Every filter is separable, so on a picture P it is V P Hᵀ for two small matrices. They hold the
/// mirrored borders and the stride as well, which leaves only small products to compute.
class GaborBank {
 public:
  using Floats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  explicit GaborBank(Shape shape);

  Shape shape() const { return shape_; }
  Index features() const;

  /// Writes each picture's features to `out`, by wavelength, direction, row and column.
  void describe(const Rows& pictures, float* out) const;

 private:
  /// Filters down the columns, and the transposes of those along the rows in whole vectors.
  struct Separable {
    Floats down, across;
  };
  /// The cosine filters, then the sine filters, that serve the directions θ and π − θ.
  struct Wave : Separable {
    /// Its response to a flat picture of ones.
    float mean;
  };
  struct Scale {
    Separable envelope;
    std::vector<Wave> waves;
  };
  class Workspace;

  Shape shape_;
  std::vector<Scale> scales_;
  Separable pooling_;
};

}  // namespace pylda
