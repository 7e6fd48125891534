#include "scatter/powers.hpp"

#include "kernels/dispatch.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

/// Some adjacent features: their class means less the overall one, and what standardises them.
struct Features {
  Features(const Moments& moments, Index first, Index cols)
      : centred(moments.means.middleCols(first, cols)) {
    const Vector shares = moments.counts / moments.counts.sum();
    centred.rowwise() -= (shares.transpose() * centred).eval();
    Vector variances = moments.squares.segment(first, cols) / moments.counts.sum();
    for (Index k = 0; k < shares.size(); ++k) variances += shares[k] * centred.row(k).cwiseAbs2();
    unit = inverse_roots(variances);
  }

  RowMatrix centred;
  Row unit;
};

/// Calls use(first, features, their powers) for each panel of features, on several threads.
template <class Use>
void for_panels(const LabelledRows& rows, const Moments& moments, const Use& use) {
  constexpr Index kCols = 512, kRows = 32;
  const Index n = rows.x.rows, d = rows.x.cols;
  parallel_for(divide_up(d, kCols), threads_for(24.0 * n * d), [&](Index task) {
    const Index first = task * kCols, cols = smaller(kCols, d - first);
    const Features features(moments, first, cols);
    Powers powers = zero_powers(rows.classes, cols);
    BlockReader reader(rows.x);
    for (Index i = 0; i < n; i += kRows) {
      kernels().floats.add_powers({reader.read(i, smaller(kRows, n - i), first, cols),
                                   rows.codes + i, rows.weights ? rows.weights + i : nullptr,
                                   &moments.origin[first], &moments.means(0, first),
                                   features.unit.data(), d, powers.second.data(),
                                   powers.third.data(), powers.fourth.data()});
    }
    use(first, features, powers);
  });
}

/// What a class's fourth powers gain when they are taken about a point `shift` before its mean.
template <class Shift, class Sums>
auto fourth_gain(const Shift& shift, double weight, const Sums& second, const Sums& third) {
  return shift * (4 * third + shift * (6 * second + weight * shift.square()));
}

Row least_kurtosis(const Powers& powers, const Features& features, const Vector& counts) {
  Row within = Row::Zero(features.unit.size()), overall = powers.fourth, shift;
  for (Index k = 0; k < counts.size(); ++k) {
    shift = features.centred.row(k).array() * features.unit;
    within += powers.second.row(k).array();
    overall +=
        fourth_gain(shift, counts[k], powers.second.row(k).array(), powers.third.row(k).array());
  }
  const Row inside = counts.sum() * powers.fourth.array() / within.square();
  return (within.square() > 0).select(inside.min(overall / counts.sum()), 0);
}

}  // namespace

Powers zero_powers(Index classes, Index features) {
  require_doubles(2.0 * classes * features, "the features' kurtosis");
  return {allocate_zeros<RowMatrix>(classes, features),
          allocate_zeros<RowMatrix>(classes, features), Eigen::RowVectorXd::Zero(features)};
}

Powers sum_powers(const LabelledRows& rows, const Moments& moments) {
  Powers all = zero_powers(rows.classes, rows.x.cols);
  for_panels(rows, moments, [&](Index first, const Features&, const Powers& panel) {
    const Index cols = panel.fourth.size();
    all.second.middleCols(first, cols) = panel.second;
    all.third.middleCols(first, cols) = panel.third;
    all.fourth.segment(first, cols) = panel.fourth;
  });
  return all;
}

void add_powers(const Powers& part, const Moments& part_moments, const Indices& places,
                const Moments& whole_moments, Powers& whole) {
  const Index d = whole_moments.features();
  const Row unit = Features(whole_moments, 0, d).unit, own_unit = Features(part_moments, 0, d).unit;
  const Row ratio = (own_unit > 0).select(unit / own_unit, 0);
  const Eigen::RowVectorXd origin = part_moments.origin - whole_moments.origin;
  whole.fourth.array() += ratio.square().square() * part.fourth.array();
  Row shift, second, third;
  for (Index k = 0; k < part_moments.classes(); ++k) {
    const double weight = part_moments.counts[k];
    if (weight == 0) continue;
    shift =
        (part_moments.means.row(k) + origin - whole_moments.means.row(places[k])).array() * unit;
    second = ratio.square() * part.second.row(k).array();
    third = ratio.cube() * part.third.row(k).array();
    whole.second.row(places[k]).array() += second + weight * shift.square();
    whole.third.row(places[k]).array() += third + shift * (3 * second + weight * shift.square());
    whole.fourth.array() += fourth_gain(shift, weight, second, third);
  }
}

Vector least_kurtosis(const Powers& powers, const Moments& moments) {
  return least_kurtosis(powers, Features(moments, 0, moments.features()), moments.counts);
}

Vector least_kurtosis(const LabelledRows& rows, const Moments& moments) {
  Vector all(rows.x.cols);
  for_panels(rows, moments, [&](Index first, const Features& features, const Powers& panel) {
    all.segment(first, features.unit.size()) = least_kurtosis(panel, features, moments.counts);
  });
  return all;
}

}  // namespace pylda
