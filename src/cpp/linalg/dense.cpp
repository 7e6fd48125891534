#include "linalg/dense.hpp"

#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/panels.hpp"
#include "linalg/products.hpp"
#include "platform/blas.hpp"
#include "platform/host.hpp"
#include "platform/types.hpp"

namespace pylda::dense {
namespace {

// A task's block of C. Its columns of B, as deep as the kernel takes them, stay in L2.
constexpr Index kTaskRows = 768, kTaskCols = 384;
// A multiple of every tile's height and width.
constexpr Index kTileMultiple = 24;
// The diagonal blocks that are filled in and multiplied as general matrices.
constexpr Index kDiagonalOrder = 48;
// From this many rows and columns of C, it pays to pack both operands.
constexpr Index kPackedOrder = 2 * kBlockCols;
// The deepest update of a reduction to tridiagonal form.
constexpr Index kReductionDepth = 48;
// An entry that is read from memory for one use costs about this many multiply-adds.
constexpr double kReadWork = 16;
// From here BLAS's kernels save more over the portable ones than its spinning threads cost.
constexpr double kLeastBlasWork = 6e8;

auto mapped(const View& x) {
  using Steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<Matrix, 0, Steps>(x.data, x.rows, x.cols, Steps(x.col_step, x.row_step));
}

/// Calls function(first, count) for an equal part of `size` on each thread that `work` deserves.
template <class Function>
void split_over_threads(Index size, double work, const Function& function) {
  const int threads = threads_for(work);
  if (threads == 1) return function(0, size);
  const Index step = round_up(divide_up(size, threads), 8);
  parallel_for(divide_up(size, step), threads,
               [&](Index part) { function(part * step, smaller(step, size - part * step)); });
}

/// Calls function(x, y) with pointers to adjacent entries, copying a column that has gaps.
template <class Function>
void with_adjacent(const View& x, const View& y, const Function& function) {
  Vector x_copy, y_copy;
  if (x.row_step != 1) x_copy = mapped(x);
  if (y.row_step != 1) y_copy = mapped(y);
  function(x.row_step == 1 ? x.data : x_copy.data(), y.row_step == 1 ? y.data : y_copy.data());
  if (y.row_step != 1) mapped(y) = y_copy;
}

void add_vector_product(double factor, const View& a, const View& b, const View& c) {
  const auto multiply = kernels().floats.multiply_vector;
  with_adjacent(b, c, [&](const double* x, double* y) {
    split_over_threads(a.rows, kReadWork * a.rows * a.cols, [&](Index i, Index rows) {
      if (a.row_step == 1) {
        multiply({VectorProduct::plain, &a(i, 0), a.col_step, rows, a.cols, factor, x, y + i});
      } else {
        multiply({VectorProduct::transposed, &a(i, 0), a.row_step, a.cols, rows, factor, x, y + i});
      }
    });
  });
}

/// Calls function(part, first, count) for ranges of columns with equal areas of a lower triangle.
template <class Function>
void split_triangle(Index order, int parts, const Function& function) {
  const auto start = [&](Index part) {
    return order - Index(order * std::sqrt(1 - 1.0 * part / parts));
  };
  parallel_for(parts, parts,
               [&](Index part) { function(part, start(part), start(part + 1) - start(part)); });
}

/// For a column-major S. Threads take equal areas of its triangle, each with a sum of its own.
/// A reduction asks for each order in turn, so odd ones go backwards and find the cache still warm.
void add_symmetric_vector_product(double factor, const View& s, const double* x, double* y) {
  const Index n = s.rows;
  const auto add = [&](Index j, Index cols, double* sum) {
    kernels().floats.multiply_vector({VectorProduct::symmetric, &s(j, j), s.col_step, n - j, cols,
                                      factor, x + j, sum + j, n % 2 == 1});
  };
  const int parts = threads_for(kReadWork * n * n);
  if (parts == 1) return add(0, n, y);
  Matrix sums(n, parts);
  split_triangle(n, parts, [&](Index part, Index j, Index cols) {
    sums.col(part).setZero();
    add(j, cols, &sums(0, part));
  });
  for (Index part = 0; part < parts; ++part) Vector::Map(y, n) += sums.col(part);
}

/// For a column-major C, with the operands read where they lie.
void add_unpacked_product(double factor, const View& a, const View& b, const View& c,
                          Region region) {
  // The kernel writes rows, so it is given Cᵀ = Bᵀ Aᵀ.
  const auto multiply = [&](Index i, Index j, Index rows, Index cols) {
    kernels().floats.multiply_dense({b.middle_cols(j, cols).transposed().strided(),
                                     a.middle_rows(i, rows).transposed().strided(), factor,
                                     &c(i, j), c.col_step, region == Region::lower ? j - i : -cols,
                                     region == Region::upper ? j - i : rows});
  };
  const double share = region == Region::whole ? 1 : 0.5;
  const int threads = threads_for(share * c.rows * c.cols * a.cols);
  if (threads == 1 && c.rows <= kTaskRows && c.cols <= kTaskCols)
    return multiply(0, 0, c.rows, c.cols);
  Index down = divide_up(c.rows, kTaskRows), across = divide_up(c.cols, kTaskCols);
  // Several tasks a thread even out their loads. Halving the longer side repeats the least reading.
  while (threads > 1 && share * down * across < 4 * threads)
    (c.rows / down > c.cols / across ? down : across) *= 2;
  const Index rows = round_up(divide_up(c.rows, down), kTileMultiple),
              cols = round_up(divide_up(c.cols, across), 8);
  down = divide_up(c.rows, rows);
  parallel_for(down * divide_up(c.cols, cols), threads, [&](Index task) {
    const Index i = task % down * rows, j = task / down * cols;
    multiply(i, j, smaller(rows, c.rows - i), smaller(cols, c.cols - j));
  });
}

/// For a column-major C.
void add_product_by_blas(double factor, const View& a, const View& b, const View& c) {
  const auto form = [](const View& x) { return x.row_step == 1 ? "N" : "T"; };
  const auto stride = [](const View& x) { return int(larger(x.row_step, x.col_step)); };
  const int depth = int(a.cols), a_stride = stride(a), b_stride = stride(b), c_stride = stride(c);
  const double one = 1;
  for (Index j = 0; j < c.cols; j += blas::kLargestOrder) {
    for (Index i = 0; i < c.rows; i += blas::kLargestOrder) {
      check_interrupt();
      const int rows = int(smaller(blas::kLargestOrder, c.rows - i)),
                cols = int(smaller(blas::kLargestOrder, c.cols - j));
      blas::call_alone(blas::dgemm, form(a), form(b), &rows, &cols, &depth, &factor, &a(i, 0),
                       &a_stride, &b(0, j), &b_stride, &one, &c(i, j), &c_stride);
    }
  }
}

/// C += factor · M B for a square M of which one triangle is stored, a band of rows at a time.
/// entry(i, j) gives M near its diagonal. `left` and `right`, unless null, hold it on either side.
template <class Entry>
void add_product_by_bands(double factor, const View* left, const View* right, Entry entry,
                          const View& b, const View& c) {
  const Index n = b.rows;
  const int threads = threads_for((b.cols + kReadWork) * n * n);
  parallel_for(divide_up(n, kDiagonalOrder), threads, [&](Index band) {
    const Index first = band * kDiagonalOrder, rows = smaller(kDiagonalOrder, n - first),
                end = first + rows;
    double entries[kDiagonalOrder * kDiagonalOrder];
    const View diagonal{entries, rows, rows, 1, rows}, out = c.middle_rows(first, rows);
    for (Index j = 0; j < rows; ++j) {
      // Split at the diagonal, so that the compiler knows each entry's side of it.
      for (Index i = 0; i < j; ++i) entries[j * rows + i] = entry(first + i, first + j);
      for (Index i = j; i < rows; ++i) entries[j * rows + i] = entry(first + i, first + j);
    }
    if (left) add_product(factor, left->block(first, 0, rows, first), b.middle_rows(0, first), out);
    add_product(factor, diagonal, b.middle_rows(first, rows), out);
    if (right)
      add_product(factor, right->block(first, end, rows, n - end), b.middle_rows(end, n - end),
                  out);
  });
}

/// Halves T until the kernel can take it, which leaves most of the work to products.
void solve_by_halves(const Triangle& t, const View& b) {
  const Index n = b.rows;
  if (n <= kSubstitutionOrder) {
    return kernels().floats.substitute({t.matrix.strided(), b.strided(), t.lower, t.unit_diagonal});
  }
  const Index early = round_up(n / 2, kTileMultiple), late = n - early;
  const Index early_at = t.lower ? 0 : late, late_at = t.lower ? early : 0;
  solve_by_halves(t.diagonal_block(early_at, early), b.middle_rows(early_at, early));
  add_product(-1, t.matrix.block(late_at, early_at, late, early), b.middle_rows(early_at, early),
              b.middle_rows(late_at, late));
  solve_by_halves(t.diagonal_block(late_at, late), b.middle_rows(late_at, late));
}

}  // namespace

void add_product(double factor, const View& a, const View& b, const View& c, Region region) {
  if (c.rows == 0 || c.cols == 0 || a.cols == 0) return;
  const bool whole = region == Region::whole, lower = region == Region::lower;
  if (whole && c.cols == 1) return add_vector_product(factor, a, b, c);
  if (whole && c.rows == 1)
    return add_vector_product(factor, b.transposed(), a.transposed(), c.transposed());
  if (c.row_step != 1) {
    return add_product(factor, b.transposed(), a.transposed(), c.transposed(),
                       whole   ? region
                       : lower ? Region::upper
                               : Region::lower);
  }
  const double work = 1.0 * c.rows * c.cols * a.cols;
  // Shared as symmetric products are, so that a reduction leaves each column in one core's cache.
  if (lower && a.cols <= kReductionDepth && threads_for(work / 2) > 1) {
    return split_triangle(c.rows, threads_for(work / 2), [&](Index, Index j, Index cols) {
      const Index below = c.rows - j - cols;
      add_product(factor, a.middle_rows(j, cols), b.middle_cols(j, cols), c.block(j, j, cols, cols),
                  region);
      add_product(factor, a.middle_rows(j + cols, below), b.middle_cols(j, cols),
                  c.block(j + cols, j, below, cols));
    });
  }
  if (kernels().floats.doubles.uses_blas) {
    if (whole && work > kLeastBlasWork && !in_parallel_loop())
      return add_product_by_blas(factor, a, b, c);
  } else if (smaller(c.rows, c.cols) >= kPackedOrder) {
    add_packed_product(factor, a, b, c, region);
    if (whole) return;
    const int threads = threads_for(0.5 * kBlockCols * c.rows * a.cols);
    return parallel_for(divide_up(c.rows, kBlockCols), threads, [&](Index block) {
      const Index first = block * kBlockCols, order = smaller(kBlockCols, c.rows - first);
      add_unpacked_product(factor, a.middle_rows(first, order), b.middle_cols(first, order),
                           c.block(first, first, order, order), region);
    });
  }
  add_unpacked_product(factor, a, b, c, region);
}

void add_symmetric_product(double factor, const View& s, const View& b, const View& c) {
  if (b.cols == 1 && s.row_step == 1) {
    return with_adjacent(
        b, c, [&](const double* x, double* y) { add_symmetric_vector_product(factor, s, x, y); });
  }
  if (s.rows >= 2 * kPackedOrder && b.cols >= kPackedOrder) {
    // Halves make products that are large enough to pack, which bands do not.
    const Index top = s.rows / 2, bottom = s.rows - top;
    const View below = s.block(top, 0, bottom, top), b1 = b.middle_rows(0, top),
               b2 = b.middle_rows(top, bottom);
    const View c1 = c.middle_rows(0, top), c2 = c.middle_rows(top, bottom);
    add_symmetric_product(factor, s.block(0, 0, top, top), b1, c1);
    add_product(factor, below.transposed(), b2, c1);
    add_product(factor, below, b1, c2);
    return add_symmetric_product(factor, s.block(top, top, bottom, bottom), b2, c2);
  }
  const View mirrored = s.transposed();
  add_product_by_bands(
      factor, &s, &mirrored, [&](Index i, Index j) { return s(larger(i, j), smaller(i, j)); }, b,
      c);
}

void multiply_in_place(const Triangle& t, const View& b) {
  const Matrix before = mapped(b);
  mapped(b).setZero();
  const auto entry = [&](Index i, Index j) {
    if (i == j) return t.unit_diagonal ? 1 : t.matrix(i, i);
    return (i > j) == t.lower ? t.matrix(i, j) : 0;
  };
  add_product_by_bands(1, t.lower ? &t.matrix : nullptr, t.lower ? nullptr : &t.matrix, entry,
                       view(before), b);
}

void solve_in_place(const Triangle& t, const View& b) {
  if (b.rows == 0) return;
  // Columns are independent. Where they are too few to share, the products share their rows.
  const double work = 0.5 * b.rows * b.rows * b.cols;
  const bool by_blas = kernels().floats.doubles.uses_blas && work > 8 * kLeastBlasWork;
  if (by_blas || b.cols < kTileMultiple * threads_for(work)) return solve_by_halves(t, b);
  split_over_threads(b.cols, work,
                     [&](Index j, Index cols) { solve_by_halves(t, b.middle_cols(j, cols)); });
}

}  // namespace pylda::dense
