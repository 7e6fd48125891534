// Products and triangular solves on our kernels and threads. Plain Eigen expressions come here
// through eigen_blas.cpp. Inside a parallel loop they take no lock.
#pragma once

#include "kernels/kernels.hpp"

namespace pylda::dense {

/// A matrix of doubles whose rows or whose columns are adjacent. Steps count elements.
struct View {
  double* data;
  Index rows, cols, row_step, col_step;

  double& operator()(Index i, Index j) const { return data[i * row_step + j * col_step]; }
  View transposed() const { return {data, cols, rows, col_step, row_step}; }
  View block(Index i, Index j, Index height, Index width) const {
    return {data + i * row_step + j * col_step, height, width, row_step, col_step};
  }
  View middle_rows(Index i, Index height) const { return block(i, 0, height, cols); }
  View middle_cols(Index j, Index width) const { return block(0, j, rows, width); }
  Strided strided() const {
    constexpr Index kSize = sizeof(double);
    return {reinterpret_cast<const char*>(data),
            Dtype::f8,
            rows,
            cols,
            row_step * kSize,
            col_step * kSize};
  }
};

/// An Eigen matrix, or a block or transpose of one.
template <class Matrix>
View view(const Matrix& m) {
  return {const_cast<double*>(m.data()), m.rows(), m.cols(), m.rowStride(), m.colStride()};
}

/// The entries that are written: all, or one triangle of a square matrix, with its diagonal.
enum class Region { whole, lower, upper };

/// C += factor · A B. Eigen has no quick way to ask for one triangle of a general product.
void add_product(double factor, const View& a, const View& b, const View& c,
                 Region region = Region::whole);

/// C += factor · S B, for the symmetric S whose lower triangle is given.
void add_symmetric_product(double factor, const View& s, const View& b, const View& c);

/// One triangle of a square matrix. The other is never read, nor is a unit diagonal.
struct Triangle {
  View matrix;
  bool lower, unit_diagonal;

  Triangle transposed() const { return {matrix.transposed(), !lower, unit_diagonal}; }
  Triangle diagonal_block(Index first, Index order) const {
    return {matrix.block(first, first, order, order), lower, unit_diagonal};
  }
};

/// Overwrites B with T B.
void multiply_in_place(const Triangle& t, const View& b);

/// Overwrites B with T⁻¹ B.
void solve_in_place(const Triangle& t, const View& b);

}  // namespace pylda::dense
