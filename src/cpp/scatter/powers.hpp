// Moments up to the fourth, for the kurtosis of each feature.
#pragma once

#include "scatter/moments.hpp"

namespace pylda {

/// Weighted sums of powers of the rows less their class means. They are in units of each feature's
/// total standard deviation, so that no power leaves the range of float64.
struct Powers {
  /// By class.
  RowMatrix second, third;
  /// Over all classes.
  Eigen::RowVectorXd fourth;
};

/// Of rows with these moments.
Powers sum_powers(const LabelledRows& rows, const Moments& moments);

Powers zero_powers(Index classes, Index features);

/// Adds a part's powers to those of the whole, by Pébay's formulas. Its class k is class places[k]
/// of the whole.
void add_powers(const Powers& part, const Moments& part_moments, const Indices& places,
                const Moments& whole_moments, Powers& whole);

/// The lesser of each feature's kurtosis overall and within classes.
Vector least_kurtosis(const Powers& powers, const Moments& moments);

/// The same from the rows, without holding all their powers.
Vector least_kurtosis(const LabelledRows& rows, const Moments& moments);

}  // namespace pylda
