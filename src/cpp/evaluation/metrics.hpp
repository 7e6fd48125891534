// The measures of a test fold, as scikit-learn's scorers define them.
#pragma once

#include "platform/types.hpp"

namespace pylda {

struct Split {
  /// An empty `train` stands for all the other rows, which leave-one-out could not afford to list.
  Indices train, test;
};

enum class Metric {
  accuracy,
  /// The mean recall of the classes that the fold has.
  balanced_accuracy,
  /// For more than two classes, the mean of each against the rest.
  roc_auc,
};

struct FoldScore {
  /// The metric on this fold alone.
  double value;
  /// The fold's term in the overall score, which is the mean of these terms.
  double term;
};

/// The weight of each class in a fold's term. Empty for plain accuracy, and if every fold has every
/// class; each term is then the fold's value.
///
/// For balanced accuracy it weighs a correct prediction, so that the overall score is that of all
/// folds' predictions together. For ROC AUC, where only a permutation can leave a fold without a
/// class, it scales the excess over 1/2, so that the mean skips the folds that have no ROC curve.
Vector compute_pooling_weights(Metric metric, const std::vector<Split>& splits, const Code* codes,
                               Index class_count);

/// Measures one fold after another, in the same memory.
class Measure {
 public:
  Measure(Metric metric, Index classes) : metric_(metric), classes_(classes) {}

  /// From log posteriors, up to a constant per row, with a column per class. It may overwrite them.
  /// The predicted classes go to `predictions`, unless that is null.
  FoldScore of_scores(Eigen::Ref<Matrix> scores, const Code* truth, const Vector& pooling_weights,
                      Code* predictions = nullptr);

  /// The accuracy, plain or balanced. A prediction below 0 is never right.
  FoldScore of_predictions(const Code* predictions, const Code* truth, Index rows,
                           const Vector& pooling_weights);

  /// The ROC AUC, from a column per class that rises with it; or for two classes, the second's.
  FoldScore of_rankings(const MatrixView& rankings, const Code* truth,
                        const Vector& pooling_weights);

 private:
  double area_under_curve(const double* values, const Code* truth, Index rows, Code positive);

  Metric metric_;
  Index classes_;
  std::vector<Code> predictions_;
  std::vector<double> first_, second_;
};

}  // namespace pylda
