// Serves the BLAS routines that Eigen calls under EIGEN_USE_BLAS, whose own products would be
// compiled for the oldest CPU. Eigen stays out of this file: its versions disagree on what these
// routines return.
#include "linalg/dense.hpp"

namespace pylda::dense {
namespace {

using Flag = const char*;
using Int = const int*;
using Reals = const double*;

/// A column-major matrix, or its transpose, that has this shape.
View matrix(Reals data, Int rows, Int cols, Int stride, Flag transposed = "N") {
  double* start = const_cast<double*>(data);
  return *transposed == 'N' ? View{start, *rows, *cols, 1, *stride}
                            : View{start, *rows, *cols, *stride, 1};
}

View column(Reals data, Int size, Int step) {
  return {const_cast<double*>(data), *size, 1, *step, 1};
}

View lower_half(Reals data, Int order, Int stride, Flag half) {
  return matrix(data, order, order, stride, *half == 'L' ? "N" : "T");
}

Triangle triangle(Reals data, Int order, Int stride, Flag half, Flag transposed, Flag diagonal) {
  const Triangle stored{matrix(data, order, order, stride), *half == 'L', *diagonal == 'U'};
  return *transposed == 'N' ? stored : stored.transposed();
}

/// Scales a region of x in place, and returns x.
View scaled(Reals factor, const View& x, Region region = Region::whole) {
  for (Index j = 0; *factor != 1 && j < x.cols; ++j) {
    const Index end = region == Region::upper ? j + 1 : x.rows;
    for (Index i = region == Region::lower ? j : 0; i < end; ++i)
      x(i, j) = *factor == 0 ? 0 : *factor * x(i, j);
  }
  return x;
}

/// Applies a triangle from either side: B T is (Tᵀ Bᵀ)ᵀ.
void from_side(void (*apply)(const Triangle&, const View&), Flag side, const Triangle& t,
               const View& b) {
  *side == 'L' ? apply(t, b) : apply(t.transposed(), b.transposed());
}

}  // namespace

extern "C" {

int daxpy_(Int n, Reals alpha, Reals x, Int incx, double* y, Int incy) {
  for (Index i = 0; i < *n; ++i) y[i * *incy] += *alpha * x[i * *incx];
  return 0;
}

int dgemm_(Flag ta, Flag tb, Int m, Int n, Int k, Reals alpha, Reals a, Int lda, Reals b, Int ldb,
           Reals beta, double* c, Int ldc) {
  add_product(*alpha, matrix(a, m, k, lda, ta), matrix(b, k, n, ldb, tb),
              scaled(beta, matrix(c, m, n, ldc)));
  return 0;
}

int dgemv_(Flag t, Int m, Int n, Reals alpha, Reals a, Int lda, Reals x, Int incx, Reals beta,
           double* y, Int incy) {
  const Int rows = *t == 'N' ? m : n, cols = *t == 'N' ? n : m;
  add_product(*alpha, matrix(a, rows, cols, lda, t), column(x, cols, incx),
              scaled(beta, column(y, rows, incy)));
  return 0;
}

int dsymm_(Flag side, Flag half, Int m, Int n, Reals alpha, Reals a, Int lda, Reals b, Int ldb,
           Reals beta, double* c, Int ldc) {
  const Int order = *side == 'L' ? m : n, cols = *side == 'L' ? n : m;
  const Flag t = *side == 'L' ? "N" : "T";
  add_symmetric_product(*alpha, lower_half(a, order, lda, half), matrix(b, order, cols, ldb, t),
                        scaled(beta, matrix(c, order, cols, ldc, t)));
  return 0;
}

int dsymv_(Flag half, Int n, Reals alpha, Reals a, Int lda, Reals x, Int incx, Reals beta,
           double* y, Int incy) {
  add_symmetric_product(*alpha, lower_half(a, n, lda, half), column(x, n, incx),
                        scaled(beta, column(y, n, incy)));
  return 0;
}

int dsyrk_(Flag half, Flag t, Int n, Int k, Reals alpha, Reals a, Int lda, Reals beta, double* c,
           Int ldc) {
  const Region region = *half == 'L' ? Region::lower : Region::upper;
  const View factor = matrix(a, n, k, lda, t);
  add_product(*alpha, factor, factor.transposed(), scaled(beta, matrix(c, n, n, ldc), region),
              region);
  return 0;
}

int dtrmm_(Flag side, Flag half, Flag t, Flag diagonal, Int m, Int n, Reals alpha, Reals a, Int lda,
           double* b, Int ldb) {
  from_side(multiply_in_place, side, triangle(a, *side == 'L' ? m : n, lda, half, t, diagonal),
            scaled(alpha, matrix(b, m, n, ldb)));
  return 0;
}

int dtrmv_(Flag half, Flag t, Flag diagonal, Int n, Reals a, Int lda, double* x, Int incx) {
  multiply_in_place(triangle(a, n, lda, half, t, diagonal), column(x, n, incx));
  return 0;
}

int dtrsm_(Flag side, Flag half, Flag t, Flag diagonal, Int m, Int n, Reals alpha, Reals a, Int lda,
           double* b, Int ldb) {
  from_side(solve_in_place, side, triangle(a, *side == 'L' ? m : n, lda, half, t, diagonal),
            scaled(alpha, matrix(b, m, n, ldb)));
  return 0;
}

}  // extern "C"

}  // namespace pylda::dense
