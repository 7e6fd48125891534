#include "solve/criteria.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "linalg/eigh.hpp"
#include "linalg/products.hpp"
#include "solve/discriminant.hpp"

namespace pylda {
namespace {

// Variances up to this, where a feature has 1, count as none; it is the default `tol` squared.
constexpr double kFlat = 1e-8;

/// The line is stricter where the usual one would cut directions that separate classes, as it does
/// when one wild row squeezes all the others.
double flat_up_to(const Statistics& statistics, const Frame& frame, const Vector& priors) {
  constexpr double kStrict = 1e-12;
  const Index order = frame.within.rows();
  if (statistics.freedom() < 2 * order) return kFlat;
  const Index rank = frame.within_rank(kFlat);
  const Index faint = rank < order ? frame.within_rank(kStrict) - rank : 0;
  if (faint == 0) return kFlat;
  const auto separation = [&](double line) {
    CovarianceOptions options;
    options.solver = Solver::svd, options.shrinkage = 0, options.tol = std::sqrt(line);
    return solve({statistics, options}, priors, 1, false).eigenvalues.sum();
  };
  const double gain = separation(kStrict) - separation(kFlat);
  return statistics.chance().is_exceeded_by(gain, faint) ? kStrict : kFlat;
}

/// Sw and Sb = HᵀH on the orthonormal columns of `basis`, or on the whole frame if it is empty.
struct Problem {
  Matrix within;
  RowMatrix between;
  std::optional<Matrix> basis;

  Index size() const { return within.rows(); }
  Matrix total() const { return within + gram(between); }

  void restrict_to(const Matrix& columns) {
    within = columns.transpose() * within * columns;
    between = between * columns;
    basis = basis ? Matrix(*basis * columns) : columns;
  }
};

/// Orthonormal columns for the null space of a semidefinite matrix and, with `and_range`, then
/// for its range; and the number of the former. Scaling by `unit` keeps units out of the verdict.
std::pair<Matrix, Index> split_null_space(const Matrix& matrix, const Vector& unit,
                                          double tolerance, bool and_range) {
  const Index order = matrix.rows();
  Matrix factor = unit.asDiagonal() * matrix * unit.asDiagonal();
  const auto [pivots, rank] = pivoted_cholesky(factor, tolerance);
  const Index flat = order - rank;
  if (flat == 0) return {Matrix(order, 0), 0};
  Matrix null(order, flat);
  null << -factor.bottomLeftCorner(flat, rank).transpose(), Matrix::Identity(flat, flat);
  if (rank > 0) {
    factor.topLeftCorner(rank, rank)
        .triangularView<Eigen::Lower>()
        .transpose()
        .solveInPlace(null.topRows(rank));
  }
  // Rounding must not draw in features that take no part: their units may be 1e18 times smaller.
  null = (null.array().abs() > 1e-13).select(null, 0);
  const Vector scale = unit(pivots);
  null = (scale.array() > 0).select(scale, 1).asDiagonal() * null;
  // With the largest rows first, QR leaves the other features' directions exactly as they are.
  const Vector sizes = null.cwiseAbs().rowwise().maxCoeff();
  Indices rows(order), features;
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  for (const Index row : rows) features.push_back(pivots[row]);
  Matrix padded = Matrix::Zero(order, and_range ? order : flat), columns = padded;
  padded.leftCols(flat) = null(rows, Eigen::all);
  columns(features, Eigen::all) = orthonormal_basis(std::move(padded));
  return {std::move(columns), flat};
}

/// What makes each coordinate's variance within classes 1. One that has next to none is measured
/// by its total, and on wide data, where a coordinate may be all rounding, by the others too.
Vector units_of(const Problem& problem, const Frame& frame, double flat) {
  const Eigen::ArrayXd within = problem.within.diagonal();
  const Eigen::ArrayXd between = problem.between.colwise().squaredNorm();
  return inverse_roots(within + (1e-13 * between + frame.is_wide() * 1e-12 * within.mean()) / flat);
}

/// The top axes of Sb against a positive definite matrix.
Matrix top_axes_against(Matrix metric, const RowMatrix& between, Index count) {
  if (!cholesky(metric)) {
    throw std::invalid_argument("The ridge is too small to mend a singular Sw.");
  }
  auto factor = metric.triangularView<Eigen::Lower>();
  const Matrix whitened = factor.solve(between.transpose());
  const bool few_classes = whitened.cols() < whitened.rows();
  const Matrix basis = few_classes ? orthonormal_basis(whitened)
                                   : Matrix::Identity(whitened.rows(), whitened.rows());
  const EigenPairs pairs = principal_axes(whitened.transpose() * basis);
  return factor.transpose().solve(basis * pairs.vectors.leftCols(count));
}

/// Flat directions by their between-class scatter, then the others by their ratio.
Matrix ratio_axes(const Problem& problem, const Matrix& flat, Index count) {
  if (flat.cols() == 0) return top_axes_against(problem.within, problem.between, count);
  Matrix axes = top_axes_against(problem.total(), problem.between, count);
  const Index first = smaller(flat.cols(), count);
  axes.leftCols(first) = flat * principal_axes(problem.between * flat).vectors.leftCols(first);
  return axes;
}

/// Newton's method on f(ρ) = the sum of the top eigenvalues of Sb − ρ Sw, whose root is the best
/// ratio. It starts from the `ratio` axes and only climbs.
Matrix trace_ratio_axes(const Problem& problem, const Matrix& flat, Index count) {
  constexpr int kMostSteps = 100;  // Convergence is quadratic; ten steps are many.
  const Index classical = smaller(count, problem.between.rows() - 1);
  Matrix axes = Matrix::Zero(problem.size(), count);
  axes.leftCols(classical) = ratio_axes(problem, flat, classical);
  if (flat.cols() >= count) return axes;
  axes = orthonormal_basis(std::move(axes));
  const Matrix between = gram(problem.between);
  const auto ratio_of = [&](const Matrix& w) {
    return (problem.between * w).squaredNorm() / (problem.within * w).cwiseProduct(w).sum();
  };
  double ratio = ratio_of(axes);
  for (int step = 0; step < kMostSteps; ++step) {
    Matrix next = symmetric_eigh(between - ratio * problem.within, count).vectors;
    const double gain = ratio_of(next) - ratio;
    if (gain > -1e-12 * ratio) axes = std::move(next);
    if (!(gain > 1e-13 * ratio)) break;
    ratio += gain;
  }
  return axes;
}

void finish(Projection& out, const ProjectionOptions& options, double rows) {
  const Vector signs = leading_signs(out.axes);
  for (Index k = 0; k < out.axes.cols(); ++k) {
    // A flat axis gets a floor variance, as it does in the default solver.
    const double variance = (out.within[k] > 0 ? out.within[k] : kFlat * out.between[k]) / rows;
    out.axes.col(k) *= signs[k] / (options.whiten ? std::sqrt(variance) : 1.0);
  }
}

/// With Sw singular and no cure given, the axes of the default solver.
Projection shrunk_ratio(const Statistics& statistics, const Vector& priors, Index count) {
  const Covariance covariance(statistics, {});
  const Discriminant solved = solve(covariance, priors, 0, false);
  count = smaller(count, solved.axes.cols());
  const Vector lengths = solved.axes.leftCols(count).colwise().norm();
  const Vector within = statistics.rows * lengths.cwiseAbs2().cwiseInverse();
  return {solved.axes.leftCols(count) * lengths.cwiseInverse().asDiagonal(), solved.mean,
          solved.eigenvalues.head(count).cwiseProduct(within), within, covariance.shrinkage.amount};
}

Problem on_range_of_total(const Frame& frame, const Vector& class_weights, double line) {
  Problem problem{frame.within, between_factor(frame.means, class_weights), {}};
  const Index last = problem.size() - 1;
  if (frame.is_wide() && frame.within(last, last) == 0 && problem.between.col(last).isZero(0)) {
    // That coordinate only holds the origin.
    problem = {frame.within.topLeftCorner(last, last), problem.between.leftCols(last), {}};
  }
  // A little stricter than for Sw, so that what stays and is flat there does separate classes.
  const auto [columns, flat] =
      split_null_space(problem.total(), units_of(problem, frame, line), 4 * line, true);
  if (flat > 0) problem.restrict_to(columns.rightCols(problem.size() - flat));
  return problem;
}

}  // namespace

Projection project_by(const Statistics& statistics, const ProjectionOptions& options) {
  const Vector priors = statistics.moments.counts / statistics.moments.counts.sum();
  const Vector varies = (Spread(statistics).total.array() > 0).cast<double>();
  if (varies.sum() == 0) throw std::invalid_argument("Every column of X is constant.");
  const Frame frame(statistics, varies);
  const double line = flat_up_to(statistics, frame, priors);
  Problem problem = on_range_of_total(frame, statistics.rows * priors, line);
  if (options.pca) {
    const Index wanted = *options.pca > 0 ? *options.pca : frame.within_rank(line);
    if (wanted > 0 && wanted < problem.size()) {
      problem.restrict_to(symmetric_eigh(problem.total(), wanted).vectors);
    }
  }
  problem.within.diagonal().array() += options.ridge;

  const Criterion criterion = options.criterion;
  const bool is_ratio = criterion == Criterion::ratio || criterion == Criterion::inverse_ratio;
  const Index most =
      smaller(problem.size(), is_ratio ? statistics.seen_classes() - 1 : problem.size());
  const Index count = smaller(options.count, most);
  Matrix axes, flat(problem.size(), 0);
  if (options.ridge == 0 && (is_ratio || criterion == Criterion::trace_ratio)) {
    flat = split_null_space(problem.within, units_of(problem, frame, line), line, false).first;
  }
  if (criterion == Criterion::ratio && flat.cols() > 0 && !options.pca) {
    Projection out = shrunk_ratio(statistics, priors, count);
    finish(out, options, statistics.rows);
    return out;
  }
  if (is_ratio) {
    axes = ratio_axes(problem, flat, count);
  } else if (criterion == Criterion::trace_ratio) {
    axes = trace_ratio_axes(problem, flat, count);
  } else if (criterion == Criterion::margin) {
    axes = symmetric_eigh(gram(problem.between) - problem.within, count).vectors;
  } else {
    axes = symmetric_eigh(problem.total(), count).vectors;
  }
  axes.colwise().normalize();

  Projection out;
  out.between = (problem.between * axes).colwise().squaredNorm();
  out.within = (problem.within * axes).cwiseProduct(axes).colwise().sum().cwiseMax(0.0);
  if (is_ratio || flat.cols() >= count) out.within.head(smaller(flat.cols(), count)).setZero();
  Matrix directions = Matrix::Zero(frame.within.rows(), count);
  if (problem.basis) axes = *problem.basis * axes;
  directions.topRows(axes.rows()) = axes;
  out.axes = frame.lift(directions);
  out.mean = overall_mean(statistics.moments, priors).first;
  out.shrinkage = 0;
  finish(out, options, statistics.rows);
  return out;
}

}  // namespace pylda
