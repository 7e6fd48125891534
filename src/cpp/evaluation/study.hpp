// What the engines of cross-validation share.
#pragma once

#include <functional>

#include "covariance/options.hpp"
#include "evaluation/metrics.hpp"
#include "rows/rows.hpp"

namespace pylda {

/// The same rows as several problems, such as the time points of an experiment.
class Problems {
 public:
  /// One problem, read where it lies.
  explicit Problems(const Rows& x);
  /// From an array of n × d × t, seen as (n · d) × t. Each problem is copied, to lie together.
  Problems(const Rows& x, Index features);

  Index size() const { return views_.size(); }
  const Rows& operator[](Index problem) const { return views_[problem]; }

 private:
  RowMatrix copies_;
  std::vector<Rows> views_;
};

/// A row for each way of labelling the rows: the true one, or shuffles of it.
using Labellings = Eigen::Matrix<Code, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Study {
  const Problems& problems;
  std::vector<Split> splits;
  Index classes;
  CovarianceOptions options;
  /// Empty for the classes' shares of each training set.
  Vector priors;
  Metric metric;
  /// Whether a model is tested on every problem, and not only on its own.
  bool generalize;
  /// The result of `find_first_copies`, if the splits keep copies together.
  Indices first_copy;

  Index tests_per_model() const { return generalize ? problems.size() : 1; }
  /// That split, with its training rows listed.
  Split listed(Index split) const;
  /// The result of `compute_pooling_weights` for each labelling.
  std::vector<Vector> list_pooling_weights(const Labellings& labellings) const;
  /// Whether the splits are leave-one-out, and the model is unshrunk with samples to spare.
  bool suits_closed_form() const;
  /// Whether each training set is all the other test sets, and merging those is the quicker way.
  bool merging_pays() const;
  /// The priors in a training set with these counts. A class that it lacks has none.
  Vector priors_given(const Vector& counts) const;
};

/// Told the share of a job that is done, on the thread that asked for the job.
using Progress = std::function<void(double)>;

/// parallel_for, with progress.
void for_each_task(Index count, int threads, const Progress& progress,
                   const std::function<void(Index)>& task);

std::vector<Code> codes_of(const Indices& rows, const Code* codes);

}  // namespace pylda
