#pragma once

#include <cmath>

#include "scatter/census.hpp"

namespace pylda {

/// How far classes that do not differ can seem to, in a sample of some size.
struct Chance {
  double freedom, classes;

  /// For the sum, over some directions, of between-class over within-class scatter. The bound
  /// leaves about a millionth of the χ² distribution above it.
  bool is_exceeded_by(double ratio, double directions) const {
    const double expected = directions * (classes - 1);
    return freedom * ratio > expected + 8 * std::sqrt(expected) + 16;
  }
};

/// What every solver starts from: moments, and for wide data the rows in place of Sw.
struct Statistics {
  const Moments& moments;
  const LabelledRows* wide_rows;
  /// The number of rows that the weights stand for.
  double rows;
  /// Of tall rows, unless they were stored without one.
  const Census* census = nullptr;

  /// What turns raw weights into numbers of rows.
  double weight_unit() const { return rows / moments.counts.sum(); }
  Index seen_classes() const { return (moments.counts.array() > 0).count(); }
  /// ν = n − c.
  double freedom() const { return rows - seen_classes(); }
  Chance chance() const { return {freedom(), double(seen_classes())}; }
};

/// The diagonals of Sw and St, with zeros where all that varies is the last digit.
struct Spread {
  explicit Spread(const Statistics& statistics);
  Index varying() const { return (total.array() > 0).count(); }

  Vector within, total;
};

struct Observations {
  explicit Observations(const Statistics& statistics);
  double freedom() const { return sizes.sum() - (sizes.array() > 0).count(); }

  /// Whether repeats and whole-number weights count: in a table of counts, among plentiful rows,
  /// and where nothing is known of them. Elsewhere a copy tells nothing new.
  bool counts_repeats = true;
  /// The number in each class.
  Vector sizes;
};

/// The lesser of each feature's kurtosis overall and within classes, or 3 if that is not known.
Vector kurtosis_of(const Statistics& statistics);

/// Sw V for the columns of V, without Sw itself on wide data.
Matrix within_times(const Statistics& statistics, const Matrix& directions);

}  // namespace pylda
