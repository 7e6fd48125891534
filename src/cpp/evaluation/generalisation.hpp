// Tests the models of every time point at every other, with one product per set of test rows.
#pragma once

#include "evaluation/refits.hpp"

namespace pylda {

/// The models of one split, side by side: that of problem p scores a row x as
/// (x − means.col(p))ᵀ weights.middleCols(p · c, c) + offsets.col(p)ᵀ.
struct SplitModels {
  explicit SplitModels(const Study& study);

  Matrix means, weights, offsets;
};

/// Records the score of each split, trained problem and tested problem under one labelling.
void score_across(const Study& study, const std::vector<SplitModels>& models, const Code* codes,
                  const Vector& pooling_weights, Index labelling, Refits& out);

}  // namespace pylda
