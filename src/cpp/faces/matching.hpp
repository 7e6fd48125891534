#pragma once

#include "rows/rows.hpp"

namespace pylda {

struct Matches {
  /// Probes × count: the nearest groups, nearest first.
  Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> groups;
  RowMatrix distances;
};

/// Points made ready to be searched. With `cosine` the distance is 1 − cos, and 1 to or from a
/// zero vector.
class Matcher {
 public:
  Matcher(RowMatrix points, bool cosine);

  Index size() const { return points_.rows(); }
  Index width() const { return points_.cols(); }

  /// The `count` groups of points nearest to each probe; a group is as near as its nearest point.
  Matches nearest(const Rows& probes, const Code* groups, Index group_count, Index count) const;

 private:
  RowMatrix points_;
  bool cosine_;
  /// What each point lacks of unit length, under `cosine`.
  Vector lack_;
  /// −|g|² / 2, so that p · g plus this falls as |p − g|² grows.
  Vector offsets_;
};

}  // namespace pylda
