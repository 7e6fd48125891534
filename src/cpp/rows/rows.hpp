#pragma once

#include <memory>

#include "kernels/kernels.hpp"
#include "platform/types.hpp"

namespace pylda {

// The squares of larger values, summed over any number of rows, could overflow float64.
constexpr double kLargestValue = 1e140;

/// Whether rows of this type may be multiplied in single precision, and give float32 results.
constexpr bool is_single(Dtype dtype) { return dtype == Dtype::f4 || dtype == Dtype::f2; }

/// Whether a Block can have this type.
constexpr bool is_read_in_place(Dtype dtype) {
  return dtype == Dtype::f8 || is_single(dtype) || dtype == Dtype::u1;
}

/// Compressed rows: the entries of row i are those from starts[i] up to starts[i + 1].
struct SparseRows {
  const std::int64_t* starts;
  const std::int32_t* columns;
  /// One row of all the entries.
  Strided values;
  Index rows;
};

/// A view of the caller's matrix.
struct Rows : Strided {
  /// The number that error messages give to row 0.
  Index first_number = 0;
  /// If set, row i is row chosen[i] of the data.
  const Index* chosen = nullptr;
  /// If set, each column lies apart, in a type of its own, and is read as `dtype`, f8 or f4. There
  /// is then no `data`.
  const Strided* columns = nullptr;
  /// If set, the matrix is compressed, with each row's columns ascending. There is then no `data`.
  const SparseRows* sparse = nullptr;
  /// Where this view starts within `columns` or `sparse`.
  Index skipped_rows = 0, skipped_cols = 0;
  /// What `chosen` points into.
  std::shared_ptr<const Indices> selection = nullptr;

  /// The given rows of this view.
  Rows subset(const Indices& indices) const;
  Rows part(Index first_row, Index row_count, Index first_col, Index col_count) const;
  /// Whether it is in Fortran order, as DataFrames are.
  bool runs_down_columns() const;
};

Rows view_of(const Eigen::Ref<const RowMatrix>& matrix);

Strided transposed(const Strided& x);
Block row_of(const Block& block, Index row);

/// Rows with a class below `classes` and, unless `weights` is null, a weight each.
struct LabelledRows {
  Rows x;
  const Code* codes;
  const double* weights;
  Index classes;

  double weight(Index row) const { return weights ? weights[row] : 1.0; }
};

/// Hands out parts of a matrix in a form that kernels read: in place where it can, else
/// converted into a buffer that lasts until the next read.
class BlockReader {
 public:
  explicit BlockReader(const Rows& x) : x_(x) {}
  Block read(Index first_row, Index rows, Index first_col, Index cols);
  /// In its own type, with adjacent rows or adjacent columns, as a Copy needs it.
  Strided read_lines(Index first_row, Index rows, Index first_col, Index cols);
  /// For a matrix that runs down its columns: a block whose stride is that between them.
  Block read_columns(Index first_row, Index rows, Index first_col, Index cols);

 private:
  Strided join_columns(const Rows& x);

  Rows x_;
  Vector gathered_, converted_;
};

/// Copies part of a matrix as doubles.
void read_doubles(const Rows& x, Index first_row, Index first_col,
                  Eigen::Ref<RowMatrix, 0, Eigen::OuterStride<>> out);

/// Throws, with its row and column, if a value is NaN, infinite or too large.
void require_finite_value(double value, Index row, Index col);

/// Throws, with its row and column, for the first value that is NaN, infinite or too large.
void require_finite(const Rows& x, Index first_row, Index rows);

/// Copies x into the contiguous rows at `out`, of the same type, refusing what require_finite does.
void copy_finite(const Rows& x, void* out);

}  // namespace pylda
