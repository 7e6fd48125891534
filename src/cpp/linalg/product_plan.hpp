// How a large product is shared among threads. Rows are cut into shares, each with an output of its
// own, as far as memory allows; each output is cut into tiles for the threads that are left.
#pragma once

#include "kernels/kernels.hpp"
#include "platform/types.hpp"

namespace pylda {

/// What a multiply-add costs, where one of doubles costs 1.
inline double relative_cost(const Multiplier& m) { return m.lane_bytes / (8.0 * m.rows_per_lane); }

/// The blocks of the output that are computed.
enum class Blocks { all, upper, above_diagonal, below_diagonal };

struct ProductShape {
  Index rows, a_cols, b_cols;
  /// Whether A and B are one operand, which is packed once.
  bool is_gram;
  Blocks blocks;
  /// The doubles that each share needs besides its output.
  Index extra_per_share = 0;
};

/// The work goes in rounds. In each, every share packs `group` panels in `slices` ranges of
/// columns, and then multiplies them tile by tile. With a share per thread, none waits for another.
struct ProductPlan {
  ProductPlan(const Multiplier& multiplier, const ProductShape& shape, int most_threads);
  /// With as many threads as the work deserves.
  ProductPlan(const Multiplier& multiplier, const ProductShape& shape);

  /// `block` columns of B, against the columns of A from `first` up to `end`.
  struct Tile {
    Index b_col, first, end;
  };

  int threads, shares = 1;
  Index panel_rows, group = 1, slices = 1, block;
  std::vector<Tile> tiles;
};

}  // namespace pylda
