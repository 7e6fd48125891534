// Householder reflections Hₖ = I − τₖ vₖ vₖᵀ. The vₖ are the columns of a matrix V, each starting
// with a 1 on V's diagonal. Whatever lies above the diagonal may be overwritten.
#pragma once

#include "platform/types.hpp"

namespace pylda {

struct Reflection {
  double tau;
  /// The first entry of H x. The others are zero.
  double image;
};

/// Overwrites x with the v of the reflection that takes it to the first axis. The squares of its
/// entries must not overflow, and those that underflow count as zero.
Reflection make_reflection(Eigen::Ref<Vector> x);

/// The upper triangular T with H₀ H₁ … = I − V T Vᵀ.
Matrix block_factor(Eigen::Ref<Matrix> v, const double* tau);

/// Overwrites A, which is tall, with the V of A = H₀ H₁ … R. R is not kept.
void householder_qr(Eigen::Ref<Matrix> a, Eigen::Ref<Vector> tau);

/// Overwrites B with H₀ H₁ … B. Saying that B is upper triangular saves a third of the work.
void apply_reflections(Eigen::Ref<Matrix> v, const Vector& tau, Eigen::Ref<Matrix> b,
                       bool is_upper_triangular = false);

/// Overwrites B with … H₁ H₀ B.
void apply_inverse_reflections(Eigen::Ref<Matrix> v, const Vector& tau, Eigen::Ref<Matrix> b);

}  // namespace pylda
