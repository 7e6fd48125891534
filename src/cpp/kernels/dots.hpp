// Centred rows times a few weight vectors. Rows are widened and centred in registers, so X is
// read once and never copied; a tiled product would spend longer packing it than multiplying.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

template <class D, int kRows, int kCount, class T>
void dot_tile(const Dots& job, const T* x, const double* weights, const double* starts,
              double* out) {
  const Index stride = job.x.stride, weight_stride = job.weight_stride;
  const double* centre = job.centre;
  typename D::Vec sums[kRows][kCount];
  PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
    PYLDA_UNROLL for (int w = 0; w < kCount; ++w) sums[r][w] = D::zero();
  }
  const Index ahead = fetch_distance(job.x.cols * sizeof(T), stride * sizeof(T), kRows);
  for_vectors<D::kLanes>(job.x.cols, [&](Index j, auto count) {
    typename D::Vec centred[kRows];
    const auto mean = D::load(centre + j, count);
    PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
      prefetch(x + r * stride + j, ahead);
      centred[r] = D::subtract(D::load(x + r * stride + j, count), mean);
    }
    PYLDA_UNROLL for (int w = 0; w < kCount; ++w) {
      const auto weight = D::load(weights + w * weight_stride + j, count);
      PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
        sums[r][w] = D::multiply_add(sums[r][w], centred[r], weight);
      }
    }
  });
  const Index out_stride = job.out.stride;
  PYLDA_UNROLL for (int w = 0; w < kCount; ++w) {
    PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
      double& score = out[w * out_stride + r];
      score = (starts ? starts[w] : score) + D::total(sums[r][w]);
    }
  }
}

/// One row and one weight vector, in several sums, so that no addition waits for the one before.
template <class D, class T>
double lone_dot(const T* x, const double* centre, const double* weights, Index cols) {
  constexpr int kSums = 4;
  typename D::Vec sums[kSums] = {D::zero(), D::zero(), D::zero(), D::zero()};
  for_vectors<kSums * D::kLanes>(cols, [&](Index first, auto count) {
    PYLDA_UNROLL for (int s = 0; s < kSums; ++s) {
      const Index j = first + s * D::kLanes, lanes = smaller(D::kLanes, count - s * D::kLanes);
      if (lanes <= 0) break;
      const auto centred = D::subtract(D::load(x + j, lanes), D::load(centre + j, lanes));
      sums[s] = D::multiply_add(sums[s], centred, D::load(weights + j, lanes));
    }
  });
  return D::total(D::add(D::add(sums[0], sums[1]), D::add(sums[2], sums[3])));
}

/// The same in Fortran order, where a vector holds `count` rows and so needs no summing across.
template <class D, int kVectors, int kCount, class T, class Count>
void column_tile(const Dots& job, const T* x, const double* weights, const double* starts,
                 double* out, Count count) {
  constexpr Index kAhead = 512;
  const Index cols = job.x.cols, weight_stride = job.weight_stride, out_stride = job.out.stride;
  typename D::Vec sums[kCount][kVectors];
  PYLDA_UNROLL for (int w = 0; w < kCount; ++w) {
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) sums[w][v] = D::zero();
  }
  for (Index j = 0; j < cols; ++j) {
    typename D::Vec centred[kVectors];
    const auto mean = D::broadcast(job.centre[j]);
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      const T* lanes = x + j * job.x.stride + v * D::kLanes;
      if (v * D::kLanes * sizeof(T) % 64 == 0) prefetch(lanes, kAhead);
      centred[v] = D::subtract(D::load(lanes, count), mean);
    }
    PYLDA_UNROLL for (int w = 0; w < kCount; ++w) {
      const auto weight = D::broadcast(weights[w * weight_stride + j]);
      PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[w][v] = D::multiply_add(sums[w][v], centred[v], weight);
      }
    }
  }
  PYLDA_UNROLL for (int w = 0; w < kCount; ++w) {
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      D::add_to(out + w * out_stride + v * D::kLanes, 1, sums[w][v], starts ? starts + w : nullptr);
    }
  }
}

/// All the rows against `count` weight vectors, at most kCount.
template <class D, int kCount, class T>
void dot_rows(const Dots& job, const T* x, Index first, Index count) {
  if constexpr (kCount > 1) {
    if (count < kCount) return dot_rows<D, kCount - 1>(job, x, first, count);
  }
  const double* weights = job.weights + first * job.weight_stride;
  const double* starts = job.starts ? job.starts + first : nullptr;
  double* out = job.out.data + first * job.out.stride;
  Index i = 0;
  if (job.by_columns) {
    for (; i + D::kDotRows * D::kLanes <= job.x.rows; i += D::kDotRows * D::kLanes) {
      column_tile<D, D::kDotRows, kCount>(job, x + i, weights, starts, out + i, Whole<D::kLanes>{});
    }
    for (; i < job.x.rows; i += D::kLanes) {
      column_tile<D, 1, kCount>(job, x + i, weights, starts, out + i,
                                smaller(D::kLanes, job.x.rows - i));
    }
    return;
  }
  for (; i + D::kDotRows <= job.x.rows; i += D::kDotRows) {
    dot_tile<D, D::kDotRows, kCount>(job, x + i * job.x.stride, weights, starts, out + i);
  }
  for (; i < job.x.rows; ++i)
    dot_tile<D, 1, kCount>(job, x + i * job.x.stride, weights, starts, out + i);
}

template <class D>
void centred_dots(const Dots& job) {
  with_source(job.x, [&](const auto* x) {
    if (job.x.rows == 1 && job.out.count == 1 && !job.by_columns) {
      double& score = *job.out.data;
      score =
          (job.starts ? *job.starts : score) + lone_dot<D>(x, job.centre, job.weights, job.x.cols);
      return;
    }
    for_even_parts(job.out.count, D::kDotCount, [&](Index first, Index count) {
      dot_rows<D, D::kDotCount>(job, x, first, count);
    });
  });
}

}  // namespace
}  // namespace pylda
