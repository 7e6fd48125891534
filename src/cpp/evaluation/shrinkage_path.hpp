#pragma once

#include "covariance/options.hpp"
#include "scatter/statistics.hpp"

namespace pylda {

/// Leave-one-out at each shrinkage of a path, all above 0, from one eigendecomposition.
/// Among scarce rows all the copies of a row are held out together. Elsewhere, with
/// `weights_are_counts` a row gives up one of its copies, and otherwise all its weight.
class PathScores {
 public:
  /// Every row must have weight.
  PathScores(const Statistics& statistics, const LabelledRows& rows,
             const CovarianceOptions& options, const Vector& priors, const Vector& path,
             bool weights_are_counts);

  /// The share of rows that are classified correctly when held out.
  Vector accuracy;
  /// The same with the step at the class boundary smoothed, which breaks its ties and noise.
  Vector smooth;
  /// What the rule itself predicts, if it does; and otherwise 0.
  Vector expected_loss;

  /// The factor on Σ that gives the held-out posteriors at that step their least log loss.
  double temperature(Index step) const;

 private:
  /// For a sample of the rows: their class and weight, and at each step their log likelihoods.
  std::vector<Code> codes_;
  std::vector<double> weights_;
  std::vector<Eigen::ArrayXXf> likelihoods_;
  Eigen::ArrayXd log_priors_;
};

}  // namespace pylda
