#pragma once

#include "covariance/covariance.hpp"

namespace pylda {

/// LDA as nearest class centre in the space z = Wᵀ(x − mean), where WᵀΣW = I.
struct Discriminant {
  /// W, d × k.
  Matrix axes;
  /// The class means in that space, c × k.
  RowMatrix centres;
  /// The prior-weighted variance of the centres along each axis.
  Vector eigenvalues;
  Vector mean;
  /// Σ⁻¹ · mean, if asked for: the part of Σ⁻¹mₖ that all classes share.
  Vector common;
  /// What each class's score gets besides its log prior.
  Vector class_offsets;
};

/// Solves Sb w = λ Σ w for min(c − 1, rank) axes, padded with zeros up to `min_axes`.
/// They span every class mean, those with a prior of 0 too, so they lose nothing for prediction.
Discriminant solve(const Covariance& covariance, const Vector& priors, Index min_axes,
                   bool with_common);

/// Class k scores weightsₖ · (x − mean) + offsetsₖ, besides its log prior.
struct ClassScores {
  RowMatrix weights;
  Vector mean, offsets;
};

/// All that prediction needs, at a fraction of the cost of the axes when classes are many.
ClassScores class_scores(const Covariance& covariance, const Vector& priors);

/// Σ pₖ mₖ in the original features, and the part of it that rounding lost.
std::pair<Vector, Vector> overall_mean(const Moments& moments, const Vector& priors);

}  // namespace pylda
