#pragma once

#include "evaluation/study.hpp"

namespace pylda {

/// For each problem a row of c × c distances: the mean, over pairs of different groups a and b, of
/// uₐᵀ Σ⁻¹ u_b, where u is the gap between two classes' means. NaN if fewer than two groups have
/// both. Σ is the scatter within `noise_codes`, which must say nothing of the sign of any u.
RowMatrix crossnobis(const Problems& problems, const Code* codes, Index classes, const Code* groups,
                     Index group_count, const Code* noise_codes, Index noise_count);

}  // namespace pylda
