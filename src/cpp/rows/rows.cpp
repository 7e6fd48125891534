#include "rows/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>

#include "kernels/dispatch.hpp"
#include "kernels/loops.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

Index size_of(Dtype dtype) {
  Index size = 0;
  with_type(dtype, [&](auto sample) { size = sizeof sample; });
  return size;
}

bool is_aligned(const Strided& x) {
  return ((x.row_step | x.col_step | std::intptr_t(x.data)) & (size_of(x.dtype) - 1)) == 0;
}

/// Copies rows of any layout, chosen or not, to plain rows of the same type.
template <class T>
void gather(const Rows& x, T* __restrict out, Index stride) {
  constexpr Index kBand = 8;
  const Index rows = x.rows, cols = x.cols, step = x.col_step;
  const auto row = [data = x.data, chosen = x.chosen, row_step = x.row_step](Index i) {
    return data + (chosen ? chosen[i] : i) * row_step;
  };
  const auto copy = [=](Index i, Index first, auto count) {
    const char* from = row(i) + first * step;
    T* to = out + i * stride + first;
    // Through memcpy, since NumPy arrays need not be aligned.
    for (Index j = 0; j < kBand && j < count; ++j) std::memcpy(to + j, from + j * step, sizeof(T));
  };
  if (step == sizeof(T)) {
    for (Index i = 0; i < rows; ++i) std::memcpy(out + i * stride, row(i), cols * sizeof(T));
  } else if (std::abs(step) < std::abs(x.row_step)) {
    const Index ahead = fetch_distance(cols * larger(std::abs(step), 1), x.row_step, 1);
    for (Index i = 0; i < rows; ++i) {
      for_vectors<kBand>(cols, [=](Index first, auto count) {
        prefetch(row(i) + first * step, ahead);
        copy(i, first, count);
      });
    }
  } else {
    // Columns lie further apart than rows, so a few at a time are read as sequential streams.
    for_vectors<kBand>(cols, [=](Index first, auto count) {
      for (Index i = 0; i < rows; ++i) copy(i, first, count);
    });
  }
}

/// Writes sparse rows, chosen or not, as plain rows of the same type.
template <class T>
void densify(const Rows& x, T* out, Index stride) {
  const auto& [starts, columns, values, rows] = *x.sparse;
  for (Index i = 0; i < x.rows; ++i) {
    const Index row = x.skipped_rows + (x.chosen ? x.chosen[i] : i);
    T* to = out + i * stride;
    std::fill_n(to, x.cols, T{});
    const std::int32_t* end = columns + starts[row + 1];
    const std::int32_t* column = std::lower_bound(columns + starts[row], end, x.skipped_cols);
    for (; column < end && *column < x.skipped_cols + x.cols; ++column) {
      const char* value = values.data + (column - columns) * values.col_step;
      std::memcpy(to + (*column - x.skipped_cols), value, sizeof(T));
    }
  }
}

/// Makes room in a buffer for plain rows, and returns their stride.
Index make_room(Vector& buffer, Index rows, Index cols, Index size) {
  // One cache line more, lest rows of 2ⁿ bytes all fall into the same cache set.
  const Index stride = cols * size % 512 == 0 ? cols + 64 / size : cols;
  const Index needed = divide_up(rows * stride * size, sizeof(double));
  if (buffer.size() < needed) buffer.resize(needed);
  return stride;
}

/// The first of `count` columns, with those after it that come from the same array in C order.
Strided adjacent_columns(const Strided* columns, Index count) {
  Strided run = columns[0];
  for (; run.cols < count; ++run.cols) {
    const Strided& next = columns[run.cols];
    const bool follows = next.data == run.data + run.cols * run.col_step;
    if (!follows || next.dtype != run.dtype || next.row_step != run.row_step) break;
  }
  return run;
}

/// A quick test that every value is in range. It may fail where they are, but never passes NaN.
template <class T>
bool surely_in_range(const T* values, Index count) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else if constexpr (std::is_same_v<T, Half>) {
    std::uint16_t largest = 0;
    for (Index i = 0; i < count; ++i)
      largest = std::max<std::uint16_t>(largest, values[i].bits & 0x7fff);
    return std::isfinite(float(Half{largest}));
  } else {
    return Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>(values, count).abs().sum() <=
           kLargestValue;
  }
}

}  // namespace

Rows Rows::subset(const Indices& indices) const {
  Indices in_data = indices;
  if (chosen) {
    for (Index& row : in_data) row = chosen[row];
  }
  Rows view = *this;
  view.rows = Index(indices.size());
  view.selection = std::make_shared<const Indices>(std::move(in_data));
  view.chosen = view.selection->data();
  return view;
}

Rows Rows::part(Index first_row, Index row_count, Index first_col, Index col_count) const {
  Rows view = *this;
  view.rows = row_count;
  view.cols = col_count;
  view.data += first_col * col_step;
  view.skipped_cols += first_col;
  if (chosen) {
    view.chosen += first_row;
  } else {
    view.data += first_row * row_step;
    view.first_number += first_row;
    view.skipped_rows += first_row;
  }
  return view;
}

bool Rows::runs_down_columns() const {
  if (columns) return true;
  return !chosen && is_aligned(*this) && row_step == size_of(dtype) && col_step != row_step;
}

Rows view_of(const Eigen::Ref<const RowMatrix>& matrix) {
  const Index size = sizeof(double);
  return {{reinterpret_cast<const char*>(matrix.data()), Dtype::f8, matrix.rows(), matrix.cols(),
           matrix.outerStride() * size, size}};
}

Strided transposed(const Strided& x) {
  return {x.data, x.dtype, x.cols, x.rows, x.col_step, x.row_step};
}

Block row_of(const Block& block, Index row) {
  const char* start =
      static_cast<const char*>(block.data) + row * block.stride * size_of(block.dtype);
  return {block.dtype, start, block.stride, 1, block.cols};
}

Strided BlockReader::join_columns(const Rows& x) {
  const Index size = size_of(x.dtype), stride = make_room(gathered_, x.cols, x.rows, size);
  const Multiplier& into = size == 4 ? kernels().floats.singles : kernels().floats.doubles;
  char* joined = reinterpret_cast<char*>(gathered_.data());
  for (Index j = 0; j < x.cols;) {
    const Strided run = adjacent_columns(x.columns + x.skipped_cols + j, x.cols - j);
    Rows part = Rows{run}.part(x.skipped_rows, x.rows, 0, run.cols);
    part.chosen = x.chosen;
    BlockReader reader(part);
    Strided lines = transposed(reader.read_lines(0, x.rows, 0, run.cols));
    // The copy prefetches the next line. For a lone column, make that its next block of rows.
    if (run.cols == 1 && lines.col_step == lines.row_step) lines.row_step *= x.rows;
    into.copy({lines, nullptr, nullptr, {joined + j * stride * size, into.lanes, stride}, false});
    j += run.cols;
  }
  return {joined, x.dtype, x.rows, x.cols, size, stride * size};
}

Block BlockReader::read_columns(Index first_row, Index rows, Index first_col, Index cols) {
  const Strided x = read_lines(first_row, rows, first_col, cols);
  return {x.dtype, x.data, x.col_step / x.row_step, rows, cols};
}

Strided BlockReader::read_lines(Index first_row, Index rows, Index first_col, Index cols) {
  const Rows x = x_.part(first_row, rows, first_col, cols);
  if (x.columns) return join_columns(x);
  const Index size = size_of(x.dtype);
  if (is_aligned(x) && !x.chosen && (x.col_step == size || x.row_step == size)) return x;
  const Index stride = make_room(gathered_, rows, cols, size);
  with_type(x.dtype, [&](auto sample) {
    auto* out = reinterpret_cast<decltype(sample)*>(gathered_.data());
    x.sparse ? densify(x, out, stride) : gather(x, out, stride);
  });
  return {
      reinterpret_cast<const char*>(gathered_.data()), x.dtype, rows, cols, stride * size, size};
}

Block BlockReader::read(Index first_row, Index rows, Index first_col, Index cols) {
  const Strided x = read_lines(first_row, rows, first_col, cols);
  const Index size = size_of(x.dtype);
  if (is_read_in_place(x.dtype) && x.col_step == size) {
    return {x.dtype, x.data, x.row_step / size, rows, cols};
  }
  const bool is_bytes = x.dtype == Dtype::u1;
  const Dtype dtype = is_bytes ? Dtype::u1 : is_single(x.dtype) ? Dtype::f4 : Dtype::f8;
  const Index stride = make_room(converted_, rows, cols, size_of(dtype));
  const FloatKernels& floats = kernels().floats;
  const Multiplier& into = dtype == Dtype::f4 ? floats.singles : floats.doubles;
  const Panel panel{converted_.data(), is_bytes ? 1 : into.lanes, stride};
  (is_bytes ? floats.copy_bytes : into.copy)({x, nullptr, nullptr, panel, false});
  return {dtype, converted_.data(), stride, rows, cols};
}

void read_doubles(const Rows& x, Index first_row, Index first_col,
                  Eigen::Ref<RowMatrix, 0, Eigen::OuterStride<>> out) {
  const Multiplier& doubles = kernels().floats.doubles;
  BlockReader reader(x);
  doubles.copy({reader.read_lines(first_row, out.rows(), first_col, out.cols()),
                nullptr,
                nullptr,
                {out.data(), doubles.lanes, out.outerStride()},
                false});
}

void require_finite_value(double value, Index row, Index col) {
  if (std::abs(value) <= kLargestValue) return;
  const std::string what = std::isnan(value)   ? "NaN"
                           : std::isinf(value) ? "infinity"
                                               : "a value too large to square and sum";
  throw std::invalid_argument("Input X contains " + what + " at row " + std::to_string(row) +
                              ", column " + std::to_string(col) +
                              (std::isfinite(value) ? ". Rescale it to within ±1e140."
                                                    : ". Drop the row or fill in the value."));
}

void require_finite(const Rows& x, Index first_row, Index rows) {
  RowMatrix row(1, x.cols);
  for (Index i = first_row; i < first_row + rows; ++i) {
    if (i % 1024 == 0) check_interrupt();
    read_doubles(x, i, 0, row);
    if (surely_in_range(row.data(), x.cols)) continue;
    const Index number = x.first_number + (x.chosen ? x.chosen[i] : i);
    for (Index j = 0; j < x.cols; ++j) require_finite_value(row(j), number, j);
  }
}

void copy_finite(const Rows& x, void* out) {
  // Checked while still in cache; enough rows that Fortran order is read in whole cache lines.
  const Index step = larger(8, (Index{1} << 15) / x.cols);
  with_type(x.dtype, [&](auto sample) {
    using T = decltype(sample);
    const double work = 4.0 * sizeof(T) * x.rows * x.cols;
    parallel_for(divide_up(x.rows, step), threads_for(work), [&](Index task) {
      const Index first = task * step, rows = smaller(step, x.rows - first);
      T* to = static_cast<T*>(out) + first * x.cols;
      if (x.col_step == sizeof(T) && x.row_step == x.cols * x.col_step) {
        std::memcpy(to, x.data + first * x.row_step, rows * x.row_step);
      } else {
        gather(x.part(first, rows, 0, x.cols), to, x.cols);
      }
      if (!surely_in_range(to, rows * x.cols)) require_finite(x, first, rows);
    });
  });
}

}  // namespace pylda
