#include "linalg/eigh.hpp"

#include <optional>
#include <stdexcept>
#include <string>

#include "linalg/products.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Loose enough for a matrix that was computed in float32.
constexpr double kAsymmetry = 1e-6;

void require_symmetric(const MatrixView& matrix, const std::string& name) {
  constexpr Index kTile = 8;
  using Tile = Eigen::Matrix<double, kTile, kTile>;
  const Index order = matrix.rows();
  // Nearly every matrix is symmetric to the bit, and x − x is 0 only if x is finite.
  bool is_plainly_so = order >= kTile;
  for (Index j = 0; j < order && is_plainly_so; j += kTile) {
    Tile gaps = Tile::Zero();
    for (Index i = j; i < order; i += kTile) {
      const Index row = smaller(i, order - kTile), col = smaller(j, order - kTile);
      const Tile across = matrix.block<kTile, kTile>(col, row);
      gaps += (matrix.block<kTile, kTile>(row, col) - across.transpose()).cwiseAbs();
    }
    is_plainly_so = gaps.sum() == 0;
  }
  if (is_plainly_so) return;
  const double largest = matrix.cwiseAbs().maxCoeff();
  if (!std::isfinite(matrix.sum()) && !matrix.allFinite()) {
    throw std::invalid_argument(name + " contains NaN or infinity.");
  }
  for (Index first = 0; first < order; first += kTile) {
    for (Index i = first + 1; i < order; ++i) {
      for (Index j = first; j < smaller(first + kTile, i); ++j) {
        const double gap = std::abs(matrix(i, j) - matrix(j, i));
        if (gap <= 64 * kEpsilon * largest) continue;
        const double size = std::sqrt(std::abs(matrix(i, i))) * std::sqrt(std::abs(matrix(j, j)));
        if (gap <= kAsymmetry * (size + std::abs(matrix(i, j)))) continue;
        throw std::invalid_argument(name +
                                    " is not symmetric: it differs from its transpose at row " +
                                    std::to_string(i) + ", column " + std::to_string(j) + ".");
      }
    }
  }
}

/// F with A = F Fᵀ to rounding, if a narrow one exists, as it does for a between-class scatter.
/// A pivoted Cholesky factorisation that touches only the columns it picks, so failing is cheap.
/// `copy` holds A, as it does again if there is no such factor.
std::optional<Matrix> narrow_factor(const MatrixView& a, Matrix& copy) {
  constexpr Index kLeastOrder = 48, kTrialRank = 16;
  const Index order = a.rows(), most = order / 3;
  if (order < kLeastOrder || a.diagonal().minCoeff() < 0) return std::nullopt;
  const Eigen::ArrayXd unit = inverse_roots(a.diagonal());
  const double tolerance = (64 + order / 2) * kEpsilon, total = (unit > 0).count();
  Eigen::ArrayXd remaining = (unit > 0).cast<double>();
  Matrix factor(order, most);
  Index rank = 0;
  for (Index best; remaining.maxCoeff(&best) > tolerance; ++rank) {
    // A matrix of low rank gives up its trace at least this quickly.
    const bool is_slow = rank >= kTrialRank && remaining.sum() > total * (1 - 0.75 * rank / most);
    if (rank == most || is_slow || remaining.minCoeff() < -tolerance) return std::nullopt;
    auto column = factor.col(rank);
    column = a.col(best);
    column.noalias() -= factor.leftCols(rank) * factor.row(best).head(rank).transpose();
    if (!(column[best] > 0)) return std::nullopt;
    column *= 1 / std::sqrt(column[best]);
    remaining -= (column.array() * unit).square();
    remaining[best] = 0;
  }
  factor.conservativeResize(order, rank);
  // An indefinite A can leave a rest whose diagonal is zero.
  dense::add_product(-1, dense::view(factor), dense::view(factor).transposed(), dense::view(copy),
                     dense::Region::lower);
  const Eigen::ArrayXd bounds = a.diagonal().array().sqrt() * std::sqrt(2 * tolerance);
  for (Index j = 0; j < order; ++j) {
    const auto rest = copy.col(j).tail(order - j).array().abs();
    if ((rest - bounds[j] * bounds.tail(order - j)).maxCoeff() > 0) {
      copy = a;
      return std::nullopt;
    }
  }
  return factor;
}

/// The largest eigenpairs of L⁻¹ A L⁻ᵀ, for A = F Fᵀ: a problem of the order of F's width.
EigenPairs low_rank_eigh(const MatrixView& a, const Matrix& narrow, const Matrix& factor,
                         Index count) {
  const auto lower = factor.triangularView<Eigen::Lower>();
  const Index rank = narrow.cols();
  if (rank == 0) return {Vector::Zero(count), Matrix::Identity(a.rows(), count)};
  // F is only as exact as its last pivot. One product with A itself turns its span into A's own.
  Matrix basis = orthonormal_basis(lower.solve(narrow));
  const auto times = [&](const Matrix& x) -> Matrix {
    return lower.solve(a * lower.transpose().solve(x).eval());
  };
  Matrix padded = Matrix::Zero(a.rows(), larger(rank, count));
  padded.leftCols(rank) = times(basis);
  basis = orthonormal_basis(std::move(padded));
  const Index found = smaller(rank, count);
  const auto span = basis.leftCols(rank);
  const EigenPairs inner = symmetric_eigh(span.transpose() * times(span), found);
  EigenPairs pairs{Vector::Zero(count), basis.leftCols(count)};
  pairs.values.head(found) = inner.values.cwiseMax(0.0);
  pairs.vectors.leftCols(found) = span * inner.vectors;
  return pairs;
}

}  // namespace

EigenPairs generalized_eigh(const MatrixView& a, const MatrixView& b, Index count) {
  const Index order = a.rows();
  require_doubles(4.0 * order * order, "an eigenproblem");
  Matrix reduced = allocate<Matrix>(order, order), factor = allocate<Matrix>(order, order);
  parallel_for(2, threads_for(100.0 * order * order), [&](Index task) {
    task == 0 ? require_symmetric(reduced = a, "A") : require_symmetric(factor = b, "B");
  });
  const std::optional<Matrix> narrow = narrow_factor(a, reduced);
  // Rounding often carries a singular B through Cholesky.
  if (!cholesky(factor) || !(smallest_scaled_eigenvalue(factor, b.diagonal(), 1) > 8 * kEpsilon)) {
    throw std::invalid_argument(
        "B is not positive definite. If it is a singular scatter matrix, add a ridge to its "
        "diagonal.");
  }
  if (!narrow) reduce_to_standard(reduced, factor);
  EigenPairs pairs =
      narrow ? low_rank_eigh(a, *narrow, factor, count) : symmetric_eigh(std::move(reduced), count);
  factor.triangularView<Eigen::Lower>().transpose().solveInPlace(pairs.vectors);
  const Vector signs = leading_signs(pairs.vectors);
  for (Index k = 0; k < count; ++k) {
    if (signs[k] < 0) pairs.vectors.col(k) *= -1;
  }
  return pairs;
}

EigenPairs principal_axes(const RowMatrix& h) {
  EigenPairs pairs = symmetric_eigh(gram(h), h.cols());
  if (h.cols() == 0) return pairs;
  // Squaring H leaves these with under eight digits, so solve again without the large ones.
  const Index blurred = (pairs.values.array() < 1e-8 * pairs.values[0]).count();
  if (blurred > 0 && blurred < h.cols()) {
    auto vectors = pairs.vectors.rightCols(blurred);
    const EigenPairs rest = principal_axes(h * vectors);
    vectors = vectors * rest.vectors;
    pairs.values.tail(blurred) = rest.values;
  }
  return pairs;
}

Vector leading_signs(const Matrix& axes) {
  Vector signs = Vector::Ones(axes.cols());
  if (axes.rows() == 0) return signs;
  parallel_for(axes.cols(), threads_for(16.0 * axes.size()), [&](Index k) {
    // The first of the entries that tie but for rounding, so that every route picks the same one.
    const double large = (1 - 1e-7) * axes.col(k).cwiseAbs().maxCoeff();
    Index j = 0;
    while (std::abs(axes(j, k)) < large) ++j;
    if (axes(j, k) < 0) signs[k] = -1;
  });
  return signs;
}

}  // namespace pylda
