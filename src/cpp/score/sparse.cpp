#include "score/sparse.hpp"

#include <stdexcept>

#include "kernels/dispatch.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

/// Scores the rows of x from `first` on, by way of `plain` rows of outputs.
void multiply(const SparseRows& x, Index first, const SparseMap& map, BlockReader& values,
              RowMatrix& plain, const Scores& scores) {
  const Index begin = x.starts[first], entries = x.starts[first + scores.rows] - begin;
  const FloatKernels& floats = kernels().floats;
  if (!floats.multiply_sparse({x.starts + first, x.columns + begin,
                               values.read(0, 1, begin, entries), scores.rows, map.features,
                               map.weights.data(), map.offsets.data(), map.count(), plain.data(),
                               plain.cols()})) {
    throw std::invalid_argument("The sparse matrix is damaged: an entry lies outside its columns.");
  }
  const Strided from = transposed(view_of(plain.topLeftCorner(scores.rows, scores.count)));
  const Panel to{scores.data, floats.doubles.lanes, scores.stride};
  floats.doubles.copy({from, nullptr, nullptr, to, false});
}

/// Throws for rows whose scores are not finite, naming the value that is to blame if one is.
[[noreturn]] void explain_bad_scores(const SparseRows& x, Index first, Index rows) {
  RowMatrix value(1, 1);
  for (Index i = first; i < first + rows; ++i) {
    for (Index entry = x.starts[i]; entry < x.starts[i + 1]; ++entry) {
      read_doubles({x.values}, 0, entry, value);
      require_finite_value(value(0), i, x.columns[entry]);
    }
  }
  throw std::invalid_argument(kScoresOverflow);
}

}  // namespace

SparseMap::SparseMap(const LinearMap& map)
    : outputs(map.count()),
      features(map.weights.cols()),
      weights(Vector::Zero(map.weights.size() + kWidestVector)),
      offsets(Vector::Zero(outputs + kWidestVector)) {
  const VectorView centre(map.centre, features);
  RowMatrix::Map(weights.data(), features, outputs) = map.weights.transpose();
  for (Index k = 0; k < outputs; ++k) offsets[k] = map.offsets[k] - map.weights.row(k).dot(centre);
}

void score_blocks(const SparseRows& x, const SparseMap& map, Need, bool with_leaders,
                  const std::function<void(Index, ScoreBlock&)>& finish) {
  if (x.rows == 0) return;
  // A block's entries and outputs stay near L1.
  const Index count = map.count(), entries = x.starts[x.rows];
  const Index rows = round_up(divide_up(2000, count + entries / x.rows), 8);
  const int threads = threads_for((entries + 4.0 * x.rows) * 4 * (count + 16));
  const Index tasks = round_up(divide_up(x.rows, 64 * rows), threads);
  parallel_for(tasks, threads, [&](Index task) {
    const Index begin = x.rows * task / tasks, end = x.rows * (task + 1) / tasks;
    ScoreBlock block(smaller(rows, end - begin), count);
    BlockReader values(Rows{x.values});
    RowMatrix plain(block.scores.rows, padded(count));
    for (Index first = begin; first < end; first += rows) {
      block.scores.rows = smaller(rows, end - first);
      multiply(x, first, map, values, plain, block.scores);
      if (!block.is_finite(map.offsets.data())) explain_bad_scores(x, first, block.scores.rows);
      if (with_leaders) block.find_leaders();
      finish(first, block);
    }
  });
}

}  // namespace pylda
