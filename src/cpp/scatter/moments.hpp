#pragma once

#include "rows/rows.hpp"

namespace pylda {

/// All that LDA needs to know about a set of labelled rows.
struct Moments {
  /// The weight of each class; 0 for one with no rows yet.
  Vector counts;
  /// A point among the rows. Means measured from it keep their digits under any offset.
  Vector origin;
  /// c × d, less the origin.
  RowMatrix means;
  /// The diagonal of `within`.
  Vector squares;
  /// Sw = Σ w (x − mₖ)(x − mₖ)ᵀ. Empty for wide rows, which stand in for it.
  Matrix within;

  Index classes() const { return counts.size(); }
  Index features() const { return origin.size(); }
};

/// The heaviest row of each class, or −1, and the classes' weights. Centring on a real row
/// needs no first pass, and leaves a constant column exactly zero.
struct Anchors {
  explicit Anchors(const LabelledRows& rows);
  /// Part of the anchor rows, with zeros for a class that has none.
  RowMatrix read(const Rows& x, Index first_col, Index cols) const;

  Indices rows;
  Vector counts;
};

/// The moments of rows, in one pass. With `allow_single`, float32 rows are multiplied in single
/// precision where the result proves to be accurate.
Moments accumulate(const LabelledRows& rows, bool allow_single = false);

/// The same without `within`, in memory linear in d.
Moments accumulate_columns(const LabelledRows& rows);

/// The moments of two sets of rows together, by the update of Chan, Golub and LeVeque.
/// Class k of `a` is class a_places[k] of the result, and likewise for `b`.
Moments merge(const Moments& a, const Indices& a_places, const Moments& b, const Indices& b_places,
              Index classes);

/// The rows √wₖ (mₖ − Σ wⱼ mⱼ / Σ wⱼ), whose Gram matrix is Sb when w holds the counts.
RowMatrix between_factor(const RowMatrix& means, const Vector& weights);

}  // namespace pylda
