#include "scatter/duplicates.hpp"

#include <algorithm>
#include <cmath>

#include "rows/labels.hpp"
#include "scatter/census.hpp"

namespace pylda {
namespace {

// Of each class, since a rare one leaks most. Iris has one repeat in a class of 50.
constexpr double kMaxCoincidentFraction = 0.02;
// Continuous samples already differ in this many features, so the rest need not be read.
constexpr Index kScreeningFeatures = 8;

/// For each row of x, the index of the first row with the same fingerprint.
Indices match_fingerprints(const Rows& x) {
  const std::vector<Fingerprint> hashes = fingerprints(x);
  std::vector<Code> codes(x.rows);
  const Indices first_indices = number_labels(reinterpret_cast<const char*>(hashes.data()), x.rows,
                                              sizeof(Fingerprint), codes.data());
  Indices first_copy(x.rows);
  for (Index i = 0; i < x.rows; ++i) first_copy[i] = first_indices[codes[i]];
  return first_copy;
}

/// The same result, reading in full only the rows that match another in a few central features.
Indices match_samples(const Rows& x) {
  if (x.cols <= kScreeningFeatures) return match_fingerprints(x);
  Indices first_copy =
      match_fingerprints(x.part(0, x.rows, (x.cols - kScreeningFeatures) / 2, kScreeningFeatures));
  std::vector<char> is_candidate(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    if (first_copy[i] != i) is_candidate[i] = is_candidate[first_copy[i]] = true;
  }
  Indices candidates;
  for (Index i = 0; i < x.rows; ++i) {
    if (is_candidate[i]) candidates.push_back(i);
  }
  if (candidates.empty()) return first_copy;
  const Indices matches = match_fingerprints(x.subset(candidates));
  for (std::size_t j = 0; j < candidates.size(); ++j) {
    first_copy[candidates[j]] = candidates[matches[j]];
  }
  return first_copy;
}

/// Whether the samples are cells of a table of counts. The default solver's test also accepts
/// continuous data whose copies have conflicting labels, and misses one-hot encoded categories.
bool is_low_dimensional_count_table(const LabelledRows& rows, const Indices& distinct) {
  const Index d = rows.x.cols;
  const double cell_count = distinct.size();
  if (d <= kMostGridFeatures && is_table_of_counts(count_distinct(rows))) return true;
  if (d > 2 * cell_count) return false;
  RowMatrix sample(1, d);
  double min_ones = kInfinity, max_ones = 0;
  bool is_binary = true;
  for (const Index i : distinct) {
    read_doubles(rows.x, i, 0, sample);
    if ((sample.array() != sample.array().round()).any()) return false;
    is_binary = is_binary && (sample.array() == sample.array().square()).all();
    min_ones = std::min(min_ones, sample.sum());
    max_ones = std::max(max_ones, sample.sum());
  }
  // k categories have at most (levels / k)ᵏ cells. Dummy coding omits one level of each.
  const double level_count = d + (min_ones < max_ones ? max_ones : 0);
  if (is_binary && std::pow(level_count / max_ones, max_ones) <= 2 * cell_count) return true;
  return d > kMostGridFeatures && is_table_of_counts(count_distinct(rows));
}

}  // namespace

Indices find_first_copies(const LabelledRows& rows, bool weights_are_counts) {
  Indices first_copy = match_samples(rows.x), distinct;
  Eigen::ArrayXd sample_counts = Eigen::ArrayXd::Zero(rows.classes), repeat_counts = sample_counts;
  for (Index i = 0; i < rows.x.rows; ++i) {
    const double count = weights_are_counts ? rows.weight(i) : 1;
    sample_counts[rows.codes[i]] += count;
    repeat_counts[rows.codes[i]] += count - (first_copy[i] == i);
  }
  const double max_fraction = rows.x.cols <= kMostGridFeatures ? kMaxCoincidentFraction : 0;
  if ((repeat_counts <= max_fraction * sample_counts).all()) return {};
  for (Index i = 0; i < rows.x.rows; ++i) {
    if (first_copy[i] == i) distinct.push_back(i);
  }
  return is_low_dimensional_count_table(rows, distinct) ? Indices() : first_copy;
}

}  // namespace pylda
