#include "solve/discriminant.hpp"

#include <algorithm>
#include <tuple>

#include "linalg/eigh.hpp"
#include "platform/host.hpp"

namespace pylda {

std::pair<Vector, Vector> overall_mean(const Moments& moments, const Vector& priors) {
  Vector offset = Vector::Zero(moments.features());
  for (Index k = 0; k < priors.size(); ++k) offset += priors[k] * moments.means.row(k);
  Vector mean = moments.origin + offset;
  offset -= mean - moments.origin;
  return {std::move(mean), std::move(offset)};
}

ClassScores class_scores(const Covariance& covariance, const Vector& priors) {
  const Frame& frame = covariance.frame;
  const Eigen::RowVectorXd centre = priors.transpose() * frame.means;
  const RowMatrix whitened = covariance.whitening.apply(frame.means.rowwise() - centre);
  auto [mean, lost] = overall_mean(covariance.statistics.moments, priors);
  RowMatrix weights = frame.lift(covariance.whitening.directions(whitened.transpose())).transpose();
  Vector offsets =
      covariance.shrinkage.class_offsets - weights * lost - whitened.rowwise().squaredNorm() / 2;
  return {std::move(weights), std::move(mean), std::move(offsets)};
}

Discriminant solve(const Covariance& covariance, const Vector& priors, Index min_axes,
                   bool with_common) {
  const Frame& frame = covariance.frame;
  const Statistics& statistics = covariance.statistics;
  const Whitening& whitening = covariance.whitening;
  const Eigen::RowVectorXd centre = priors.transpose() * frame.means;
  const RowMatrix whitened = whitening.apply(frame.means.rowwise() - centre);

  // The centred means are dependent, so all but the likeliest span them: the eigenproblem has
  // order c − 1. QR finds that span to full accuracy even when one class is far from the rest.
  Index likeliest;
  priors.maxCoeff(&likeliest);
  Indices spanning = positive_entries(statistics.moments.counts);
  spanning.erase(std::find(spanning.begin(), spanning.end(), likeliest));
  const Index found = smaller(spanning.size(), whitening.size());
  // Where it would save little, QR is only needed to reach a class that has no prior.
  const bool spans_all =
      found == whitening.size() || (1.1 * found > whitening.size() && priors.minCoeff() > 0);
  Matrix basis;
  if (!spans_all) basis = orthonormal_basis(whitened(spanning, Eigen::all).transpose());
  const RowMatrix coordinates = spans_all ? whitened : RowMatrix(whitened * basis);
  EigenPairs pairs = principal_axes(priors.cwiseSqrt().asDiagonal() * coordinates);
  pairs.vectors.conservativeResize(Eigen::NoChange, found);

  const Index k = larger(found, min_axes);
  Matrix columns = Matrix::Zero(whitening.size(), k + with_common);
  columns.leftCols(found) = spans_all ? pairs.vectors : Matrix(basis * pairs.vectors);
  if (with_common) columns.col(k) = whitening.apply(centre + frame.origin.transpose()).transpose();

  Discriminant out;
  out.axes = frame.lift(whitening.directions(std::move(columns)));
  if (with_common) {
    out.common = out.axes.col(k);
    out.axes.conservativeResize(Eigen::NoChange, k);
  }
  out.centres.setZero(priors.size(), k);
  out.centres.leftCols(found) = coordinates * pairs.vectors;
  out.eigenvalues.setZero(k);
  out.eigenvalues.head(found) = pairs.values.head(found);
  const Vector signs = leading_signs(out.axes);
  Vector lost;
  std::tie(out.mean, lost) = overall_mean(statistics.moments, priors);
  const double rounding = 1e-28 * whitening.size() * (1 + out.eigenvalues.sum());
  for (Index axis = 0; axis < k; ++axis) {
    if (signs[axis] < 0) out.axes.col(axis) *= -1;
    if (out.eigenvalues[axis] < rounding) out.eigenvalues[axis] = 0;
    // Rows will be measured from the rounded mean, so the centres must be too.
    out.centres.col(axis) =
        signs[axis] * out.centres.col(axis).array() + lost.dot(out.axes.col(axis));
  }
  out.class_offsets = covariance.shrinkage.class_offsets;
  return out;
}

}  // namespace pylda
