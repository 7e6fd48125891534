#pragma once

#include <optional>

#include "scatter/statistics.hpp"

namespace pylda {

enum class Criterion {
  /// The largest wᵀSb w / wᵀSw w.
  ratio,
  /// The smallest wᵀSw w / wᵀSb w.
  inverse_ratio,
  /// The largest tr Wᵀ(Sb − Sw)W with WᵀW = I.
  margin,
  /// The largest tr WᵀSbW / tr WᵀSwW with WᵀW = I.
  trace_ratio,
  /// The largest tr WᵀStW with WᵀW = I: principal components.
  variance,
};

struct ProjectionOptions {
  Criterion criterion;
  /// The number of axes wanted; fewer come back if the data has fewer.
  Index count;
  double ridge;
  /// Principal components to keep first; 0 for as many as the rank of Sw.
  std::optional<Index> pca;
  /// Scales the axes to unit within-class variance instead of unit length.
  bool whiten;
};

struct Projection {
  /// d × k.
  Matrix axes;
  Vector mean;
  /// wᵀSb w and wᵀ(Sw + ridge · I) w for each axis at unit length.
  Vector between, within;
  /// α, if a singular Sw had to be shrunk.
  double shrinkage;
};

/// The best axes under a criterion, within the range of St: outside it constant columns would win.
Projection project_by(const Statistics& statistics, const ProjectionOptions& options);

}  // namespace pylda
