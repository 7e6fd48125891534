// A matrix times a vector. It is bound by memory, so a symmetric matrix is read only once.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

/// The share of kCols columns, from column j on.
template <class D, VectorProduct::Form kForm, int kCols>
void multiply_columns(const VectorProduct job, Index j) {
  constexpr bool kAdds = kForm != VectorProduct::transposed, kDots = kForm != VectorProduct::plain;
  const double* a = job.a + j * job.stride;
  typename D::Vec weights[kCols], dots[kCols];
  PYLDA_UNROLL for (int c = 0; c < kCols; ++c) {
    weights[c] = D::broadcast(kAdds ? job.factor * job.x[j + c] : 0);
    dots[c] = D::zero();
  }
  const Index first = kForm == VectorProduct::symmetric ? j + kCols : 0;
  for_vectors<D::kLanes>(job.rows - first, [&](Index offset, auto count) {
    const Index i = first + offset;
    const auto x = kDots ? D::load(job.x + i, count) : D::zero();
    auto y = kAdds ? D::load(job.y + i, count) : D::zero();
    PYLDA_UNROLL for (int c = 0; c < kCols; ++c) {
      const auto entries = D::load(a + c * job.stride + i, count);
      if (kAdds) y = D::multiply_add(y, entries, weights[c]);
      if (kDots) dots[c] = D::multiply_add(dots[c], entries, x);
    }
    if (kAdds) D::store(job.y + i, y, count);
  });
  if constexpr (kDots) {
    PYLDA_UNROLL for (int c = 0; c < kCols; ++c) {
      double sum = D::total(dots[c]);
      if constexpr (kForm == VectorProduct::symmetric) {
        PYLDA_UNROLL for (int r = 0; r < kCols; ++r) {
          sum += a[smaller(r, c) * job.stride + j + larger(r, c)] * job.x[j + r];
        }
      }
      job.y[j + c] += job.factor * sum;
    }
  }
}

template <class D, VectorProduct::Form kForm>
void multiply_all_columns(const VectorProduct& job) {
  const Index whole = job.cols - job.cols % 4;
  for (Index j = 0; j < whole; j += 4) {
    multiply_columns<D, kForm, 4>(job, job.backwards ? whole - 4 - j : j);
  }
  for (Index j = whole; j < job.cols; ++j) multiply_columns<D, kForm, 1>(job, j);
}

template <class D>
void multiply_vector(const VectorProduct& job) {
  switch (job.form) {
    case VectorProduct::plain:
      return multiply_all_columns<D, VectorProduct::plain>(job);
    case VectorProduct::transposed:
      return multiply_all_columns<D, VectorProduct::transposed>(job);
    case VectorProduct::symmetric:
      return multiply_all_columns<D, VectorProduct::symmetric>(job);
  }
}

}  // namespace
}  // namespace pylda
