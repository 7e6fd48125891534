// From scores to decisions. Each lane is a row, so the number of classes wastes no lanes.
#pragma once

#include <math.h>

#include "kernels/kernels.hpp"

namespace pylda {
namespace {

/// eˣ = 2ⁿ eʳ with n = round(x / ln 2), and Taylor's series for |r| ≤ ln 2 / 2. For x ≤ 0;
/// results under 1e-308 may be 0.
template <class D, int kDegree>
typename D::Vec exponential(typename D::Vec x) {
  // Adding this rounds to a whole number, and leaves n + 1023 in the lowest bits.
  const auto rounder = D::broadcast(0x1.8p52 + 1023);
  x = D::maximum(x, D::broadcast(-709));  // There n = −1023, whose bits are those of 0.
  const auto biased = D::multiply_add(rounder, x, D::broadcast(1.4426950408889634));
  const auto n = D::subtract(biased, rounder);
  // ln 2 in two parts: the nearest double, and what that lacks.
  auto r = D::multiply_add(x, n, D::broadcast(-0.6931471805599453));
  r = D::multiply_add(r, n, D::broadcast(-2.3190468138462996e-17));
  double factorial = 1;
  PYLDA_UNROLL for (int k = 2; k <= kDegree; ++k) factorial *= k;
  auto sum = D::broadcast(1 / factorial);
  PYLDA_UNROLL for (int k = kDegree; k > 0; --k) {
    sum = D::multiply_add(D::broadcast(1 / (factorial /= k)), sum, r);
  }
  return D::multiply(sum, D::as_exponent(biased));
}

template <class D>
void find_leaders(const Scores& block, const Leaders& leaders) {
  const Scores scores = block;
  for (Index i = 0; i < scores.rows; i += D::kLanes) {
    auto top = D::load(scores.data + i), second = D::broadcast(-HUGE_VAL), best = D::broadcast(0);
    for (Index j = 1; j < scores.count; ++j) {
      const auto score = D::load(scores.data + j * scores.stride + i);
      best = D::if_greater(score, top, D::broadcast(double(j)), best);
      second = D::maximum(second, D::if_greater(score, top, top, score));
      top = D::maximum(top, score);
    }
    D::store(leaders.top + i, top);
    D::store(leaders.second + i, second);
    D::store(leaders.best + i, best);
  }
}

template <class D>
void find_magnitudes(const Scores& block, double* largest) {
  const Scores scores = block;
  const auto zero = D::broadcast(0), infinity = D::broadcast(HUGE_VAL);
  for (Index i = 0; i < scores.rows; i += D::kLanes) {
    auto most = zero;
    for (Index j = 0; j < scores.count; ++j) {
      const auto score = D::load(scores.data + j * scores.stride + i);
      const auto magnitude = D::maximum(score, D::subtract(zero, score));
      most = D::maximum(most, D::if_greater(infinity, magnitude, magnitude, zero));
    }
    D::store(largest + i, most);
  }
}

template <class D, class P>
void to_odds(const Scores& block, const double* tops, bool logarithms, double* others) {
  // The next term is below 2⁻⁵⁷, or for singles 2⁻²⁷.
  constexpr int kDegree = sizeof(typename P::Lane) == 8 ? 13 : 7;
  const Scores scores = block;
  const auto zero = D::broadcast(0), one = D::broadcast(1);
  for (Index i = 0; i < scores.rows; i += D::kLanes) {
    const auto top = D::load(tops + i);
    // The leader's odds of 1 are left out of the sum, where they would round the others away.
    auto behind = zero, ties = D::broadcast(-1);
    for (Index j = 0; j < scores.count; ++j) {
      double* place = scores.data + j * scores.stride + i;
      const auto gap = D::subtract(D::load(place), top), odds = exponential<D, kDegree>(gap);
      behind = D::add(behind, D::if_greater(zero, gap, odds, zero));
      ties = D::add(ties, D::if_greater(zero, gap, zero, one));
      D::store(place, logarithms ? gap : odds);
    }
    D::store(others + i, D::add(behind, ties));
  }
}

}  // namespace
}  // namespace pylda
