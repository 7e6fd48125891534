// Cuppen's divide and conquer. T is two halves plus a matrix of rank one, so in the halves'
// eigenvectors it is D + ρ z zᵀ, whose eigenvalues are the roots of the secular equation.
// LAPACK's dstedc does the same, but multiplies on BLAS's threads and finds every vector.
#include "linalg/tridiagonal.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "platform/blas.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Up to this order the QR iteration is the quicker.
constexpr Index kLeafOrder = 16;
// Bisection is the quicker for up to one eigenpair in this many.
constexpr Index kBisectionShare = 12;
// OpenBLAS starts threads for longer vectors.
constexpr Index kLongestSerialVector = 10000;
// The cost, in multiply-adds, of one division and of one term of a secular equation to its root.
constexpr double kDivisionWork = 32, kRootWork = 256;

void require_convergence(bool converged) {
  if (!converged) throw std::runtime_error("The eigenvalues did not converge.");
}

Indices ascending_order(const Vector& values) {
  Indices order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return values[a] < values[b]; });
  return order;
}

/// The part of D + ρ z zᵀ that is not diagonal to within rounding.
struct Deflation {
  struct Rotation {
    Index from, onto;
    double cosine, sine;
  };
  /// The coordinates that remain, in strictly ascending order of d.
  Indices coupled;
  /// Each moved all of one entry of z onto another, whose d was nearly the same.
  std::vector<Rotation> rotations;
};

Deflation deflate(Vector& d, Vector& z, double rho) {
  const double tolerance =
      4 * kEpsilon * std::max(d.cwiseAbs().maxCoeff(), z.cwiseAbs().maxCoeff());
  Deflation out;
  for (const Index j : ascending_order(d)) {
    if (rho * std::abs(z[j]) <= tolerance) continue;
    if (!out.coupled.empty()) {
      const Index i = out.coupled.back();
      const double length = std::sqrt(z[i] * z[i] + z[j] * z[j]), gap = d[j] - d[i];
      const double cosine = z[j] / length, sine = z[i] / length;
      if (std::abs(gap * cosine * sine) <= tolerance) {
        out.rotations.push_back({i, j, cosine, sine});
        out.coupled.pop_back();
        d[i] += gap * sine * sine;
        d[j] -= gap * sine * sine;
        z[j] = length;
      }
    }
    out.coupled.push_back(j);
  }
  return out;
}

/// The eigenpairs of D + ρ z zᵀ after deflation, in ascending order.
EigenPairs solve_secular(const Vector& d, const Vector& z, double rho) {
  const int n = int(d.size());
  EigenPairs out{Vector(n), allocate<Matrix>(n, n)};
  Matrix& gaps = out.vectors;  // dᵢ − λⱼ, to full relative accuracy.
  parallel_for(n, threads_for(kRootWork * n * n), [&](Index j) {
    int number = int(j + 1), info = 0;
    blas::call(blas::dlaed4, &n, &number, d.data(), z.data(), &gaps(0, j), &rho, &out.values[j],
               &info);
    require_convergence(info == 0);
  });
  if (n <= 2) return out;  // There dlaed4 gives the vectors themselves.
  // Gu and Eisenstat: the vectors are orthogonal if made from the z for which these roots are
  // exact.
  const int threads = threads_for(kDivisionWork * n * n);
  Eigen::ArrayXd exact = -gaps.diagonal();
  parallel_for(threads, threads, [&](Index part) {
    const Index begin = n * part / threads, size = n * (part + 1) / threads - begin;
    Eigen::ArrayXd products = exact.segment(begin, size), ratios(size);
    for (Index j = 0; j < n; ++j) {
      ratios = gaps.col(j).segment(begin, size).array() / (d.segment(begin, size).array() - d[j]);
      if (begin <= j && j < begin + size) ratios[j - begin] = 1;
      products *= ratios;
    }
    exact.segment(begin, size) = products.sqrt() * z.segment(begin, size).array().sign();
  });
  parallel_for(n, threads, [&](Index j) {
    auto vector = out.vectors.col(j);
    vector = exact / gaps.col(j).array();
    vector *= 1 / vector.norm();
  });
  return out;
}

/// The `count` largest eigenpairs of D + ρ z zᵀ, for ρ ≥ 0 and |z| = 1.
EigenPairs rank_one_eigh(Vector d, Vector z, double rho, Index count) {
  const Index n = d.size();
  const auto deflation = deflate(d, z, rho);
  const Indices& coupled = deflation.coupled;
  const EigenPairs roots = solve_secular(d(coupled), z(coupled), rho);
  Indices root_at(n, -1);
  for (Index k = 0; k < roots.values.size(); ++k) {
    root_at[coupled[k]] = k;
    d[coupled[k]] = roots.values[k];
  }
  const Indices order = ascending_order(d);
  EigenPairs out{Vector(count), allocate<Matrix>(n, count)};
  parallel_for(count, threads_for(kDivisionWork * n * count), [&](Index k) {
    const Index j = order[n - 1 - k];
    out.values[k] = d[j];
    auto v = out.vectors.col(k).setZero();
    if (root_at[j] < 0) {
      v[j] = 1;
    } else {
      for (Index i = 0; i < roots.values.size(); ++i) v[coupled[i]] = roots.vectors(i, root_at[j]);
    }
    for (auto r = deflation.rotations.rbegin(); r != deflation.rotations.rend(); ++r) {
      const double from = v[r->from], onto = v[r->onto];
      v[r->from] = r->cosine * from + r->sine * onto;
      v[r->onto] = r->cosine * onto - r->sine * from;
    }
  });
  return out;
}

EigenPairs divide_and_conquer(Eigen::Ref<Vector> diagonal,
                              const Eigen::Ref<const Vector>& subdiagonal, Index count) {
  const Index n = diagonal.size(), top = n / 2, bottom = n - top;
  if (n <= kLeafOrder) {
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    solver.computeFromTridiagonal(diagonal, subdiagonal);
    require_convergence(solver.info() == Eigen::Success);
    return {solver.eigenvalues().tail(count).reverse(),
            solver.eigenvectors().rightCols(count).rowwise().reverse()};
  }
  const double coupling = subdiagonal[top - 1];
  diagonal.segment(top - 1, 2).array() -= std::abs(coupling);
  const EigenPairs upper = divide_and_conquer(diagonal.head(top), subdiagonal.head(top - 1), top);
  const EigenPairs lower =
      divide_and_conquer(diagonal.tail(bottom), subdiagonal.tail(bottom - 1), bottom);
  Vector d(n), z(n);
  d << upper.values, lower.values;
  z << upper.vectors.row(top - 1).transpose(),
      std::copysign(1.0, coupling) * lower.vectors.row(0).transpose();
  EigenPairs merged =
      rank_one_eigh(std::move(d), z / std::sqrt(2.0), 2 * std::abs(coupling), count);
  Matrix vectors = allocate_zeros<Matrix>(n, count);
  vectors.topRows(top).noalias() += upper.vectors * merged.vectors.topRows(top);
  vectors.bottomRows(bottom).noalias() += lower.vectors * merged.vectors.bottomRows(bottom);
  return {std::move(merged.values), std::move(vectors)};
}

/// The `count` largest eigenvalues, ascending. Each Sturm sequence waits on its last division, so
/// several are run side by side.
Vector bisect(Vector diagonal, const Vector& subdiagonal, Index count) {
  using Lanes = Eigen::Array<double, 12, 1>;
  constexpr Index kLanes = Lanes::SizeAtCompileTime;
  const Index order = diagonal.size();
  const double bound = diagonal.cwiseAbs().maxCoeff() + 2 * subdiagonal.cwiseAbs().maxCoeff();
  // Never 0, so that a zero pivot makes the next infinite rather than NaN.
  const Vector squares = subdiagonal.cwiseAbs2().cwiseMax(std::numeric_limits<double>::min());
  diagonal.array() += 0.0;  // A pivot of −0 would not be counted, nor would the one after it.
  Vector values(round_up(count, kLanes));
  parallel_for(values.size() / kLanes, threads_for(64 * kDivisionWork * order * count),
               [&](Index task) {
                 const double first = order - count + task * kLanes;
                 const Lanes places = Lanes::LinSpaced(first, first + kLanes - 1);
                 Lanes low = Lanes::Constant(-bound);
                 for (double step = bound; step > bound * kEpsilon / 16; step /= 2) {
                   const Lanes trial = low + step;
                   Lanes pivots = diagonal[0] - trial, below = (pivots < 0).cast<double>();
                   for (Index i = 1; i < order; ++i) {
                     pivots = (diagonal[i] - trial) - squares[i - 1] / pivots;
                     below += (pivots < 0).cast<double>();
                   }
                   low = (below <= places).select(trial, low);
                 }
                 values.segment<kLanes>(task * kLanes) = low;
               });
  std::sort(values.begin(), values.begin() + count);
  return values.head(count);
}

/// Nothing if inverse iteration fails, as it can among equal eigenvalues.
std::optional<EigenPairs> by_bisection(const Vector& diagonal, const Vector& subdiagonal,
                                       Index count) {
  const Vector values = bisect(diagonal, subdiagonal, count);
  int order = int(diagonal.size()), wanted = int(count), info = 0;
  Vector space(5 * order);
  Matrix vectors(order, count);
  std::vector<int> blocks(order, 1), ends(order, order), integer_space(order), failed(count);
  std::unique_lock<std::mutex> lock;
  if (order > kLongestSerialVector) lock = blas::lock();
  blas::call(blas::dstein, &order, diagonal.data(), subdiagonal.data(), &wanted, values.data(),
             blocks.data(), ends.data(), vectors.data(), &order, space.data(), integer_space.data(),
             failed.data(), &info);
  if (info != 0 || !vectors.allFinite()) return std::nullopt;
  return EigenPairs{values.reverse(), vectors.rowwise().reverse()};
}

}  // namespace

EigenPairs tridiagonal_eigh(Vector diagonal, const Vector& subdiagonal, Index count) {
  const Index order = diagonal.size();
  if (kBisectionShare * count <= order) {
    if (auto pairs = by_bisection(diagonal, subdiagonal, count)) return std::move(*pairs);
  }
  require_doubles((1.5 * order + count) * order, "an eigenproblem");
  return divide_and_conquer(diagonal, subdiagonal, count);
}

}  // namespace pylda
