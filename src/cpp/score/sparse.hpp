#pragma once

#include "score/scorer.hpp"

namespace pylda {

/// A map as sparse rows need it: the weights of each feature together, and the centre moved into
/// the offsets, since centring would fill the rows.
struct SparseMap {
  explicit SparseMap(const LinearMap& map);
  Index count() const { return outputs; }

  Index outputs, features;
  /// Both end in a vector's worth of zeros, so that the kernel needs no masks.
  Vector weights, offsets;
};

/// As for dense rows, and always in double precision. Entries may be in any order.
void score_blocks(const SparseRows& x, const SparseMap& map, Need, bool with_leaders,
                  const std::function<void(Index, ScoreBlock&)>& finish);

}  // namespace pylda
