#include "evaluation/shrinkage_path.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "evaluation/held_out.hpp"
#include "linalg/factorisations.hpp"
#include "platform/host.hpp"
#include "scatter/duplicates.hpp"

namespace pylda {
namespace {

// The width of the smooth step, as a share of the mean margin.
constexpr double kStepWidth = 0.1;
// One temperature is well fixed by this many scores, or rows if that is more.
constexpr double kSampledScores = 1e5, kSampledRows = 500;

/// The weight of the rows that are right, plainly and smoothly, for each column of margins.
Eigen::Array2Xd count_right(const Matrix& margins, const Vector& weights) {
  Eigen::Array2Xd right(2, margins.cols());
  for (Index step = 0; step < margins.cols(); ++step) {
    const auto own = margins.col(step).array();
    const double size = own.isFinite().select(weights.array() * own.abs(), 0).sum();
    // Margins grow without bound as shrinkage falls, so only their relative size can count.
    const double width = size > 0 ? kStepWidth * size / own.isFinite().select(weights, 0).sum() : 1;
    right(0, step) = (own > 0).select(weights, 0).sum();
    right(1, step) = (weights.array() / (1 + (-own / width).min(700.0).exp())).sum();
  }
  return right;
}

}  // namespace

PathScores::PathScores(const Statistics& statistics, const LabelledRows& rows,
                       const CovarianceOptions& options, const Vector& priors, const Vector& path,
                       bool weights_are_counts)
    : log_priors_(priors.array().log()) {
  const Index n = rows.x.rows, c = rows.classes, steps = path.size();
  // With few samples, even a distinct one is removed with its whole weight and counts once.
  const bool counts_repeats = Observations(statistics).counts_repeats;
  Indices first_copy = find_first_copies(rows, weights_are_counts);
  if (first_copy.empty() && !counts_repeats) {
    first_copy.resize(n);
    std::iota(first_copy.begin(), first_copy.end(), 0);
  }
  const Removals removals(rows, std::move(first_copy), statistics.weight_unit(),
                          weights_are_counts);
  const auto weights_of = [&](const Indices& members) -> Vector {
    return Vector::NullaryExpr(members.size(), [&](Index i) { return rows.weight(members[i]); });
  };

  const ShrinkageRule rule = rule_for(statistics, Spread(statistics), options);

  // Multiples of the golden ratio fall into step with no order that rows may have.
  const double share = std::max(kSampledScores / c, kSampledRows) / n;
  Indices sampled;
  for (Index i = 0; i < n; ++i) {
    const double turns = i * 0.6180339887498949;
    if (turns - std::floor(turns) >= share) continue;
    const double own = statistics.weight_unit() * rows.weight(i), gone = removals.get_count(i);
    // A class that is left with one row has no say in the scales, and fares far worse than with
    // two.
    const double left = statistics.weight_unit() * statistics.moments.counts[rows.codes[i]] - gone;
    if (rule.scale_follows_rows && left < 1.5 * gone) continue;
    sampled.push_back(i);
    codes_.push_back(rows.codes[i]);
    weights_.push_back(counts_repeats ? own : own / gone);
  }
  likelihoods_.assign(steps, Eigen::ArrayXXf(c, sampled.size()));

  // Calls use(block, its margins at each step) for some blocks of rows, in the given scales.
  const auto score = [&](const Vector& scale, const std::vector<Indices>& blocks, const auto& use) {
    const Frame frame(statistics, scale);
    const std::vector<Shrinkage> shrinkages = rule.shrink(frame, path);
    EigenPairs spectrum = symmetric_eigh(frame.within, frame.within.rows());
    const Eigen::ArrayXd squares = spectrum.values.array().max(0.0);
    const HeldOut held_out(statistics, rows, frame, divisor_of(statistics, options), priors,
                           std::move(spectrum.vectors), removals);
    parallel_for(blocks.size(), threads_for(1.0 * steps * n * (c + 8) * (squares.size() + 32)),
                 [&](Index block) {
                   const Indices& members = blocks[block];
                   const RowMatrix residuals = held_out.residuals(members);
                   Indices places;
                   for (const Index i : members) {
                     const auto at = std::lower_bound(sampled.begin(), sampled.end(), i);
                     places.push_back(at != sampled.end() && *at == i ? at - sampled.begin() : -1);
                   }
                   Matrix margins(members.size(), steps);
                   for (Index step = 0; step < steps; ++step) {
                     check_interrupt();
                     const Shrinkage& shrinkage = shrinkages[step];
                     RowMatrix scores = held_out.scores(
                         members, residuals, shrinkage,
                         (shrinkage.within_factor * squares + shrinkage.ridge).inverse());
                     for (Index i = 0; i < scores.rows(); ++i) {
                       const Code k = rows.codes[members[i]];
                       if (places[i] >= 0) {
                         const auto logs = scores.row(i).transpose().array() - log_priors_;
                         likelihoods_[step].col(places[i]) = (logs - logs[k]).cast<float>();
                       }
                       const double own = std::exchange(scores(i, k), -kInfinity);
                       margins(i, step) =
                           own > -kInfinity ? own - scores.row(i).maxCoeff() : -kInfinity;
                     }
                   }
                   use(block, margins);
                 });
    return Vector::NullaryExpr(steps, [&](Index step) { return shrinkages[step].expected_loss; })
        .eval();
  };

  Eigen::Array2Xd right = Eigen::Array2Xd::Zero(2, steps);
  const std::vector<Indices> groups = groups_for_scales(rule, statistics, rows, removals);
  if (groups.empty()) {
    const std::vector<Indices> blocks = interleaved_blocks(n);
    std::vector<Eigen::Array2Xd> parts(blocks.size());
    expected_loss = score(rule.scale, blocks, [&](Index block, const Matrix& margins) {
      parts[block] = count_right(margins, weights_of(blocks[block]));
    });
    for (const auto& part : parts) right += part;
  } else {
    Matrix margins(n, steps), losses(steps, groups.size());
    parallel_for(groups.size(), threads_for_fits(rows.x, groups.size()), [&](Index g) {
      losses.col(g) =
          score(scale_without(groups[g], statistics, rows, options), {groups[g]},
                [&](Index, const Matrix& own) { margins(groups[g], Eigen::all) = own; });
    });
    right = count_right(margins, Vector::NullaryExpr(n, [&](Index i) { return rows.weight(i); }));
    expected_loss = losses.rowwise().mean();
  }
  accuracy = right.row(0) / statistics.moments.counts.sum();
  smooth = right.row(1) / statistics.moments.counts.sum();
}

double PathScores::temperature(Index step) const {
  const Eigen::ArrayXXf& likelihoods = likelihoods_.at(step);
  const auto loss_at = [&](double log_temperature) {
    // Rows that are all right would otherwise make the model infinitely sure.
    double loss = (log_temperature < 0 ? 2 : 0.125) * log_temperature * log_temperature;
    Eigen::ArrayXd space(likelihoods.rows());
    auto logs = Eigen::ArrayXd::Map(space.data(), space.size());
    for (Index i = 0; i < likelihoods.cols(); ++i) {
      // A row that is alone in its class, or whose class has no prior, can never be right.
      if (!std::isfinite(likelihoods(codes_[i], i))) continue;
      logs = std::exp(-log_temperature) * likelihoods.col(i).cast<double>() + log_priors_;
      logs = logs.isNaN().select(-kInfinity, logs);
      const double top = logs.maxCoeff();
      loss +=
          weights_[i] * (top + std::log((logs - top).max(-700.0).exp().sum()) - logs[codes_[i]]);
    }
    return loss;
  };
  // Golden-section search, to within a percent.
  constexpr double kShorter = 0.3819660112501051;
  double near = -3, far = 20, best = near + kShorter * (far - near), least = loss_at(best);
  while (std::abs(far - near) > 0.01) {
    const double trial = best + kShorter * (far - best), loss = loss_at(trial);
    if (loss < least) {
      near = std::exchange(best, trial);
      least = loss;
    } else {
      far = std::exchange(near, trial);
    }
  }
  return std::exp(best);
}

}  // namespace pylda
