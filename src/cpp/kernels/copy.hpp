// Changes the type and order of a matrix a vector at a time, transposing in registers.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

template <class D, class P, class T>
void copy_rows(const Copy job) {
  const Strided x = job.from;
  const Index ahead = fetch_distance(x.cols * sizeof(T), x.row_step, 1);
  for (Index k = 0; k < x.rows; ++k) {
    const T* row = reinterpret_cast<const T*>(x.data + k * x.row_step);
    const auto centre = D::broadcast(job.centres ? job.centres[k] : 0);
    const auto scale = D::broadcast(job.scales ? job.scales[k] : 1);
    auto* out = static_cast<typename P::Lane*>(job.to.data) + k * job.to.depth_step;
    for_vectors<D::kLanes>(x.cols, [&](std::size_t j, auto count) {
      prefetch(row + j, ahead);
      D::store(out + j / P::kLanes * job.to.strip_step + j % P::kLanes,
               D::multiply(D::subtract(D::load(row + j, count), centre), scale), count);
    });
  }
}

template <class D, class P, class T, bool kInRowOrder>
void copy_columns(const Copy job) {
  constexpr int kLanes = D::kLanes;
  const Strided x = job.from;
  const Index ahead = fetch_distance(x.rows * sizeof(T), x.col_step, kLanes);
  const auto copy_square = [&](Index k, auto rows, std::size_t j, auto cols) {
    const auto centre = job.centres ? D::load(job.centres + k, rows) : D::broadcast(0);
    const auto scale = job.scales ? D::load(job.scales + k, rows) : D::broadcast(1);
    typename D::Vec lines[kLanes];
    PYLDA_UNROLL for (Index l = 0; l < kLanes; ++l) {
      lines[l] = D::broadcast(0);
      if (l >= cols) continue;
      const T* line = reinterpret_cast<const T*>(x.data + (Index(j) + l) * x.col_step) + k;
      if (!kInRowOrder) prefetch(line, ahead);
      lines[l] = D::multiply(D::subtract(D::load(line, rows), centre), scale);
    }
    D::transpose(lines);
    auto* out = static_cast<typename P::Lane*>(job.to.data) + j / P::kLanes * job.to.strip_step +
                j % P::kLanes;
    PYLDA_UNROLL for (Index l = 0; l < kLanes; ++l) {
      if (l < rows) D::store(out + (k + l) * job.to.depth_step, lines[l], cols);
    }
  };
  for_vectors<kLanes>(kInRowOrder ? x.rows : x.cols, [&](Index outer, auto outer_count) {
    for_vectors<kLanes>(kInRowOrder ? x.cols : x.rows, [&](Index inner, auto inner_count) {
      kInRowOrder ? copy_square(outer, outer_count, inner, inner_count)
                  : copy_square(inner, inner_count, outer, outer_count);
    });
  });
}

/// From kRows rows whose values alternate without a gap. A whole transpose would be mostly waste;
/// given a constant, the compiler finds the few shuffles that are needed.
template <class P, class T, int kRows>
void deinterleave(const Copy job) {
  double centres[kRows], scales[kRows];
  for (int k = 0; k < kRows; ++k) {
    centres[k] = job.centres ? job.centres[k] : 0;
    scales[k] = job.scales ? job.scales[k] : 1;
  }
  for_vectors<P::kLanes>(job.from.cols, [&](std::size_t first, auto count) {
    const T* in = reinterpret_cast<const T*>(job.from.data) + first * kRows;
    double values[kRows][P::kLanes] = {};
    for (Index j = 0; j < count; ++j) {
      for (int k = 0; k < kRows; ++k)
        values[k][j] = (double(in[j * kRows + k]) - centres[k]) * scales[k];
    }
    auto* out = static_cast<typename P::Lane*>(job.to.data) + first / P::kLanes * job.to.strip_step;
    for (int k = 0; k < kRows; ++k) {
      for (Index j = 0; j < count; ++j)
        out[k * job.to.depth_step + j] = typename P::Lane(values[k][j]);
    }
  });
}

/// The reverse: to plain rows of kCols values without a gap.
template <class P, class T, int kCols>
void interleave(const Copy job) {
  const T* __restrict in = reinterpret_cast<const T*>(job.from.data);
  auto* __restrict out = static_cast<typename P::Lane*>(job.to.data);
  const Index step = job.from.col_step / Index(sizeof(T));
  for (Index k = 0; k < job.from.rows; ++k) {
    const double centre = job.centres ? job.centres[k] : 0, scale = job.scales ? job.scales[k] : 1;
    for (int j = 0; j < kCols; ++j) {
      out[k * kCols + j] = typename P::Lane((double(in[j * step + k]) - centre) * scale);
    }
  }
}

template <class D, class P, class T, int kFew = 4>
void copy_from(const Copy& job) {
  const Strided& x = job.from;
  if constexpr (kFew == 0) {
    if (x.rows == 0 || x.cols == 0) return;
    if (x.col_step == sizeof(T)) return copy_rows<D, P, T>(job);
    constexpr bool kIsDouble = kIsFloat<T> && sizeof(T) == 8;
    job.in_row_order ? copy_columns<D, P, T, kIsDouble>(job) : copy_columns<D, P, T, false>(job);
  } else if (x.row_step == sizeof(T) && x.rows == kFew && x.col_step == kFew * sizeof(T)) {
    deinterleave<P, T, kFew>(job);
  } else if (x.row_step == sizeof(T) && x.cols == kFew && job.to.depth_step == kFew &&
             job.to.strip_step == P::kLanes) {
    interleave<P, T, kFew>(job);
  } else {
    copy_from<D, P, T, kFew - 1>(job);
  }
}

/// Computes in double precision (vectors D) whatever the lanes of the panel (vectors P) are.
template <class D, class P>
void copy_any(const Copy& job) {
  with_type(job.from.dtype, [&](auto sample) { copy_from<D, P, decltype(sample)>(job); });
}

/// A panel of plain 8-bit rows.
struct PlainBytes {
  using Lane = std::uint8_t;
  static constexpr int kLanes = 1;
};

}  // namespace
}  // namespace pylda
