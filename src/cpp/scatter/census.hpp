// What the rule for few rows needs besides the moments: which rows are distinct, and how heavy
// each feature's tails are. Both merge, and both are dropped once rows are plentiful.
#pragma once

#include "scatter/powers.hpp"

namespace pylda {

// With fewer degrees of freedom per feature, textbook LDA is undefined or very noisy.
constexpr double kPlentifulFreedom = 5;
// A grid of more features than this has too many cells for scarce rows to fill.
constexpr Index kMostGridFeatures = 8;

using Fingerprint = std::uint64_t;

struct Census {
  /// Each distinct row with its class, in order. Where rows are plentiful, only up to two per
  /// class, which still shows the classes whose mean is a row.
  std::vector<std::pair<Fingerprint, Code>> rows;
  /// Each distinct value with its feature, in order, if there are only a few features.
  std::vector<std::pair<Fingerprint, Code>> levels;
  /// Empty where rows are plentiful.
  Powers powers;

  bool is_plentiful() const { return powers.fourth.size() == 0; }
};

/// Rows of equal values get equal fingerprints, whatever their type.
std::vector<Fingerprint> fingerprints(const Rows& x);

/// Of rows with these moments. Set `is_plentiful` if they are to be merged with rows that are.
Census take_census(const LabelledRows& rows, const Moments& moments, bool is_plentiful = false);

/// The same with no powers, for rows that stay at hand and are never merged.
Census count_distinct(const LabelledRows& rows);

/// One of two sets of rows that are merged. Its class k is class places[k] of the whole.
struct CensusPart {
  const Census& census;
  const Moments& moments;
  const Indices& places;
};

Census merge(const CensusPart& a, const CensusPart& b, const Moments& merged);

/// The number of entries that each class has in `census.rows`.
Vector distinct_rows(const Census& census, Index classes);

/// Whether the rows are the cells of a table of counts, whose repeats are real evidence: many
/// occur in several classes, or together they fill the grid of the features' values.
bool is_table_of_counts(const Census& census);

}  // namespace pylda
