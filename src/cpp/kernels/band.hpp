// Substitution in a banded factor, with a shift of the matrix in each vector lane.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

template <class D, int kSides = kBandSides>
void band_forms(const BandForms& job) {
  if constexpr (kSides > 1) {
    if (job.count == 1) return band_forms<D, 1>(job);  // As for two classes.
  }
  const Index order = job.order, width = job.width;
  const auto solved = [x = job.workspace](Index i, int side) {
    return x + (i * kSides + side) * D::kLanes;
  };
  for (Index lane = 0; lane < job.shifts; lane += D::kLanes) {
    const auto factor = [&, first = job.factor + lane, shifts = job.shifts](Index j, Index k) {
      return D::load(first + (j * width + k) * shifts);
    };
    // Σₖ entry(k) · x[i + k · direction] over the `count` nearest solved rows, the nearest last.
    typename D::Vec sums[kSides];
    const auto sum_neighbours = [&](Index i, Index direction, Index count, auto entry) {
      PYLDA_UNROLL for (int side = 0; side < kSides; ++side) sums[side] = D::zero();
      for (Index k = count; k > 0; --k) {
        const auto multiple = entry(k);
        PYLDA_UNROLL for (int side = 0; side < kSides; ++side) {
          sums[side] =
              D::multiply_add(sums[side], multiple, D::load(solved(i + k * direction, side)));
        }
      }
    };
    const auto add_to = [&](double* forms, int side, auto a, auto b) {
      double* form = forms + side * job.shifts + lane;
      D::store(form, D::multiply_add(D::load(form), a, b));
    };
    for (Index i = 0; i < order; ++i) {
      sum_neighbours(i, -1, smaller(width - 1, i), [&](Index k) { return factor(i - k, k); });
      PYLDA_UNROLL for (int side = 0; side < kSides; ++side) {
        const auto y = D::subtract(D::broadcast(job.sides[side * order + i]), sums[side]);
        D::store(solved(i, side), y);
        add_to(job.first, side, D::multiply(y, factor(i, 0)), y);
      }
    }
    for (Index j = order - 1; j >= 0; --j) {
      sum_neighbours(j, 1, smaller(width, order - j) - 1, [&](Index k) { return factor(j, k); });
      PYLDA_UNROLL for (int side = 0; side < kSides; ++side) {
        const auto x = D::subtract(D::multiply(D::load(solved(j, side)), factor(j, 0)), sums[side]);
        D::store(solved(j, side), x);
        add_to(job.second, side, x, x);
      }
    }
  }
}

}  // namespace
}  // namespace pylda
