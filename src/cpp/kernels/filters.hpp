// What a bank of separable filters needs, in single precision on pictures that fit in L1.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

/// A tile of the product. Rows past the last repeat it, which costs less than a second shape.
template <class S, int kRows, int kVectors>
PYLDA_INLINE void multiply_small_tile(const SmallProduct& job, Index first_row, Index first_col) {
  typename S::Vec sums[kRows][kVectors];
  Index rows[kRows];
  PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
    rows[r] = smaller(first_row + r, job.rows - 1);
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = S::zero();
  }
  for (Index k = 0; k < job.depth; ++k) {
    const float* right = job.right + k * job.cols + first_col;
    PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
      const auto factor = S::broadcast(job.left[rows[r] * job.left_stride + k]);
      PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = S::multiply_add(sums[r][v], factor, S::load(right + v * S::kLanes));
      }
    }
  }
  PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      S::store(job.out + rows[r] * job.cols + first_col + v * S::kLanes, sums[r][v]);
    }
  }
}

template <class S>
void multiply_small(const SmallProduct& job) {
  // The 12 sums and their operands fill 16 registers.
  constexpr int kRows = 6;
  for (Index i = 0; i < job.rows; i += kRows) {
    Index j = 0;
    for (; j + 2 * S::kLanes <= job.cols; j += 2 * S::kLanes)
      multiply_small_tile<S, kRows, 2>(job, i, j);
    if (j < job.cols) multiply_small_tile<S, kRows, 1>(job, i, j);
  }
}

template <class S>
void wave_magnitudes(const WaveParts& job) {
  const auto one = S::broadcast(1), minus_one = S::broadcast(-1), mean = S::broadcast(-job.mean);
  for (Index i = 0; i < job.rows; ++i) {
    const float* cosines = job.parts + i * 2 * job.cols;
    const float* sines = cosines + job.rows * 2 * job.cols;
    for (Index j = 0; j < job.cols; j += S::kLanes) {
      const auto blurred = S::load(job.blurred + i * job.cols + j);
      const auto cos_cos = S::multiply_add(S::load(cosines + j), mean, blurred);
      const auto cos_sin = S::load(cosines + job.cols + j), sin_cos = S::load(sines + j);
      const auto sin_sin = S::load(sines + job.cols + j);
      const auto write = [&](float* out, auto real_sign, auto imaginary_sign) {
        const auto real = S::multiply_add(cos_cos, real_sign, sin_sin);
        const auto imaginary = S::multiply_add(sin_cos, imaginary_sign, cos_sin);
        const auto square = S::multiply_add(S::multiply(real, real), imaginary, imaginary);
        S::store(out + i * job.out_stride + j, S::root(square));
      };
      write(job.out, minus_one, one);
      write(job.mirrored_out, one, minus_one);
    }
  }
}

}  // namespace
}  // namespace pylda
