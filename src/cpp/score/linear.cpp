#include "score/linear.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/dispatch.hpp"
#include "linalg/factorisations.hpp"

namespace pylda {
namespace {

/// Writes a block as plain rows: its scores, or the posteriors that follow from its leaders.
template <class T>
void write(ScoreBlock& block, Output output, T* out) {
  const FloatKernels& floats = kernels().floats;
  const Multiplier& into = std::is_same_v<T, float> ? floats.singles : floats.doubles;
  const Scores& scores = block.scores;
  const bool logarithms = output == Output::log_probabilities;
  // Subtracted from each row for logarithms, and multiplied into it for probabilities.
  auto normalisers = Eigen::ArrayXd::Map(block.spare, scores.rows);
  if (output != Output::values) {
    into.to_odds(scores, block.leaders.top, logarithms, block.spare);
    const auto& others = normalisers;
    if (logarithms) {
      // A probability that float32 rounds to 1 has the logarithm 0, as scikit-learn checks.
      normalisers = (others < (std::is_same_v<T, float> ? 0x1p-25 : 0)).select(0, others.log1p());
    } else {
      normalisers = (1 + others).inverse();
    }
  }
  into.copy({transposed(view_of(block.matrix().transpose())),
             logarithms ? block.spare : nullptr,
             output == Output::probabilities ? block.spare : nullptr,
             {out, into.lanes, scores.count},
             true});
}

}  // namespace

void softmax(RowMatrix& scores) {
  ScoreBlock block(scores.rows(), scores.cols());
  block.matrix() = scores;
  block.find_leaders();
  write(block, Output::probabilities, scores.data());
}

template <class T, class X, class Map>
void apply(const X& x, const Map& map, Output output, T* out) {
  const bool posteriors = output != Output::values;
  const Need in_singles = posteriors ? Need::posteriors : Need::singles;
  score_blocks(
      x, map, std::is_same_v<T, float> ? in_singles : Need::doubles, posteriors,
      [&](Index first, ScoreBlock& block) { write(block, output, out + first * map.count()); });
}

template void apply(const Rows&, const LinearMap&, Output, float*);
template void apply(const Rows&, const LinearMap&, Output, double*);
template void apply(const SparseRows&, const SparseMap&, Output, float*);
template void apply(const SparseRows&, const SparseMap&, Output, double*);

template <class X, class Map>
void classify(const X& x, const Map& map, const char* labels, Index size, char* out) {
  score_blocks(x, map, Need::leader, true, [&](Index first, ScoreBlock& block) {
    const auto choose = [from = labels, to = out + first * size, best = block.leaders.best,
                         rows = block.scores.rows](Index bytes) {
      for (Index i = 0; i < rows; ++i)
        std::memcpy(to + i * bytes, from + Index(best[i]) * bytes, bytes);
    };
    // Nearly all labels have eight bytes, and a constant size makes the copy one instruction.
    size == 8 ? choose(8) : choose(size);
  });
}

template void classify(const Rows&, const LinearMap&, const char*, Index, char*);
template void classify(const SparseRows&, const SparseMap&, const char*, Index, char*);

RowMatrix project(const Rows& x, const Vector& centre, const Matrix& axes) {
  RowMatrix out(x.rows, axes.cols());
  const Vector zeros = Vector::Zero(axes.cols());
  const LinearMap map{centre.data(), {axes.data(), axes.cols(), axes.rows()}, zeros.data()};
  if (out.size() > 0) apply(x, map, Output::values, out.data());
  return out;
}

RowMatrix pseudo_inverse(const Matrix& axes) {
  // Through W = Q R, since WᵀW would square the spread of the features' units.
  const Indices used = positive_entries(axes.cwiseAbs().colwise().maxCoeff());
  const Matrix q = orthonormal_basis(axes(Eigen::all, used));
  const Matrix r = q.transpose() * axes(Eigen::all, used);
  RowMatrix inverse = RowMatrix::Zero(axes.cols(), axes.rows());
  if (!used.empty())
    inverse(used, Eigen::all) = r.triangularView<Eigen::Upper>().solve(q.transpose()).eval();
  return inverse;
}

}  // namespace pylda
