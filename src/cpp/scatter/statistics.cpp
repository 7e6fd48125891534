#include "scatter/statistics.hpp"

#include <stdexcept>
#include <string>

#include "platform/host.hpp"
#include "scatter/differences.hpp"

namespace pylda {

Spread::Spread(const Statistics& statistics)
    : within(statistics.weight_unit() * statistics.moments.squares), total(within.size()) {
  constexpr Index kCols = 512;
  const Moments& moments = statistics.moments;
  const Vector counts = statistics.weight_unit() * moments.counts;
  const Index d = moments.features(), c = moments.classes();
  parallel_for(divide_up(d, kCols), threads_for(24.0 * c * d), [&](Index task) {
    const Index first = task * kCols, cols = smaller(kCols, d - first);
    using Row = Eigen::Array<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, kCols>;
    Row centre = Row::Zero(cols), between = centre, reach = centre;
    const auto means = moments.means.middleCols(first, cols).array();
    for (Index k = 0; k < c; ++k) centre += counts[k] / statistics.rows * means.row(k);
    for (Index k = 0; k < c; ++k) {
      between += counts[k] * (means.row(k) - centre).square();
      reach = reach.max(means.row(k).abs());
    }
    for (Index j = first; j < first + cols; ++j) {
      const double last_digit = 2 * kEpsilon * (std::abs(moments.origin[j]) + reach[j - first]);
      const double noise = statistics.rows * last_digit * last_digit;
      const double sum = within[j] + between[j - first];
      if (reach[j - first] > 0 && sum < 1e-280 && last_digit < 1e-150) {
        throw std::invalid_argument("Column " + std::to_string(j) +
                                    " of X is too small to square in float64. Rescale it so that "
                                    "it varies by more than 1e-140.");
      }
      if (within[j] <= noise) within[j] = 0;
      total[j] = sum > 2 * noise ? sum : 0;
      if (total[j] == 0) within[j] = 0;
    }
  });
}

Observations::Observations(const Statistics& statistics)
    : sizes(statistics.weight_unit() * statistics.moments.counts) {
  const auto count = [&](const Census& census) {
    counts_repeats = is_table_of_counts(census);
    if (!counts_repeats) sizes = distinct_rows(census, sizes.size());
  };
  if (statistics.wide_rows) {
    count(count_distinct(*statistics.wide_rows));
  } else if (statistics.census && !statistics.census->is_plentiful()) {
    count(*statistics.census);
  }
}

Vector kurtosis_of(const Statistics& statistics) {
  const Moments& moments = statistics.moments;
  if (statistics.wide_rows) return least_kurtosis(*statistics.wide_rows, moments);
  const bool is_known = statistics.census && !statistics.census->is_plentiful();
  return is_known ? least_kurtosis(statistics.census->powers, moments)
                  : Vector::Constant(moments.features(), 3);
}

Matrix within_times(const Statistics& statistics, const Matrix& directions) {
  const Moments& moments = statistics.moments;
  const double unit = statistics.weight_unit();
  if (!statistics.wide_rows) return unit * moments.within * directions;
  // Sw V = Σ w (x − mₖ) sᵀ for the residual scores s. They sum to zero in each class, so any
  // row of the class can stand in for mₖ.
  const LabelledRows& rows = *statistics.wide_rows;
  const Differences differences(rows.x, Anchors(rows), {rows.codes, rows.codes + rows.x.rows});
  RowMatrix scores = differences.times(directions);
  RowMatrix means = RowMatrix::Zero(rows.classes, directions.cols());
  for (Index i = 0; i < rows.x.rows; ++i) {
    means.row(rows.codes[i]) += rows.weight(i) / moments.counts[rows.codes[i]] * scores.row(i);
  }
  for (Index i = 0; i < rows.x.rows; ++i) {
    scores.row(i) = unit * rows.weight(i) * (scores.row(i) - means.row(rows.codes[i]));
  }
  return differences.combine(scores, Vector::Ones(moments.features()));
}

}  // namespace pylda
