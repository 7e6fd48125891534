#include "faces/matching.hpp"

#include <algorithm>
#include <numeric>

#include "score/scorer.hpp"

namespace pylda {
namespace {

/// Scales rows to unit length. Returns what a row still lacks of it: 1 for a zero row, else 0.
Vector to_unit_length(RowMatrix& rows) {
  const Vector inverse_lengths = inverse_roots(rows.rowwise().squaredNorm());
  rows = inverse_lengths.asDiagonal() * rows;
  return (inverse_lengths.array() == 0).cast<double>();
}

/// Puts the positions of the `count` least values first in `order`, least first.
void rank_least(const Vector& values, Index count, Indices& order) {
  if (count == 1) {
    order[0] = std::min_element(values.begin(), values.end()) - values.begin();
    return;
  }
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return std::pair(values[a], a) < std::pair(values[b], b);
  });
}

}  // namespace

Matcher::Matcher(RowMatrix points, bool cosine) : points_(std::move(points)), cosine_(cosine) {
  lack_ = cosine ? to_unit_length(points_) : Vector::Zero(size());
  offsets_ = (points_.rowwise().squaredNorm() + lack_) / -2;
}

Matches Matcher::nearest(const Rows& x, const Code* groups, Index group_count, Index count) const {
  const Index n = x.rows;
  RowMatrix probes(n, x.cols);
  read_doubles(x, 0, 0, probes);
  const Vector probe_lack = cosine_ ? to_unit_length(probes) : Vector::Zero(n);
  const Vector zeros = Vector::Zero(width());
  const LinearMap nearness{zeros.data(), {points_.data(), size(), width()}, offsets_.data()};
  const double longest = -2 * offsets_.minCoeff(), rounding = 4 * (width() + 2) * kEpsilon;
  Matches out;
  out.groups.resize(n, count);
  out.distances.resize(n, count);
  score_blocks(
      view_of(probes), nearness, Need::doubles, false, [&](Index first, ScoreBlock& block) {
        Vector least(group_count);
        Indices order(group_count);
        for (Index i = first; i < first + block.scores.rows; ++i) {
          const Vector farness = -block.matrix().row(i - first);
          least.setConstant(kInfinity);
          for (Index j = 0; j < size(); ++j)
            least[groups[j]] = std::min(least[groups[j]], farness[j]);
          rank_least(least, count, order);
          const double reach =
              least[order[count - 1]] + rounding * (probes.row(i).squaredNorm() + longest);
          // Products only draw up the short list. Differences put a picture at distance 0 from
          // itself.
          least.setConstant(kInfinity);
          for (Index j = 0; j < size(); ++j) {
            if (farness[j] > reach) continue;
            const double square = (points_.row(j) - probes.row(i)).squaredNorm() + lack_[j];
            least[groups[j]] = std::min(least[groups[j]], square + probe_lack[i]);
          }
          rank_least(least, count, order);
          for (Index place = 0; place < count; ++place) {
            const double square = least[order[place]];
            out.groups(i, place) = order[place];
            out.distances(i, place) = cosine_ ? square / 2 : std::sqrt(square);
          }
        }
      });
  return out;
}

}  // namespace pylda
