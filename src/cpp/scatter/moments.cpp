#include "scatter/moments.hpp"

#include <cmath>
#include <stdexcept>

#include "kernels/dispatch.hpp"
#include "kernels/panels.hpp"
#include "linalg/factorisations.hpp"
#include "linalg/products.hpp"
#include "platform/host.hpp"
#include "scatter/byte_gram.hpp"

namespace pylda {
namespace {

// Centres this much further from the rows than the means are cost four digits: start again.
constexpr double kWorstCancellation = 1e4;
// Below this many features the pass is bound by memory, and single precision gains nothing.
constexpr Index kSingleFromFeatures = 48;

/// Σ w (x − zₖ)(x − zₖ)ᵀ, in its upper triangle, and Σ w (x − zₖ) by class, for centres z.
struct RawSums {
  Matrix products;
  RowMatrix sums;
};

RawSums sum_about(const Multiplier& multiplier, const LabelledRows& rows,
                  const RowMatrix& centres) {
  const Index n = rows.x.rows, d = rows.x.cols;
  const ProductPlan plan = plan_gram(multiplier, n, d, rows.classes * d);
  const int shares = plan.shares;
  // A spare row keeps the threads' sums off each other's cache lines.
  std::vector<RowMatrix> sums(shares);
  for (RowMatrix& own : sums)
    own = allocate_zeros<RowMatrix>(rows.classes + (shares > 1 ? divide_up(16, d) : 0), d);
  const Operand residuals{
      d, [&](const Part& part) {
        BlockReader reader(rows.x);
        const Centring centring{
            rows.codes + part.first_row, rows.weights ? rows.weights + part.first_row : nullptr,
            centres.data() + part.first_col, sums[part.share].data() + part.first_col, d};
        multiplier.pack(reader.read(part.first_row, part.rows, part.first_col, part.cols), centring,
                        part.panel);
      }};
  Matrix products = allocate_zeros<Matrix>(d, d);
  add_gram(multiplier, {{n, 1}}, residuals, plan, products);
  for (int share = 1; share < shares; ++share) sums[0] += sums[share];
  sums[0].conservativeResize(rows.classes, d);
  return {std::move(products), std::move(sums[0])};
}

/// Turns sums about the centres into means, measured from `origin`.
void move_to_means(Eigen::Ref<RowMatrix, 0, Eigen::OuterStride<>> sums, const Vector& counts,
                   const RowMatrix& centres, const Eigen::Ref<const Vector>& origin) {
  for (Index k = 0; k < counts.size(); ++k) {
    if (counts[k] > 0)
      sums.row(k) = (centres.row(k) - origin.transpose()) + sums.row(k) / counts[k];
  }
}

/// Sw = raw products − Σ sₖ sₖᵀ / nₖ, which is safe only because the centres lie near the means.
Moments finish(RawSums raw, const Vector& counts, const RowMatrix& centres, Vector origin) {
  add_gram(inverse_roots(counts).asDiagonal() * raw.sums, -1, raw.products);
  mirror_upper(raw.products);
  move_to_means(raw.sums, counts, centres, origin);
  Vector squares = raw.products.diagonal();
  return {counts, std::move(origin), std::move(raw.sums), std::move(squares),
          std::move(raw.products)};
}

/// XᵀX of 8-bit rows is exact, and so is moving it to whole-number centres q: with s the class
/// sums and t = s − n q, it loses Σ (q sᵀ + t qᵀ).
Moments accumulate_bytes(const LabelledRows& rows, const Vector& counts) {
  const Multiplier &bytes = kernels().bytes, &doubles = kernels().floats.doubles;
  const Index c = rows.classes, d = rows.x.cols;
  RowMatrix centres(c, d);
  RawSums raw = sum_about(bytes, rows, centres);
  remove_byte_bias(raw.products, raw.sums.colwise().sum(), rows.x.rows);
  centres = (raw.sums.array().colwise() / counts.array().max(1.0)).round();
  RowMatrix left(2 * c, d), right(2 * c, d);
  right << raw.sums, centres;
  raw.sums -= counts.asDiagonal() * centres;
  left << centres, raw.sums;
  add_product(doubles, 2 * c, operand_of(doubles, left), operand_of(doubles, right), true, -1,
              raw.products);
  return finish(std::move(raw), counts, centres, Vector::Zero(d));
}

/// Whether rounding in single-precision panels moves a posterior by less than 1e-5. Rounding
/// averages out over the rows, and is magnified by the weakest direction of Sw.
bool single_was_accurate(const Moments& moments, double cancellation, Index rows) {
  const Indices varying = positive_entries(moments.squares);
  const Vector squares = moments.squares(varying);
  Matrix factor = moments.within(varying, varying);
  const double smallest_safe = 1e-25 * rows;  // Products near 1e-38 underflow.
  if (varying.empty() || squares.minCoeff() < smallest_safe || !cholesky(factor)) return false;
  // Fitted, with a margin, to measured errors. Correlated features round in step with each other.
  const Vector unit = inverse_roots(squares);
  const double correlation =
      (unit.asDiagonal() * moments.within(varying, varying) * unit.asDiagonal()).norm() /
      varying.size();
  const double averaging = 0.5 + std::sqrt(256.0 * varying.size() / rows);
  const double error = 1e-7 * cancellation * (1 + 16 * correlation) * averaging;
  return error < 1e-5 * smallest_scaled_eigenvalue(factor, squares);
}

void require_finite_sums(const Vector& squares, const Rows& x) {
  if ((squares.array() < kLargestValue * kLargestValue).all()) return;
  require_finite(x, 0, x.rows);
  if (!squares.allFinite()) throw std::invalid_argument("The weighted sums overflow float64.");
}

}  // namespace

Anchors::Anchors(const LabelledRows& labelled)
    : rows(labelled.classes, -1), counts(Vector::Zero(labelled.classes)) {
  if (!labelled.weights) {
    Indices sizes(labelled.classes);
    for (Index i = 0; i < labelled.x.rows; ++i) {
      if (sizes[labelled.codes[i]]++ == 0) rows[labelled.codes[i]] = i;
    }
    std::copy(sizes.begin(), sizes.end(), counts.begin());
    return;
  }
  for (Index i = 0; i < labelled.x.rows; ++i) {
    Index& anchor = rows[labelled.codes[i]];
    if (labelled.weights[i] > (anchor < 0 ? 0 : labelled.weights[anchor])) anchor = i;
    counts[labelled.codes[i]] += labelled.weights[i];
  }
}

RowMatrix Anchors::read(const Rows& x, Index first_col, Index cols) const {
  RowMatrix out = allocate_zeros<RowMatrix>(counts.size(), cols);
  for (Index k = 0; k < counts.size(); ++k) {
    if (rows[k] >= 0) read_doubles(x, rows[k], first_col, out.middleRows(k, 1));
  }
  return out;
}

Moments accumulate(const LabelledRows& rows, bool allow_single) {
  const Index n = rows.x.rows, d = rows.x.cols;
  require_doubles(1.0 * d * d + 4.0 * rows.classes * d, "the scatter matrix");
  const Anchors anchors(rows);
  // With few rows per class, moving the centres costs more than the integer kernel saves.
  if (rows.x.dtype == Dtype::u1 && !rows.weights && n > 4 * rows.classes) {
    return accumulate_bytes(rows, anchors.counts);
  }
  RowMatrix centres = anchors.read(rows.x, 0, d);
  Index largest;
  anchors.counts.maxCoeff(&largest);
  const Vector origin = centres.row(largest);
  const FloatKernels& floats = kernels().floats;
  if (allow_single && is_single(rows.x.dtype) && d >= kSingleFromFeatures && n > 8 * d) {
    RawSums raw = sum_about(floats.singles, rows, centres);
    const Vector raw_squares = raw.products.diagonal();
    Moments moments = finish(std::move(raw), anchors.counts, centres, origin);
    const Eigen::ArrayXd ratios = (raw_squares.array() == 0 && moments.squares.array() == 0)
                                      .select(1, raw_squares.array() / moments.squares.array());
    if ((ratios > 0.5 && ratios < 100).all() && single_was_accurate(moments, ratios.mean(), n)) {
      return moments;
    }
  }
  for (bool retried = false;; retried = true) {
    RawSums raw = sum_about(floats.doubles, rows, centres);
    const Vector raw_squares = raw.products.diagonal();
    require_finite_sums(raw_squares, rows.x);
    Moments moments = finish(std::move(raw), anchors.counts, centres, origin);
    if (retried || (raw_squares.array() <= kWorstCancellation * moments.squares.array()).all()) {
      return moments;
    }
    centres = moments.means.rowwise() + origin.transpose();
  }
}

Moments accumulate_columns(const LabelledRows& rows) {
  constexpr Index kCols = 512, kRows = 4;  // 16 kB of residuals, squared while in L1.
  const Index n = rows.x.rows, d = rows.x.cols;
  require_doubles((rows.classes + 2.0) * d, "the class means");
  const Anchors anchors(rows);
  Index largest;
  anchors.counts.maxCoeff(&largest);
  Moments out{anchors.counts, Vector(d), allocate<RowMatrix>(rows.classes, d), Vector(d), {}};
  const Vector inverse_counts = inverse_roots(out.counts).cwiseAbs2();
  const Multiplier& doubles = kernels().floats.doubles;
  parallel_for(divide_up(d, kCols), threads_for(16.0 * n * d), [&](Index task) {
    const Index first = task * kCols, cols = smaller(kCols, d - first);
    const RowMatrix centres = anchors.read(rows.x, first, cols);
    RowMatrix sums = RowMatrix::Zero(rows.classes, cols);
    const Panels residuals(doubles, 1, kRows, cols, false);
    Vector padded_squares = Vector::Zero(padded(cols));
    BlockReader reader(rows.x);
    for (Index i = 0; i < n; i += kRows) {
      const Block block = reader.read(i, smaller(kRows, n - i), first, cols);
      doubles.pack(block,
                   {rows.codes + i, rows.weights ? rows.weights + i : nullptr, centres.data(),
                    sums.data(), cols},
                   residuals.at(0, 0));
      doubles.add_squares(residuals.at(0, 0), block.rows, cols, padded_squares.data());
    }
    auto squares = out.squares.segment(first, cols) = padded_squares.head(cols);
    for (Index k = 0; k < rows.classes; ++k) squares -= inverse_counts[k] * sums.row(k).cwiseAbs2();
    out.origin.segment(first, cols) = centres.row(largest);
    move_to_means(sums, out.counts, centres, out.origin.segment(first, cols));
    out.means.middleCols(first, cols) = sums;
  });
  require_finite_sums(out.squares, rows.x);
  return out;
}

Moments merge(const Moments& a, const Indices& a_places, const Moments& b, const Indices& b_places,
              Index classes) {
  const Index d = a.features();
  require_doubles(1.0 * d * d + 2.0 * classes * d, "the scatter matrix");
  Moments out{
      Vector::Zero(classes), a.origin, RowMatrix::Zero(classes, d), {}, a.within + b.within};
  out.counts(a_places) = a.counts;
  out.means(a_places, Eigen::all) = a.means;
  const Eigen::RowVectorXd shift = b.origin - a.origin;
  RowMatrix gaps(b.classes(), d);
  Index shared = 0;
  for (Index k = 0; k < b.classes(); ++k) {
    if (b.counts[k] == 0) continue;
    const double before = out.counts[b_places[k]], share = b.counts[k] / (before + b.counts[k]);
    auto mean = out.means.row(b_places[k]);
    if (before > 0)
      gaps.row(shared++) = std::sqrt(before * share) * (b.means.row(k) + shift - mean);
    mean += share * (b.means.row(k) + shift - mean);
    out.counts[b_places[k]] += b.counts[k];
  }
  if (shared > 0) {
    gaps.conservativeResize(shared, d);
    add_gram(gaps, 1, out.within);
    mirror_upper(out.within);
  }
  out.squares = out.within.diagonal();
  return out;
}

RowMatrix between_factor(const RowMatrix& means, const Vector& weights) {
  const Eigen::RowVectorXd centre = weights.transpose() * means / weights.sum();
  return weights.cwiseSqrt().asDiagonal() * (means.rowwise() - centre);
}

}  // namespace pylda
