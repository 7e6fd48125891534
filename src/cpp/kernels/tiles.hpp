// One register-blocked product for every lane type and vector width. A vector type V gives the
// instructions, and the tile (kTileRows × kTileVectors accumulators) that fills its registers.
#pragma once

#include "kernels/loops.hpp"

namespace pylda {
namespace {

template <class V, bool kPlainLeft, int kRows, int kVectors>
void multiply_tile(const typename V::Lane* left, const typename V::Lane* right,
                   const Multiplication& m, double* out, Index stride, const double* starts) {
  typename V::Vec sums[kRows][kVectors];
  PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = V::zero();
    for (int j = 0; j < kVectors * V::kLanes; j += 8) prefetch(out + r * stride + j, 0);
  }
  const Index strip_step = m.right.strip_step, row_step = m.left.strip_step, depth = m.depth;
  const Index left_step = kPlainLeft ? m.left.depth_step : V::kLanes;
  const Index right_step = kPlainLeft ? m.right.depth_step : V::kLanes;
  for (Index k = 0; k < depth; ++k) {
    typename V::Vec columns[kVectors];
    // Fetching the next strip costs smaller tiles, and those of bytes, more than it saves.
    constexpr bool kFetches = !kPlainLeft && kRows == 8 && kIsFloat<typename V::Lane>;
    if (kFetches) prefetch(left + k * V::kLanes, row_step * sizeof *left);
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      columns[v] = V::load(right + v * strip_step + k * right_step);
    }
    PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
      const auto entry = V::broadcast(left[k * left_step + r * (kPlainLeft ? row_step : 1)]);
      PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = V::multiply_add(sums[r][v], entry, columns[v]);
      }
    }
  }
  const double factor = m.factor;
  PYLDA_UNROLL for (int r = 0; r < kRows; ++r) {
    PYLDA_UNROLL for (int v = 0; v < kVectors; ++v) {
      V::add_to(out + r * stride + v * V::kLanes, factor, sums[r][v],
                kPlainLeft && starts ? starts + r : nullptr);
    }
  }
}

/// The tile at (i, j), no wider than `cols` needs.
template <class V, bool kPlainLeft, int kRows = V::kTileRows, int kVectors = V::kTileVectors>
void multiply_at(const Multiplication& m, Index i, Index j, Index cols) {
  constexpr Index kWidth = kVectors * V::kLanes;
  if constexpr (kVectors > 1) {
    if (cols <= kWidth - V::kLanes) {
      return multiply_at<V, kPlainLeft, kRows, kVectors - 1>(m, i, j, cols);
    }
  }
  using Lanes = const typename V::Lane*;
  constexpr Index kLeftLanes = kPlainLeft ? 1 : V::kLanes;
  Lanes left = Lanes(m.left.data) + i / kLeftLanes * m.left.strip_step + i % kLeftLanes;
  Lanes right = Lanes(m.right.data) + j / V::kLanes * m.right.strip_step;
  double* out = m.out + i * m.stride + j;
  if (kPlainLeft || (i + kRows <= m.rows && j + kWidth <= m.cols)) {
    return multiply_tile<V, kPlainLeft, kRows, kVectors>(left, right, m, out, m.stride,
                                                         m.starts ? m.starts + i : nullptr);
  }
  double edge[kRows * kWidth] = {};
  multiply_tile<V, kPlainLeft, kRows, kVectors>(left, right, m, edge, kWidth, nullptr);
  for (Index r = 0; r < smaller(kRows, m.rows - i); ++r) {
    for (Index c = 0; c < smaller(kWidth, m.cols - j); ++c) {
      out[r * m.stride + c] += edge[r * kWidth + c];
    }
  }
}

template <class V>
void multiply_panels(const Multiplication& m) {
  for (Index i = 0; i < m.rows; i += V::kTileRows) {
    const Index cols = m.lower ? smaller(m.cols, i + V::kTileRows) : m.cols;
    for (Index j = 0; j < cols; j += V::kTileVectors * V::kLanes) {
      multiply_at<V, false>(m, i, j, cols - j);
    }
  }
}

/// Plain rows have no padding to read, so a tile is exactly as high as its rows.
template <class V, int kRows = V::kTileRows>
void multiply_band(const Multiplication& m, Index i, Index rows) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return multiply_band<V, kRows - 1>(m, i, rows);
  }
  for (Index j = 0; j < m.cols; j += V::kTileVectors * V::kLanes) {
    multiply_at<V, true, kRows>(m, i, j, m.cols - j);
  }
}

template <class V>
void multiply_plain_rows(const Multiplication& m) {
  for_even_parts(m.rows, V::kTileRows, [&](Index i, Index rows) { multiply_band<V>(m, i, rows); });
}

/// Adds the squared length of each of a panel's columns to `squares`, a whole vector at a time.
template <class V>
void add_squares(const Panel& panel, Index depth, Index cols, double* squares) {
  for (Index j = 0; j < cols; j += V::kLanes) {
    const auto* strip =
        static_cast<typename V::Lane*>(panel.data) + j / V::kLanes * panel.strip_step;
    typename V::Vec sums[4] = {V::zero(), V::zero(), V::zero(), V::zero()};
    for_vectors<4>(depth, [&](Index k, auto count) {
      for (Index l = 0; l < 4 && l < count; ++l) {
        const auto lanes = V::load(strip + (k + l) * V::kLanes);
        sums[l] = V::multiply_add(sums[l], lanes, lanes);
      }
    });
    for (const auto sum : sums) V::add_to(squares + j, 1, sum, nullptr);
  }
}

}  // namespace
}  // namespace pylda
