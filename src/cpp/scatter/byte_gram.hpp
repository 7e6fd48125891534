// The Gram matrix X diag(scale)² Xᵀ of wide 8-bit rows, on the integer kernel.
//
// That kernel takes no weights. But if each squared scale is a whole number of one unit, the
// columns whose numbers share a digit can be multiplied together, and their product scaled once.
// Three digits cost three passes, of a kernel that is up to eight times as fast as that of doubles.
#pragma once

#include <optional>

#include "rows/rows.hpp"

namespace pylda {

/// scale² = unit · multiples, where the multiples are whole numbers of so many digits.
struct WholeWeights {
  double unit;
  Vector multiples;
  Index digits, base;
};

/// Nothing unless X is wide and has 8 bits, the scales have that form, and the integer kernel is
/// the quicker.
std::optional<WholeWeights> whole_weights(const Rows& x, const Vector& scale);

/// The nearest scales that have whole weights, or else the same scales. Their squares move by up
/// to 2.5e-6 of themselves, in root mean square.
Vector rounded_to_whole_weights(const Rows& x, const Vector& scale);

/// X diag(multiples) Xᵀ, exactly, in its upper triangle. Differences of its entries are exact too.
Matrix byte_gram(const Rows& x, const WholeWeights& weights);

/// Completes the upper triangle of AᵀA from the 8-bit kernel, given the sums of A's columns and the
/// weight of all its rows.
void remove_byte_bias(Matrix& products, const Vector& sums, double weight);

}  // namespace pylda
