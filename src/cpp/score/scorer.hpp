#pragma once

#include <functional>

#include "rows/rows.hpp"
#include "score/linear_map.hpp"

namespace pylda {

constexpr const char* kScoresOverflow = "The scores of X overflow float64.";

/// The scores of some rows, with a column for each output, and the two best of each row.
class ScoreBlock {
 public:
  ScoreBlock(Index most_rows, Index count);

  auto matrix() const {
    return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(scores.data, scores.rows, scores.count,
                                                       {scores.stride});
  }
  void find_leaders() const;
  /// Checks one output only, since NaN and infinity spread from any cell of a row into all its
  /// scores.
  bool is_finite(const double* offsets) const;

  Scores scores;
  Leaders leaders;
  /// Room for one more number per row.
  double* spare;

 private:
  Vector storage_;
};

/// Applies a map to all the rows of X, and calls finish(first_row, block) for each cache-sized
/// block of them, on several threads. The block's leaders are found if `with_leaders` is set.
void score_blocks(const Rows& x, const LinearMap& map, Need need, bool with_leaders,
                  const std::function<void(Index, ScoreBlock&)>& finish);

}  // namespace pylda
