#pragma once

#include <optional>

#include "linalg/span.hpp"
#include "scatter/differences.hpp"
#include "scatter/statistics.hpp"

namespace pylda {

/// The statistics of the scaled features x ∘ scale, in r orthonormal coordinates that hold every
/// row. On tall data those are the features whose scale is not 0. On wide data they are a basis of
/// the rows' span, from the Cholesky factor of their Gram matrix, so r ≤ n.
/// Each solver is thus written once, for an r × r problem.
class Frame {
 public:
  Frame(const Statistics& statistics, const Vector& scale);

  /// The axes in the original features (d × k) that act as these directions (r × k) do here.
  Matrix lift(const Matrix& directions) const;

  /// The rank of Sw, counting pivots above `tolerance` once it is scaled to unit diagonal.
  Index within_rank(double tolerance) const;

  /// Sw is exactly zero outside this many leading coordinates.
  Index within_order() const { return within_order_; }

  bool is_wide() const { return differences_.has_value(); }

  /// Wide data only: some rows that have weight, less their class means. `codes` are of all rows.
  RowMatrix residuals(const Indices& rows, const Code* codes) const;

  /// Sw, r × r.
  Matrix within;
  /// The class means less the origin, c × r.
  RowMatrix means;
  Vector origin;

 private:
  void span_rows(const Statistics& statistics);

  Vector scale_;
  Index within_order_;
  /// Tall data: the features that are kept.
  Indices features_;
  /// Wide data: the rows as differences, and their coordinates.
  std::optional<Differences> differences_;
  Span span_;
  /// Each row's place in the span if it is a member: one that has weight and is no anchor. Else −1.
  Indices member_places_;
  /// Each class's mean less its anchor.
  RowMatrix from_anchors_;
};

}  // namespace pylda
