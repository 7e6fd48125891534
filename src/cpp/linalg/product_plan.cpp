#include "linalg/product_plan.hpp"

#include <algorithm>

#include "kernels/panels.hpp"
#include "platform/blas.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// The memory that shares may take for outputs of their own, and for the panels of a round.
constexpr double kPrivateBytes = 32e6, kSharedBytes = 24e6;
// Few threads need no long rounds, and panels that stay in the last cache multiply faster.
constexpr double kSharedBytesPerThread = 3e6;
// The most blocks of A that one task multiplies by one block of B.
constexpr Index kLongestRun = 6;
// With this many tasks each, threads finish a round at nearly the same time.
constexpr Index kTasksPerThread = 5;
// A multiple of every kernel's tile; and the last resort, a multiple of every vector.
constexpr Index kSmallBlock = 48, kSmallestBlock = 16;
// Reading and centring a value costs about this many multiply-adds.
constexpr double kPackWork = 16;

double packed_cols(const ProductShape& shape) {
  return shape.a_cols + (shape.is_gram ? 0 : shape.b_cols);
}

/// In multiply-adds of doubles. BLAS brings its own threads to all but narrow products.
double own_work(const Multiplier& m, const ProductShape& shape) {
  const double products = (shape.blocks == Blocks::all ? 1.0 : 0.5) * shape.a_cols * shape.b_cols;
  const bool multiplies = !m.uses_blas || shape.a_cols <= kBlockCols;
  return shape.rows * (kPackWork * packed_cols(shape) + multiplies * products * relative_cost(m));
}

std::vector<ProductPlan::Tile> tiles_of(const ProductShape& shape, Index block, Index run) {
  std::vector<ProductPlan::Tile> tiles;
  for (Index j = 0; j < shape.b_cols; j += block) {
    const Index first = shape.blocks == Blocks::upper            ? j
                        : shape.blocks == Blocks::above_diagonal ? j + block
                                                                 : 0;
    const Index end = shape.blocks == Blocks::below_diagonal ? j : shape.a_cols;
    for (Index i = first; i < end; i += run * block)
      tiles.push_back({j, i, smaller(i + run * block, end)});
  }
  return tiles;
}

}  // namespace

ProductPlan::ProductPlan(const Multiplier& m, const ProductShape& shape)
    : ProductPlan(m, shape, threads_for(own_work(m, shape))) {}

ProductPlan::ProductPlan(const Multiplier& m, const ProductShape& shape, int most_threads)
    : threads(most_threads),
      panel_rows(m.uses_blas ? kBlasPanelDepth : kPanelDepth * m.rows_per_lane),
      block(m.uses_blas ? blas::kLargestOrder : kBlockCols) {
  const Index cols = shape.a_cols, wanted = kTasksPerThread * threads;
  const double share_bytes = 8.0 * cols * shape.b_cols + 8.0 * shape.extra_per_share;
  const double shared_bytes = std::min(kSharedBytes, kSharedBytesPerThread * threads);
  const Index panels =
      larger(1, shared_bytes / (kPanelDepth * packed_cols(shape) * m.lane_bytes + 1));
  const Index affordable = shape.is_gram ? Index(1 + kPrivateBytes / (share_bytes + 1)) : 1;
  const bool suits_shares =
      m.uses_blas ? cols <= kBlockCols : cols <= 2 * kBlockCols || 2 * shape.rows >= cols * threads;
  if (affordable >= threads && suits_shares) {
    shares = threads;
  } else if (!m.uses_blas) {
    // Smaller tiles cost less than more outputs to add up, until they are too small for the caches.
    const Index most = smaller(smaller(affordable, panels), divide_up(shape.rows, panel_rows));
    const bool may_halve = shape.blocks == Blocks::all || shape.blocks == Blocks::upper;
    const auto count = [&] { return larger(1, tiles_of(shape, block, 1).size()); };
    while (may_halve && block > kSmallestBlock &&
           count() * (block > 2 * kSmallBlock ? 1 : most) <
               (block > kSmallBlock ? wanted : 2 * threads)) {
      block = block > kSmallBlock ? block / 2 : kSmallestBlock;
    }
    // Packing is cut by vectors of columns, which may be fewer than the tiles.
    const Index tasks = std::clamp<Index>(divide_up(cols, m.lanes), 1, count());
    shares = int(std::clamp<Index>(divide_up(wanted, tasks), 1, smaller(larger(most, 1), threads)));
  }
  // A block of B is fetched into L2 once for a run of A, if that leaves enough tasks to share.
  const Index blocks = tiles_of(shape, block, 1).size(), team = divide_up(threads, shares);
  tiles =
      tiles_of(shape, block, std::clamp<Index>(blocks / (kTasksPerThread * team), 1, kLongestRun));
  if (shares == threads) return;
  group =
      std::clamp<Index>(panels / shares, 1, larger(1, divide_up(shape.rows, shares * panel_rows)));
  slices = threads % shares == 0 ? team : kTasksPerThread * team;
}

}  // namespace pylda
