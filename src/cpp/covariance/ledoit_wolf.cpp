#include "covariance/ledoit_wolf.hpp"

#include <algorithm>

#include "linalg/products.hpp"
#include "platform/host.hpp"
#include "scatter/statistics.hpp"

namespace pylda {
namespace {

/// α = min(1, (mean |z|⁴ − ‖R‖²) / (n ‖R − μI‖²)) for the standardised rows z of one class.
double shrink_class(const LabelledRows& rows, double weight_unit,
                    Eigen::Ref<Eigen::RowVectorXd> added) {
  const Index m = rows.x.rows, d = rows.x.cols;
  const bool wide = m < d;
  const Moments moments = wide ? accumulate_columns(rows) : accumulate(rows);
  const double total = moments.counts[0], n = total * weight_unit;
  const Vector variances = Spread({moments, nullptr, n}).within / n;
  const Vector scale = inverse_roots(variances);

  double fourth = 0, squares = 0;
  RowMatrix z;
  const Index step = wide ? m : larger(8, 16384 / d);
  for (Index first = 0; first < m; first += step) {
    z.resize(smaller(step, m - first), d);
    read_doubles(rows.x, first, 0, z);
    for (Index i = 0; i < z.rows(); ++i) {
      const double share = rows.weight(first + i) / total;
      z.row(i) = std::sqrt(share) * (z.row(i) - moments.origin.transpose() - moments.means.row(0))
                                        .cwiseProduct(scale.transpose());
      fourth += std::pow(z.row(i).squaredNorm(), 2) / share;
    }
  }
  // ZᵀZ and ZZᵀ have the same norm, so take the smaller.
  squares = wide ? gram(z.transpose()).squaredNorm()
                 : (scale.asDiagonal() * moments.within * scale.asDiagonal() / total).squaredNorm();
  const double mean_variance = (scale.array() > 0).count() / double(d);
  const double distance = squares - d * mean_variance * mean_variance;
  const double noise = fourth - squares > 1e-12 * fourth ? (fourth - squares) / n : 0;
  const double amount = d == 1 || noise == 0 ? 0 : noise >= distance ? 1 : noise / distance;
  // scikit-learn's scaler gives a constant feature the scale 1.
  added = amount * mean_variance * (variances.array() > 0).select(variances, 1).transpose();
  return amount;
}

}  // namespace

ClassShrinkage ledoit_wolf(const LabelledRows& rows, double weight_unit) {
  std::vector<Indices> members(rows.classes);
  for (Index i = 0; i < rows.x.rows; ++i) {
    if (rows.weight(i) > 0) members[rows.codes[i]].push_back(i);
  }
  ClassShrinkage out{Vector::Zero(rows.classes), RowMatrix::Zero(rows.classes, rows.x.cols)};
  // A thread per class needs a d × d matrix per thread.
  const int threads = rows.x.cols <= 1024 ? threads_for(64.0 * rows.x.rows * rows.x.cols) : 1;
  parallel_for(rows.classes, threads, [&](Index k) {
    if (members[k].empty()) return;
    const std::vector<Code> codes(members[k].size(), 0);
    std::vector<double> weights;
    for (const Index i : members[k]) weights.push_back(rows.weight(i));
    const LabelledRows own{rows.x.subset(members[k]), codes.data(),
                           rows.weights ? weights.data() : nullptr, 1};
    out.amounts[k] = shrink_class(own, weight_unit, out.added.row(k));
  });
  return out;
}

}  // namespace pylda
