#include "covariance/few_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/banded.hpp"
#include "linalg/factorisations.hpp"
#include "linalg/products.hpp"
#include "platform/host.hpp"
#include "scatter/byte_gram.hpp"

namespace pylda {
namespace {

// The ridges that are tried, in half-decades, in units of the mean variance.
constexpr Index kRidges = 19;
constexpr double kLeastRidge = 1e-7;
// Past these a given ridge changes no estimate, and would only lose digits.
constexpr double kLeastEstimated = 1e-9, kMostEstimated = 1e4;
// Among ridges whose losses are this close, the largest is the safest.
constexpr double kLossTolerance = 0.0005;
// The neighbours that a class is compared with, and the most classes that are so compared.
constexpr Index kRivals = 8, kMostProbes = 48;
// Tails are heavier than a Gaussian's, so the typical log odds stay below half of this.
constexpr double kSurestGap = 14;

Indices ascending(const Vector& values, Index count) {
  Indices order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return std::pair(values[a], a) < std::pair(values[b], b);
  });
  order.resize(count);
  return order;
}

/// Pairs of neighbouring classes, numbered among the classes that take part in any.
struct Pairs {
  Indices classes;
  std::vector<std::pair<Index, Index>> members;
  /// For each probed class, its pairs.
  std::vector<Indices> of_probe;
};

/// Of very many classes it probes a sample, evenly from the most crowded to the most remote.
Pairs neighbouring_pairs(const RowMatrix& means, const Indices& seen) {
  constexpr Index kBlock = 256;
  const Index c = seen.size(), rivals = smaller(kRivals, c - 1), probes = smaller(kMostProbes, c);
  RowMatrix centred = means(seen, Eigen::all);
  centred.rowwise() -= centred.colwise().mean().eval();
  const Vector lengths = centred.rowwise().squaredNorm();
  std::vector<Indices> nearest(c);
  Vector crowding(c);
  for (Index first = 0; first < c; first += kBlock) {
    const Index count = smaller(kBlock, c - first);
    const Matrix products = centred * centred.middleRows(first, count).transpose();
    for (Index k = first; k < first + count; ++k) {
      Vector distances = (lengths - 2 * products.col(k - first)).array() + lengths[k];
      distances[k] = kInfinity;
      nearest[k] = ascending(distances, rivals);
      crowding[k] = distances(nearest[k]).sum();
    }
  }
  Pairs pairs;
  const auto place_in = [](auto& list, auto value) {
    const Index place = std::find(list.begin(), list.end(), value) - list.begin();
    if (place == Index(list.size())) list.push_back(value);
    return place;
  };
  const Indices by_crowding = ascending(crowding, c);
  for (Index probe = 0; probe < probes; ++probe) {
    const Index k = by_crowding[(2 * probe + 1) * c / (2 * probes)];
    const Index own = place_in(pairs.classes, seen[k]);
    pairs.of_probe.emplace_back();
    for (const Index rival : nearest[k]) {
      const Index other = place_in(pairs.classes, seen[rival]);
      const std::pair pair(smaller(own, other), larger(own, other));
      pairs.of_probe.back().push_back(place_in(pairs.members, pair));
    }
  }
  return pairs;
}

/// S on its range, and class means (as columns) split into their parts inside and outside that.
/// Eigenvalues that are zero but for rounding would swamp the smallest ridges.
struct Range {
  Matrix covariance, inside, outside;
};

/// S is `unit` times the frame's Sw.
Range range_of(const Frame& frame, double unit, const Indices& classes, Index most_rank) {
  const Index order = frame.within_order();
  require_doubles((order <= most_rank ? 1.0 : 5.0) * order * order, "choosing the shrinkage");
  const Matrix means = frame.means(classes, Eigen::all).transpose();
  Range range{scaled_copy(unit, frame.within.topLeftCorner(order, order)), means.topRows(order),
              means.bottomRows(means.rows() - order)};
  if (order <= most_rank) return range;
  Matrix& factor = range.covariance;
  const Pivots pivots = pivoted_cholesky(factor, kEpsilon * factor.diagonal().maxCoeff());
  factor.triangularView<Eigen::StrictlyUpper>().setZero();
  Matrix tall = Matrix::Zero(means.rows(), smaller(pivots.rank, most_rank));
  tall(pivots.order, Eigen::all) = factor.leftCols(tall.cols());
  const Matrix basis = orthonormal_basis(tall), root = basis.transpose() * tall;
  const Matrix inside = basis.transpose() * means;
  return {root * root.transpose(), inside, means - basis * inside};
}

Eigen::ArrayXd shares_of(const Eigen::ArrayXd& values) { return values / values.sum(); }

struct Estimates {
  PerShift loss, temperature;
  /// τ: a class of n rows seems further from a new row by τ/n than it is.
  PerShift bias;
  /// Whether the estimates rest on many eigenvalues, as they do not when ν is near d.
  Eigen::Array<bool, PerShift::RowsAtCompileTime, 1> is_steady;
};

/// How much more a new row varies in the scores than a training row does. `weights` says how much
/// a degree of freedom of each class counts in S, which is 1 unless some class is oversampled.
struct Inflation {
  Inflation(const Eigen::ArrayXd& freedoms, const Eigen::ArrayXd& weights, const PerShift& unfitted)
      : delta((freedoms.sum() / unfitted - 1) / weights.maxCoeff()) {
    // δ solves Σ νₖ / (1 + wₖ δ) = unfitted. The reciprocal is concave, so Newton's steps only
    // rise.
    for (int step = 0; step < 30; ++step) {
      PerShift sum = PerShift::Zero(), slope = sum;
      for (Index k = 0; k < freedoms.size(); ++k) {
        const PerShift left = (1 + weights[k] * delta).inverse();
        sum += freedoms[k] * left;
        slope += freedoms[k] * weights[k] * left.square();
      }
      of_variance = freedoms.sum() / slope;
      const PerShift excess = sum / unfitted - 1;
      delta += excess * sum / slope;
      if (excess.maxCoeff() < 1e-13) break;
    }
  }

  /// δ = τ / ν, and (1 + δ)² where the weights are equal.
  PerShift delta, of_variance;
};

/// Predicts held-out separation under any ridges, in units where the mean variance is 1.
class Separation {
 public:
  Separation(const Frame& frame, const Vector& sizes, const Vector& shares, double features)
      : freedom_(sizes.sum() - (sizes.array() > 0).count()),
        features_(features),
        freedoms_(freedom_ * shares_of((sizes.array() - 1).max(0.0))),
        weights_(sizes.sum() * shares.array() / sizes.array().max(1e-300)),
        pairs_(neighbouring_pairs(frame.means, positive_entries(sizes))),
        sizes_(sizes(pairs_.classes)),
        range_(range_of(frame, features / frame.within.trace(), pairs_.classes,
                        std::lround(freedom_))) {
    band_ = reduce_to_band(std::move(range_.covariance), range_.inside);
  }

  /// `mean_variance` is that of the frame, in which the class means are measured.
  Estimates estimate(const PerShift& ridges, double mean_variance) const {
    const ShiftedInverse inverse(band_, ridges);
    const double rank = band_.cols(), zeros = freedom_ - rank;
    const PerShift unfitted = zeros + ridges * inverse.trace;
    const Inflation inflation(freedoms_, weights_, unfitted);
    const PerShift fitted = rank - ridges * inverse.trace;
    // Scales that come from these same rows flatter their spread, as far as the ridge decides Σ.
    const PerShift flattery = 2 / (freedom_ + 2) * (1 - fitted / features_).square();
    const PerShift bias = freedom_ * inflation.delta * (1 + flattery);
    // The fewer eigenvalues an estimate rests on, the likelier that it is the best by luck.
    const PerShift support =
        unfitted.square() / (zeros + ridges.square() * inverse.trace_of_square);
    const PerShift trust = 1 - (support.inverse() - 1 / freedom_).max(0.0).sqrt() / 2;

    const Index count = pairs_.members.size();
    std::vector<PerShift> z(count), temperatures(count), seen_bias(count);
    const auto between = [&](const Matrix& means, Index p) {
      return means.col(pairs_.members[p].first) - means.col(pairs_.members[p].second);
    };
    const auto forms = inverse.quadratic_forms(
        count, [&](Index p) -> Vector { return between(range_.inside, p); });
    for (Index p = 0; p < count; ++p) {
      const auto [j, k] = pairs_.members[p];
      const double noise = 1 / sizes_[j] + 1 / sizes_[k];
      const double outside = between(range_.outside, p).squaredNorm();
      const auto& [first, second] = forms[p];
      const PerShift distance = (first + outside / ridges) / mean_variance;
      const PerShift gap = distance - bias * noise;
      // Means that lie far closer than chance would put them must not make the model sure.
      const PerShift variance =
          inflation.of_variance *
          ((first - ridges * second) / mean_variance)
              .max(noise * fitted.square() / std::min(freedom_, features_) / 16);
      const PerShift credible = gap.max((variance * noise).sqrt());
      z[p] = gap / (2 * variance.sqrt());
      temperatures[p] = variance / credible + credible / kSurestGap;
      seen_bias[p] = distance / noise;
    }

    Estimates out{PerShift::Zero(), {}, PerShift::Zero(), {}};
    for (const PerShift& seen : seen_bias) out.bias = out.bias.max(bias.min(4 * seen));
    out.is_steady = support >= freedom_ / 10;
    const Index probes = pairs_.of_probe.size();
    Matrix worst(probes, ridges.size());
    for (Index probe = 0; probe < probes; ++probe) {
      const Indices& own = pairs_.of_probe[probe];
      PerShift least = z[own[0]], temperature = temperatures[own[0]];
      for (const Index p : own) {
        out.loss += (1 + (trust * z[p].max(0.0)).square()).inverse() / double(probes * own.size());
        temperature = (z[p] < least).select(temperatures[p], temperature);
        least = least.min(z[p]);
      }
      worst.row(probe) = temperature;
    }
    for (Index g = 0; g < ridges.size(); ++g) {
      std::sort(worst.col(g).begin(), worst.col(g).end());
      out.temperature[g] = (worst((probes - 1) / 2, g) + worst(probes / 2, g)) / 2;
    }
    return out;
  }

 private:
  double freedom_, features_;
  Eigen::ArrayXd freedoms_, weights_;
  Pairs pairs_;
  Vector sizes_;
  Range range_;
  Matrix band_;
};

Index best_ridge(const Estimates& estimates) {
  const auto losses = estimates.is_steady.select(estimates.loss, kInfinity).head(kRidges).eval();
  Index best = kRidges - 1;
  while (best > 0 && losses[best] > losses.minCoeff() + kLossTolerance) --best;
  return best;
}

/// 1/√t for each feature. Kurtosis stops features that are rarely active from being blown up.
Vector feature_scales(const Statistics& statistics, const Spread& spread, double n,
                      double freedom) {
  const Eigen::ArrayXd kurtosis = (spread.within.array() > 0).select(kurtosis_of(statistics), 0);
  const Eigen::ArrayXd within = spread.within * n / freedom, total = spread.total * n / (n - 1);
  const Eigen::ArrayXd squares =
      (freedom * within + kTotalVarianceFreedom * total) / (freedom + kTotalVarianceFreedom);
  const Vector scale = inverse_roots(squares / statistics.rows).array() / (kurtosis / 3).max(1.0);
  // The other rules must not round: their log odds run to thousands, and would magnify it.
  const LabelledRows* rows = statistics.wide_rows;
  return rows ? rounded_to_whole_weights(rows->x, scale) : scale;
}

}  // namespace

ShrinkageRule by_separation(const Statistics& statistics, const Spread& spread, Vector sizes) {
  const double n = sizes.sum(), freedom = n - statistics.seen_classes();
  const double per_scatter = n / freedom / statistics.rows, features = spread.varying();
  const Vector shares = shares_of(statistics.moments.counts);
  const auto shrink = [=](const Frame& frame, const Vector& amounts) {
    const double mean_variance = per_scatter * frame.within.trace() / features;
    const Separation separation(frame, sizes, shares, features);
    std::vector<Shrinkage> out;
    const auto add = [&](double amount, const PerShift& ridges, const Estimates& at, Index g) {
      const double size = at.temperature[g] * (1 + ridges[g]);
      const Vector offsets = at.bias[g] / (2 * at.temperature[g] * sizes.array().max(1e-300));
      out.push_back({amount, size * (1 - amount) * per_scatter, size * amount * mean_variance,
                     (sizes.array() > 0).select(offsets, 0), at.is_steady[g] ? at.loss[g] : 1});
    };
    PerShift ridges;
    if (amounts.size() == 0) {
      for (Index g = 0; g < ridges.size(); ++g) ridges[g] = kLeastRidge * std::pow(10, g / 2.0);
      const Estimates estimates = separation.estimate(ridges, mean_variance);
      const Index g = best_ridge(estimates);
      add(ridges[g] / (1 + ridges[g]), ridges, estimates, g);
    }
    for (Index first = 0; first < amounts.size(); first += ridges.size()) {
      const auto some = amounts.segment(first, smaller(ridges.size(), amounts.size() - first));
      ridges.setOnes().head(some.size()) =
          (some.array() / (1 - some.array())).max(kLeastEstimated).min(kMostEstimated);
      const Estimates estimates = separation.estimate(ridges, mean_variance);
      for (Index g = 0; g < some.size(); ++g) add(some[g], ridges, estimates, g);
    }
    return out;
  };
  return {feature_scales(statistics, spread, n, freedom), 0, shrink, true};
}

}  // namespace pylda
