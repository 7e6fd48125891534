// Sparse rows times dense weights. A row's sums stay in registers while its entries go by.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

constexpr int kSparseVectors = 6;

/// The outputs from `first` on that fill `vectors` vectors, at most kVectors.
template <class D, int kVectors, class T>
bool sparse_band(const SparseProduct job, const T* values, Index first, Index vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return sparse_band<D, kVectors - 1>(job, values, first, vectors);
  }
  // With few sums, each addition would wait for the one before, so entries alternate between two
  // sets.
  constexpr int kSets = kVectors < 3 ? 2 : 1;
  for (Index i = 0, k = 0; i < job.rows; ++i) {
    typename D::Vec sums[kSets][kVectors];
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[kSets - 1][v] = D::zero();
      sums[0][v] = D::load(job.offsets + first + v * D::kLanes);
    }
    for (const Index end = job.starts[i + 1] - job.starts[0]; k < end;) {
      PYLDA_UNROLL for (int set = 0; set < kSets; ++set) {
        const Index column = std::uint32_t(job.columns[k]);
        if (column >= job.features) return false;
        const double* weights = job.weights + column * job.stride + first;
        const auto value = D::broadcast(values[k]);
        PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[set][v] = D::multiply_add(sums[set][v], value, D::load(weights + v * D::kLanes));
        }
        if (++k == end) break;
      }
    }
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      const auto sum = kSets > 1 ? D::add(sums[0][v], sums[kSets - 1][v]) : sums[0][v];
      D::store(job.out + i * job.out_stride + first + v * D::kLanes, sum);
    }
  }
  return true;
}

template <class D>
bool multiply_sparse(const SparseProduct& job) {
  bool is_within = true;
  with_source(job.values, [&](const auto* values) {
    for_even_parts(divide_up(job.stride, D::kLanes), kSparseVectors, [&](Index at, Index vectors) {
      is_within &= sparse_band<D, kSparseVectors>(job, values, at * D::kLanes, vectors);
    });
  });
  return is_within;
}

}  // namespace
}  // namespace pylda
