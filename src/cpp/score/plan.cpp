#include "score/plan.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/panels.hpp"

namespace pylda {
namespace {

// Whole multiples of the rows that each kind of kernel takes at once, on every instruction set.
// Only a task's last block then ends within a vector.
constexpr Index kWidestTile = 48, kDotRows = 12, kColumnDotRows = 96;
// Hardware prefetches about this many sequential streams at once.
constexpr Index kColumnsAtOnce = 16;
// Products of a row that is this much shorter than the others could fall below float32's range.
constexpr double kShortestRow = 1e-12;
// The scales need only be roughly right, so they come from this many rows of weights.
constexpr Index kSampledRows = 8;

std::optional<SingleWeights> in_single_precision(const RowMatrixView& weights, Index depth) {
  const Index count = weights.rows(), d = weights.cols();
  Eigen::ArrayXd sizes = Eigen::ArrayXd::Zero(d);
  for (Index k = 0; k < count; k += divide_up(count, kSampledRows)) {
    sizes += weights.row(k).array().abs();
  }
  for (Index j = 0; j < d; ++j) {
    if (sizes[j] == 0) sizes[j] = weights.col(j).cwiseAbs().sum();
  }
  SingleWeights singles{sizes, decltype(singles.weights)(count, d), 0, {}};
  const Eigen::RowVectorXd inverses =
      (singles.scales.array() > 0).select(singles.scales.cwiseInverse(), 0);
  Eigen::ArrayXd lengths(count);
  Matrix panel_lengths(divide_up(d, depth), count);
  const int parts = threads_for(16.0 * count * d);
  parallel_for(parts, parts, [&](Index part) {
    for (Index k = count * part / parts; k < count * (part + 1) / parts; ++k) {
      singles.weights.row(k) = weights.row(k).cwiseProduct(inverses).cast<float>();
      for (Index j = 0; j < d; j += depth) {
        panel_lengths(j / depth, k) =
            singles.weights.row(k).segment(j, smaller(depth, d - j)).norm();
      }
      lengths[k] = panel_lengths.col(k).norm();
      if (lengths[k] < kShortestRow && weights.row(k).any()) lengths[k] = kInfinity;
    }
  });
  if (!(lengths.sum() < 1e18)) return std::nullopt;
  singles.longest = lengths.maxCoeff();
  singles.longest_in_panel = panel_lengths.rowwise().maxCoeff();
  return singles;
}

bool tiles_are_quicker(const Rows& x, Index count) {
  if (x.rows < 8) return false;
  if (count > 12) return true;
  if (x.runs_down_columns()) return !is_read_in_place(x.dtype);
  return x.cols < larger(is_read_in_place(x.dtype) ? 16 : 48, count * count * 3 / 4);
}

bool singles_are_quicker(const Rows& x, Index count, Need need) {
  if (need == Need::doubles || x.rows < 200) return false;
  if (need == Need::posteriors) return x.cols >= 256 && count >= (x.cols < 512 ? 128 : 64);
  return count >= 12 && x.cols >= (need == Need::leader ? 24 : 12);
}

}  // namespace

Plan::Plan(const Rows& x, const LinearMap& map, Need need) {
  const Index n = x.rows, d = x.cols, count = map.count();
  const auto cut = [&](Index most_depth, Index least_rows, Index row_multiple) {
    depth = smaller(d, round_up(divide_up(d, divide_up(d, most_depth)), kWidestVector));
    // A block and its scores take a quarter of L2, unless that is too few rows to be worth
    // fetching the weights for.
    rows = round_up(std::clamp<Index>(32000 / (depth + count), least_rows, 480), row_multiple);
  };
  tiles = tiles_are_quicker(x, count);
  by_columns = !tiles && n >= 8 && x.runs_down_columns();
  if (tiles) {
    const bool in_singles = singles_are_quicker(x, count, need);
    Index most_depth = kPanelDepth;
    // Shorter sums round less. With few outputs, none may be large enough to allow for long ones,
    // and with many features the weights tend to cancel.
    if (in_singles && need == Need::singles && (count < 256 || d > 1024)) most_depth /= 2;
    // Fortran order is quickest to read in long runs of a few columns.
    if (x.runs_down_columns() && count < 64) most_depth = 32;
    cut(most_depth, (d < kPanelDepth ? 1 : 3) * kWidestTile, kWidestTile);
    if (in_singles) singles = in_single_precision(map.weights, depth);
  } else if (by_columns) {
    cut(kColumnsAtOnce, kColumnDotRows, kColumnDotRows);
  } else {
    // Rows that several groups of weights pass over should share L1 with them.
    const Index most_depth = n < 8 ? 32768 : count > 6 ? 512 : 2048;
    cut(most_depth, kDotRows, kDotRows);
  }
  const bool shares_rows = n > (count < 256 ? kWidestVector : kWidestTile);
  threads = shares_rows ? threads_for(n * ((d + 32.0) * count + 16.0 * d)) : 1;
  // A task is up to 16 blocks, and every thread gets the same number of tasks.
  const Index tasks = round_up(divide_up(n, 16 * rows), threads);
  task_rows = round_up(divide_up(n, tasks), singles ? kWidestVector : 8);
}

}  // namespace pylda
