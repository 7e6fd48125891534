// Many labellings from one decomposition. Shuffling labels leaves a training set's St as it is, and
// Sw = St − BᵀB with only c − 1 rows in B. So where Σ = κ Sw + ρ I, it is diagonal in the
// eigenvectors of St but for that low rank, and Woodbury's identity inverts it for each shuffle.
#pragma once

#include <optional>

#include "evaluation/study.hpp"

namespace pylda {

/// The mean score over the splits: a row for each labelling, and a column for each problem and then
/// test problem. Nothing if Σ is not of that form or may be singular, or if `refit` is the quicker.
std::optional<RowMatrix> score_shuffles(const Study& study, const Labellings& labellings,
                                        const Progress& progress);

}  // namespace pylda
