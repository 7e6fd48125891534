#pragma once

#include <optional>

#include "rows/rows.hpp"
#include "score/linear_map.hpp"

namespace pylda {

/// Weights in single precision. Each feature is to be multiplied by its scale, as its weights were
/// divided by it, so that neither the range of float32 nor its rounding depends on units.
struct SingleWeights {
  Vector scales;
  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> weights;
  /// The length of the longest row.
  double longest;
  /// The same within each run of Plan::depth features.
  Vector longest_in_panel;
};

/// How to apply a map to X. Tiles need X packed with a row in each lane. Dot products read it as
/// it lies, but must sum across a vector for each score. The crossovers are measured ones.
struct Plan {
  Plan(const Rows& x, const LinearMap& map, Need need);

  bool tiles;
  /// Whether dot products read X down its columns.
  bool by_columns;
  /// Set where single precision is quicker, and float32 can hold the weights.
  std::optional<SingleWeights> singles;
  /// The rows of a block, and the features that are multiplied at a time.
  Index rows, depth;
  /// The threads that share the rows, and the rows that each takes at a time.
  int threads;
  Index task_rows;
};

}  // namespace pylda
