#pragma once

#include "scatter/statistics.hpp"

namespace pylda {

/// Squared distances (x − mₖ)ᵀ Σ⁻¹ (x − mₖ) to the class means, for Σ = factor · Sw + diag(added).
/// Directions in which Σ has no variance are left out.
///
/// Features are scaled so that the diagonal becomes I. Σ is then the identity outside the span of
/// wide rows, so only that span is decomposed, and no d × d array is formed.
class Mahalanobis {
 public:
  /// With nothing added, at most `rank` directions count. It keeps nothing of `statistics`.
  Mahalanobis(const Statistics& statistics, double factor, const Vector& added, Index rank);

  Index features() const { return origin_.size(); }

  /// n × c.
  RowMatrix distances(const Rows& x) const;

 private:
  RowMatrix block_distances(const RowMatrix& centred) const;

  Vector origin_;
  /// Eigenvectors of the scaled Σ, as d × q axes of unit variance, and their eigenvalues.
  Matrix axes_;
  Vector variances_;
  /// The class means along those axes.
  RowMatrix centres_;
  /// The features' scales, where Σ has variance outside the axes; otherwise empty.
  Vector outside_scale_;
};

}  // namespace pylda
