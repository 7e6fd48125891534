// Products and triangular solves of matrices as they lie in memory. Only a strip of one operand,
// a tile wide, is packed, and that on the stack, so small problems cost little but their
// arithmetic.
#pragma once

#include "kernels/copy.hpp"
#include "kernels/tiles.hpp"

namespace pylda {
namespace {

template <class P>
constexpr Index kStripWidth = P::kTileVectors * P::kLanes;

inline Strided part_of(const Strided& x, Index row, Index col, Index rows, Index cols) {
  return {
      x.data + row * x.row_step + col * x.col_step, x.dtype, rows, cols, x.row_step, x.col_step};
}

/// Copies a matrix to plain rows, `stride` apart.
template <class D, class P>
void copy_plain(const Strided& from, typename P::Lane* to, Index stride) {
  using Lane = typename P::Lane;
  const Copy job{from, nullptr, nullptr, {to, P::kLanes, stride}, false};
  from.col_step == sizeof(Lane) ? copy_rows<D, P, Lane>(job) : copy_columns<D, P, Lane, false>(job);
}

/// Copies a matrix to a strip, with zeros to fill the last vector of each row.
template <class D, class P>
void pack_strip(const Strided& from, typename P::Lane* strip) {
  const Index whole = from.cols - from.cols % P::kLanes;
  for (Index k = 0; k < from.rows && whole < from.cols; ++k) {
    for (Index l = 0; l < P::kLanes; ++l) strip[k * kStripWidth<P> + whole + l] = 0;
  }
  copy_plain<D, P>(from, strip, kStripWidth<P>);
}

/// Adds the product of `left`, at most a tile high, and a strip to whole vectors of `out`.
template <class P>
void multiply_strip(const Strided& left, const Panel& strip, Index cols, double factor, double* out,
                    Index stride, const double* starts) {
  constexpr Index kSize = sizeof(typename P::Lane);
  const Panel rows{const_cast<char*>(left.data), left.row_step / kSize, left.col_step / kSize};
  multiply_band<P>({rows, strip, left.rows, cols, left.cols, false, factor, out, stride, starts}, 0,
                   left.rows);
}

template <class D, class P>
void multiply_dense(const DenseProduct& job) {
  constexpr Index kWidth = kStripWidth<P>, kRows = P::kTileRows;
  constexpr Index kDepth = smaller(256, 24576 / (kWidth * sizeof(typename P::Lane)));  // In L1.
  alignas(64) typename P::Lane strip[kDepth * kWidth];
  const Panel panel{strip, P::kLanes, kWidth};
  for_even_parts(job.left.cols, kDepth, [&](Index k, Index depth) {
    for (Index j = 0; j < job.right.cols; j += kWidth) {
      const Index cols = smaller(kWidth, job.right.cols - j);
      const Index begin = larger(0, j - job.highest),
                  end = smaller(job.left.rows, j + cols - job.lowest);
      if (begin >= end) continue;
      pack_strip<D, P>(part_of(job.right, k, j, depth, cols), strip);
      for (Index i = begin; i < end; i += kRows) {
        const Index rows = smaller(kRows, end - i);
        const Strided left = part_of(job.left, i, k, rows, depth);
        double* out = job.out + i * job.stride + j;
        const bool is_inside = j - (i + rows - 1) >= job.lowest && j + cols - 1 - i <= job.highest;
        if (is_inside && cols % P::kLanes == 0) {
          multiply_strip<P>(left, panel, cols, job.factor, out, job.stride, nullptr);
          continue;
        }
        alignas(64) double tile[kRows * kWidth];
        constexpr double kZeros[kRows] = {};
        multiply_strip<P>(left, panel, cols, job.factor, tile, kWidth, kZeros);
        for (Index r = 0; r < rows; ++r) {
          const Index first = larger(0, i + r + job.lowest - j),
                      last = smaller(cols, i + r + job.highest + 1 - j);
          for_vectors<D::kLanes>(last - first, [&](Index c, auto count) {
            double* to = out + r * job.stride + first + c;
            D::store(to, D::add(D::load(to, count), D::load(tile + r * kWidth + first + c, count)),
                     count);
          });
        }
      }
    }
  });
}

/// Forward substitution with a lower triangular T, in a strip whose rows lie `step` apart.
template <class D>
void substitute_strip(const Strided& t, const double* inverse_diagonal, double* strip, Index step,
                      Index cols) {
  for (Index first = 0; first < t.rows; first += D::kTileRows) {
    const Index end = smaller(first + D::kTileRows, t.rows);
    multiply_strip<D>(part_of(t, first, 0, end - first, first), {strip, D::kLanes, step}, cols, -1,
                      strip + first * step, step, nullptr);
    for (Index i = first; i < end; ++i) {
      for (Index j = 0; j < cols; j += D::kLanes) {
        auto sum = D::load(strip + i * step + j);
        for (Index k = first; k < i; ++k) {
          const double entry = *reinterpret_cast<const double*>(part_of(t, i, k, 1, 1).data);
          sum = D::multiply_add(sum, D::broadcast(-entry), D::load(strip + k * step + j));
        }
        D::store(strip + i * step + j, D::multiply(sum, D::broadcast(inverse_diagonal[i])));
      }
    }
  }
}

template <class D>
void substitute(const Substitution& job) {
  constexpr Index kWidth = kStripWidth<D>, kSize = sizeof(double);
  const Index order = job.t.rows, last = order - 1;
  // An upper triangle is a lower one with its rows and columns in reverse.
  const Strided t = job.lower ? job.t : Strided{part_of(job.t, last, last, 1, 1).data,
                                                Dtype::f8,
                                                order,
                                                order,
                                                -job.t.row_step,
                                                -job.t.col_step};
  double inverse_diagonal[kSubstitutionOrder];
  for (Index i = 0; i < order; ++i) {
    inverse_diagonal[i] =
        job.unit_diagonal ? 1 : 1 / *reinterpret_cast<const double*>(part_of(t, i, i, 1, 1).data);
  }
  alignas(64) double strip[kSubstitutionOrder * kWidth];
  for (Index j = 0; j < job.b.cols; j += kWidth) {
    const Strided b = part_of(job.b, 0, j, order, smaller(kWidth, job.b.cols - j));
    pack_strip<D, D>(b, strip);
    substitute_strip<D>(t, inverse_diagonal, job.lower ? strip : strip + last * kWidth,
                        job.lower ? kWidth : -kWidth, b.cols);
    const char* solved = reinterpret_cast<const char*>(strip);
    double* out = reinterpret_cast<double*>(const_cast<char*>(b.data));
    if (b.col_step == kSize) {
      copy_plain<D, D>({solved, Dtype::f8, order, b.cols, kWidth * kSize, kSize}, out,
                       b.row_step / kSize);
    } else {
      copy_plain<D, D>({solved, Dtype::f8, b.cols, order, kSize, kWidth * kSize}, out,
                       b.col_step / kSize);
    }
  }
}

}  // namespace
}  // namespace pylda
