// Cross-validation by fitting a model to each training set, which serves every solver.
#pragma once

#include "evaluation/study.hpp"

namespace pylda {

struct Refits {
  /// `FoldScore::value` under the first labelling: a row for each split; a column for each problem
  /// and then test problem.
  RowMatrix scores;
  /// `FoldScore::term`: the same columns, and a row for each labelling and then split.
  RowMatrix terms;
  /// Under the first labelling: a row for each problem, with the splits' test rows in turn.
  Labellings predictions;

  void record(Index labelling, Index split, Index column, FoldScore score) {
    if (labelling == 0) scores(split, column) = score.value;
    terms(labelling * scores.rows() + split, column) = score.term;
  }
};

Refits refit(const Study& study, const Labellings& labellings, const Progress& progress);

}  // namespace pylda
