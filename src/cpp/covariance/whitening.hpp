#pragma once

#include <functional>
#include <optional>

#include "scatter/statistics.hpp"

namespace pylda {

/// Which directions of a covariance count, by their variance in units where a feature has 1.
struct RankRule {
  /// With every variance above this, all directions are kept.
  double regular_above;
  /// Otherwise those up to this are dropped.
  double drop_up_to;
  /// Set where there are too few rows for every direction to have a variance.
  bool is_singular;

  struct Separating {
    /// The variance that a flat direction gets.
    double variance;
    Chance chance;
  };
  /// If set, directions that separate classes are kept however little they vary.
  std::optional<Separating> separating = {};
};

/// A map P from r coordinates to q ≤ r with PᵀΣP = I.
class Whitening {
 public:
  /// `between` is H with Sb = HᵀH, in the units of Σ. Σ comes from a function, because it is
  /// factored in place and so may be needed twice.
  Whitening(const std::function<Matrix()>& covariance, const RankRule& rule,
            const RowMatrix& between);

  Index size() const { return is_triangular_ ? map_.rows() : map_.cols(); }
  /// The number of directions that have a variance of their own.
  Index rank() const { return rank_; }

  /// Rows × P.
  RowMatrix apply(const RowMatrix& rows) const;
  /// P × columns.
  Matrix directions(Matrix columns) const;

 private:
  bool whiten_range(Matrix covariance, double drop_up_to);

  bool is_triangular_ = true;
  Index coordinates_, rank_;
  /// The coordinates with any variance, where the map is triangular.
  Indices kept_;
  /// L with Σ = L Lᵀ and P = L⁻ᵀ, or else P itself.
  Matrix map_;
};

}  // namespace pylda
