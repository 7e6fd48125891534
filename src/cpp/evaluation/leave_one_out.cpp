#include "evaluation/leave_one_out.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <stdexcept>

#include "evaluation/held_out.hpp"
#include "platform/host.hpp"
#include "score/linear.hpp"
#include "solve/discriminant.hpp"

namespace pylda {
namespace {

/// The scores of one sample from a refit without it and its copies.
Eigen::RowVectorXd refit_without(Index row, const LabelledRows& rows, const Removals& removals,
                                 const CovarianceOptions& options, Vector priors) {
  const Remainder remainder(rows, rows.x.rows, removals.list_copies(row), true);
  const Statistics rest = remainder.statistics();
  priors = (rest.moments.counts.array() > 0).select(priors, 0);
  // With one class left, or none that has a prior, there is nothing to choose between.
  if (rest.seen_classes() < 2 || priors.sum() == 0) return rest.moments.counts.array().log();
  priors /= priors.sum();
  const Discriminant model = solve({rest, options}, priors, 1, false);
  const Eigen::RowVectorXd z = project(rows.x.subset({row}), model.mean, model.axes);
  return (priors.array().log() + model.class_offsets.array()).matrix() -
         (model.centres.rowwise() - z).rowwise().squaredNorm() / 2;
}

/// Writes the posteriors of the first copies in some blocks of samples, by the closed form.
void score_blocks(const std::vector<Indices>& blocks, const Covariance& covariance,
                  const LabelledRows& rows, const Removals& removals,
                  const CovarianceOptions& options, const Vector& priors, RowMatrix& posteriors) {
  const Index q = covariance.whitening.size();
  const HeldOut held_out(covariance.statistics, rows, covariance.frame,
                         divisor_of(covariance.statistics, options), priors,
                         covariance.whitening.directions(Matrix::Identity(q, q)), removals);
  const int threads = threads_for((q + rows.classes + 64.0) * (q + 16) * rows.x.rows);
  parallel_for(blocks.size(), threads, [&](Index block) {
    Indices members;
    std::copy_if(blocks[block].begin(), blocks[block].end(), std::back_inserter(members),
                 [&](Index i) { return removals.get_first_copy(i) == i; });
    if (members.empty()) return;
    RowMatrix scores = held_out.scores(members, held_out.residuals(members), covariance.shrinkage,
                                       Vector::Ones(q));
    for (Index i = 0; i < scores.rows(); ++i) {
      if (std::isnan(scores(i, 0)))
        scores.row(i) = refit_without(members[i], rows, removals, options, priors);
    }
    softmax(scores);
    posteriors(members, Eigen::all) = scores;
  });
}

}  // namespace

RowMatrix leave_one_out(const Statistics& statistics, const LabelledRows& rows,
                        const Removals& removals, CovarianceOptions options, const Vector& priors) {
  const Covariance covariance(statistics, options);
  if (covariance.shrinkage.ridge == 0 && covariance.whitening.rank() >= statistics.freedom()) {
    throw std::invalid_argument(
        "Leave-one-out needs shrinkage here: with no more degrees of freedom (rows less classes) "
        "than features, every row spans a direction alone. Use the default solver or set "
        "shrinkage.");
  }
  require_doubles(1.0 * rows.x.rows * rows.classes, "the held-out posteriors");
  const Index n = rows.x.rows;
  RowMatrix posteriors(n, rows.classes);
  const std::vector<Indices> groups =
      groups_for_scales(covariance.rule, statistics, rows, removals);
  const int threads = threads_for_fits(rows.x, groups.size());
  Index distinct_count = 0;
  for (Index i = 0; i < n; ++i) distinct_count += removals.get_first_copy(i) == i;
  if (Index(groups.size()) == distinct_count) {
    parallel_for(groups.size(), threads, [&](Index g) {
      RowMatrix scores = refit_without(groups[g].front(), rows, removals, options, priors);
      softmax(scores);
      posteriors.row(groups[g].front()) = scores;
    });
  } else {
    options.shrinkage = covariance.shrinkage.amount;
    if (groups.empty()) {
      score_blocks(interleaved_blocks(n), covariance, rows, removals, options, priors, posteriors);
    }
    parallel_for(groups.size(), threads, [&](Index g) {
      const Covariance local(statistics, options,
                             scale_without(groups[g], statistics, rows, options));
      score_blocks({groups[g]}, local, rows, removals, options, priors, posteriors);
    });
  }
  for (Index i = 0; removals.has_copies() && i < n; ++i) {
    posteriors.row(i) = posteriors.row(removals.get_first_copy(i));
  }
  return posteriors;
}

}  // namespace pylda
