#include "linalg/factorisations.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "linalg/dense.hpp"
#include "linalg/householder.hpp"
#include "linalg/tridiagonal.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

using dense::Region;
using dense::view;

/// Near the middle, in whole vectors.
Index split_point(Index order) { return round_up(order / 2, 8); }

bool cholesky_by_halves(Eigen::Ref<Matrix> a) {
  constexpr Index kUnblockedOrder = 16;
  const Index n = a.rows();
  if (n <= kUnblockedOrder) {
    for (Index j = 0; j < n; ++j) {
      if (!(a(j, j) > 0)) return false;
      a(j, j) = std::sqrt(a(j, j));
      a.col(j).tail(n - j - 1) *= 1 / a(j, j);
      for (Index k = j + 1; k < n; ++k) a.col(k).tail(n - k) -= a(k, j) * a.col(j).tail(n - k);
    }
    return true;
  }
  const Index top = split_point(n), bottom = n - top;
  auto a11 = a.topLeftCorner(top, top), a21 = a.bottomLeftCorner(bottom, top),
       a22 = a.bottomRightCorner(bottom, bottom);
  if (!cholesky_by_halves(a11)) return false;
  dense::solve_in_place({view(a11), true, false}, view(a21).transposed());
  dense::add_product(-1, view(a21), view(a21).transposed(), view(a22), Region::lower);
  return cholesky_by_halves(a22);
}

/// Exchanges coordinates i < j of a lower triangle, in its columns from `first` on.
void swap_coordinates(Eigen::Ref<Matrix> a, Index first, Index i, Index j) {
  const Index below = a.rows() - j - 1;
  std::swap(a(i, i), a(j, j));
  a.row(i).segment(first, i - first).swap(a.row(j).segment(first, i - first));
  a.col(i).segment(i + 1, j - i - 1).swap(a.row(j).segment(i + 1, j - i - 1).transpose());
  a.col(i).tail(below).swap(a.col(j).tail(below));
}

/// Divides a lower triangle by the power of two that brings its largest entry near 1.
double normalise_lower(Matrix& a) {
  const Index n = a.rows();
  double largest = std::numeric_limits<double>::min();
  for (Index j = 0; j < n; ++j) {
    const double magnitude = a.col(j).tail(n - j).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    if (!std::isfinite(magnitude)) throw std::invalid_argument("The eigenvalues overflow float64.");
    largest = std::max(largest, magnitude);
  }
  const double unit = std::ldexp(1.0, std::ilogb(largest));
  for (Index j = 0; j < n; ++j) a.col(j).tail(n - j) *= 1 / unit;
  return unit;
}

/// With C₁₁ = L₁₁⁻¹ A₁₁ L₁₁⁻ᵀ and Y = A₂₁ L₁₁⁻ᵀ − ½ L₂₁ C₁₁, what is left to reduce is
/// A₂₂ − Y L₂₁ᵀ − L₂₁ Yᵀ. That is half the work of two whole solves.
void reduce_by_halves(Eigen::Ref<Matrix> a, const MatrixView& l) {
  constexpr Index kUnblockedOrder = 96;
  const Index n = a.rows();
  const dense::Triangle factor{view(l), true, false};
  if (n <= kUnblockedOrder) {
    a.triangularView<Eigen::StrictlyUpper>() = a.transpose();
    dense::solve_in_place(factor, view(a));
    dense::solve_in_place(factor, view(a).transposed());
    return;
  }
  const Index top = split_point(n), bottom = n - top;
  auto a11 = a.topLeftCorner(top, top), a21 = a.bottomLeftCorner(bottom, top),
       a22 = a.bottomRightCorner(bottom, bottom);
  const auto l21 = l.bottomLeftCorner(bottom, top);
  reduce_by_halves(a11, l.topLeftCorner(top, top));
  dense::solve_in_place(factor.diagonal_block(0, top), view(a21).transposed());
  Matrix half = allocate_zeros<Matrix>(bottom, top);
  dense::add_symmetric_product(0.5, view(a11), view(l21).transposed(), view(half).transposed());
  a21 -= half;
  dense::add_product(-1, view(a21), view(l21).transposed(), view(a22), Region::lower);
  dense::add_product(-1, view(l21), view(a21).transposed(), view(a22), Region::lower);
  a21 -= half;
  dense::solve_in_place(factor.diagonal_block(top, bottom), view(a21));
  reduce_by_halves(a22, l.bottomRightCorner(bottom, bottom));
}

}  // namespace

bool cholesky(Matrix& a) { return cholesky_by_halves(a); }

double smallest_scaled_eigenvalue(const Matrix& factor, const Vector& diagonal, int steps) {
  const auto lower = factor.triangularView<Eigen::Lower>();
  const Vector scale = diagonal.cwiseSqrt();
  // Inverse iteration, from a start with no pattern that real data could be orthogonal to.
  Vector v = Vector::NullaryExpr(scale.size(), [](Index i) { return std::sin(1.0 + 1.0 * i * i); });
  for (int step = 0; step < steps; ++step) {
    v = v.normalized().cwiseProduct(scale);
    lower.solveInPlace(v);
    lower.transpose().solveInPlace(v);
    v.array() *= scale.array();
  }
  return 1 / v.norm();
}

Pivots pivoted_cholesky(Eigen::Ref<Matrix> a, double tolerance) {
  const Index n = a.rows(), panel = n < 600 ? 32 : 64;
  Pivots pivots{Indices(n), 0};
  std::iota(pivots.order.begin(), pivots.order.end(), 0);
  Indices swapped_with(n);
  Vector remaining = a.diagonal();
  Index& j = pivots.rank;
  for (Index first = 0; j < n; ++j) {
    if (j == first + panel) {
      const auto done = view(a.block(j, first, n - j, panel));
      dense::add_product(-1, done, done.transposed(), view(a.bottomRightCorner(n - j, n - j)),
                         Region::lower);
      remaining.tail(n - j) = a.diagonal().tail(n - j);
      first = j;
    }
    Index best;
    const double pivot = remaining.tail(n - j).maxCoeff(&best);
    if (!(pivot > std::max(tolerance, 0.0))) break;
    swapped_with[j] = best += j;
    if (best > j) swap_coordinates(a, first, j, best);
    std::swap(pivots.order[j], pivots.order[best]);
    remaining[best] = remaining[j];
    a(j, j) = std::sqrt(pivot);
    auto column = a.col(j).tail(n - j - 1);
    column.noalias() -= a.block(j + 1, first, n - j - 1, j - first) *
                        a.row(j).segment(first, j - first).transpose();
    column *= 1 / a(j, j);
    remaining.tail(n - j - 1) -= column.cwiseAbs2();
  }
  // Earlier panels get their swaps now, a column at a time, since a row is a cache miss an entry.
  parallel_for(pivots.rank, threads_for(32.0 * pivots.rank * pivots.rank), [&](Index k) {
    for (Index i = round_up(k + 1, panel); i < pivots.rank; ++i)
      std::swap(a(i, k), a(swapped_with[i], k));
  });
  return pivots;
}

Matrix orthonormal_basis(Matrix a) {
  if (a.cols() == 0) return a;
  require_doubles(1.0 * a.size(), "an orthonormal basis");
  for (auto column : a.colwise()) {
    column *= 1 / std::max(column.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  }
  Vector tau(a.cols());
  householder_qr(a, tau);
  Matrix basis = allocate_zeros<Matrix>(a.rows(), a.cols());
  basis.diagonal().setOnes();
  apply_reflections(a, tau, basis, true);
  return basis;
}

/// Each reflection takes v wᵀ + w vᵀ from the rest of A; a panel's worth of those are subtracted as
/// one product.
Tridiagonal tridiagonalise(Matrix& a) {
  const Index n = a.rows(), panel = n < 600 ? 8 : 24;
  Tridiagonal t{Vector(n), Vector(n - 1), Vector(n - 1)};
  Matrix vw(n, 2 * panel), wv(n, 2 * panel);
  Vector along(2 * panel), row(2 * panel);
  for (Index j = 0, pending = 0;; ++j) {
    const Index rest = n - j - 1;
    row.head(pending) = wv.row(j).head(pending);
    a.col(j).tail(rest + 1).noalias() -= vw.block(j, 0, rest + 1, pending) * row.head(pending);
    t.diagonal[j] = a(j, j);
    if (rest == 0) return t;
    auto v = a.col(j).tail(rest), w = vw.col(pending + 1).tail(rest);
    const auto trailing = view(a.bottomRightCorner(rest, rest));
    const auto [tau, image] = make_reflection(v);
    t.subdiagonal[j] = image;
    t.tau[j] = tau;
    w.setZero();
    dense::add_symmetric_product(tau, trailing, view(v), view(w));
    along.head(pending).noalias() = wv.bottomLeftCorner(rest, pending).transpose() * v;
    w.noalias() -= tau * vw.bottomLeftCorner(rest, pending) * along.head(pending);
    w -= 0.5 * tau * w.dot(v) * v;
    vw.col(pending).tail(rest) = wv.col(pending + 1).tail(rest) = v;
    wv.col(pending).tail(rest) = w;
    pending += 2;
    if (pending < 2 * panel) continue;
    check_interrupt();
    dense::add_product(-1, view(vw.bottomRows(rest)), view(wv.bottomRows(rest)).transposed(),
                       trailing, Region::lower);
    pending = 0;
  }
}

EigenPairs symmetric_eigh(Matrix a, Index count) {
  const Index n = a.rows();
  if (count == 0) return {Vector(), Matrix(n, 0)};
  const double unit = normalise_lower(a);
  const Tridiagonal t = tridiagonalise(a);
  EigenPairs pairs = tridiagonal_eigh(t.diagonal, t.subdiagonal, count);
  pairs.values *= unit;
  apply_reflections(a.bottomLeftCorner(n - 1, n - 1), t.tau, pairs.vectors.bottomRows(n - 1));
  return pairs;
}

void reduce_to_standard(Matrix& a, const Matrix& factor) { reduce_by_halves(a, factor); }

}  // namespace pylda
