#include "evaluation/metrics.hpp"

#include <algorithm>
#include <utility>

#include "score/linear.hpp"

namespace pylda {
namespace {

// Up to this many pairs, comparing them all is quicker than sorting.
constexpr Index kFewPairs = 16384;

/// Counts the pairs with the positive above, and ties as halves.
double count_all_pairs(const double* positives, Index count, const double* negatives,
                       Index others) {
  std::int64_t halves = 0;
  for (Index i = 0; i < count; ++i) {
    // Sums of doubles would not be vectorised, and neither would conversions of comparisons.
    const auto gaps = positives[i] - Eigen::ArrayXd::Map(negatives, others);
    halves += others + std::int64_t((gaps * 1e300 * 1e300).min(1.0).max(-1.0).sum());
  }
  return halves / 2.0;
}

double count_sorted_pairs(double* positives, Index count, double* negatives, Index others) {
  std::sort(positives, positives + count);
  std::sort(negatives, negatives + others);
  double pairs = 0;
  for (Index i = 0, below = 0, not_above = 0; i < count; ++i) {
    while (below < others && negatives[below] < positives[i]) ++below;
    while (not_above < others && negatives[not_above] <= positives[i]) ++not_above;
    pairs += (below + not_above) / 2.0;
  }
  return pairs;
}

}  // namespace

Vector compute_pooling_weights(Metric metric, const std::vector<Split>& splits, const Code* codes,
                               Index class_count) {
  if (metric == Metric::accuracy) return {};
  Eigen::ArrayXd sample_counts = Eigen::ArrayXd::Zero(class_count), fold_counts = sample_counts,
                 single_class_fold_counts = sample_counts;
  std::vector<const Split*> last_split(class_count);
  for (const Split& split : splits) {
    Index present_count = 0;
    for (const Index i : split.test) {
      ++sample_counts[codes[i]];
      if (std::exchange(last_split[codes[i]], &split) != &split)
        ++fold_counts[codes[i]], ++present_count;
    }
    if (present_count == 1) ++single_class_fold_counts[codes[split.test.front()]];
  }
  const double split_count = splits.size();
  if ((fold_counts == split_count).all()) return {};
  if (metric == Metric::roc_auc)
    return split_count / (fold_counts - single_class_fold_counts).max(1.0);
  return split_count / (sample_counts > 0).count() / sample_counts.max(1.0);
}

FoldScore Measure::of_scores(Eigen::Ref<Matrix> scores, const Code* truth,
                             const Vector& pooling_weights, Code* predictions) {
  const Index rows = scores.rows();
  if (predictions || metric_ != Metric::roc_auc) {
    predictions_.resize(rows);
    if (!predictions) predictions = predictions_.data();
    for (Index i = 0; i < rows; ++i) {
      Code best = 0;
      for (Code k = 1; k < classes_; ++k) best = scores(i, k) > scores(i, best) ? k : best;
      predictions[i] = best;
    }
  }
  if (metric_ != Metric::roc_auc) return of_predictions(predictions, truth, rows, pooling_weights);
  if (classes_ == 2) {
    scores.col(1) -= scores.col(0);
  } else {
    RowMatrix posteriors = scores;
    softmax(posteriors);
    scores = posteriors;
  }
  return of_rankings(scores, truth, pooling_weights);
}

FoldScore Measure::of_predictions(const Code* predictions, const Code* truth, Index rows,
                                  const Vector& pooling_weights) {
  if (metric_ == Metric::accuracy) {
    Index right = 0;
    for (Index i = 0; i < rows; ++i) right += predictions[i] == truth[i];
    return {double(right) / rows, double(right) / rows};
  }
  std::vector<double>&right = first_, &sizes = second_;
  right.assign(classes_, 0);
  sizes.assign(classes_, 0);
  for (Index i = 0; i < rows; ++i) ++sizes[truth[i]], right[truth[i]] += predictions[i] == truth[i];
  double recalls = 0, present = 0;
  for (Index k = 0; k < classes_; ++k) {
    if (sizes[k] > 0) recalls += right[k] / sizes[k], ++present;
  }
  const double value = recalls / present;
  if (pooling_weights.size() == 0) return {value, value};
  return {value, pooling_weights.dot(Vector::Map(right.data(), classes_))};
}

FoldScore Measure::of_rankings(const MatrixView& rankings, const Code* truth,
                               const Vector& pooling_weights) {
  const Code first = classes_ == 2;
  double areas = 0, terms = 0;
  for (Code k = first; k < classes_; ++k) {
    const double area = area_under_curve(rankings.col(k).data(), truth, rankings.rows(), k);
    areas += area;
    terms += pooling_weights.size() == 0 ? area : 0.5 + pooling_weights[k] * (area - 0.5);
  }
  return {areas / (classes_ - first), terms / (classes_ - first)};
}

double Measure::area_under_curve(const double* values, const Code* truth, Index rows,
                                 Code positive) {
  first_.resize(rows);
  second_.resize(rows);
  double *positives = first_.data(), *negatives = second_.data();
  Index count = 0, others = 0;
  for (Index i = 0; i < rows; ++i) {
    // A class that cannot be scores −∞, whose differences are not numbers.
    positives[count] = negatives[others] = std::min(1e300, std::max(-1e300, values[i]));
    count += truth[i] == positive;
    others += truth[i] != positive;
  }
  if (count * others == 0) return 0.5;  // A shuffle can leave a fold without a class.
  const double pairs = count * others <= kFewPairs
                           ? count_all_pairs(positives, count, negatives, others)
                           : count_sorted_pairs(positives, count, negatives, others);
  return pairs / (count * others);
}

}  // namespace pylda
