#include "scatter/byte_gram.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "linalg/products.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Axes move by about this share of themselves, and posteriors by less.
constexpr double kRounding = 2.5e-6;
// Products of two bytes, with this much weight in all, sum exactly in float64.
constexpr double kMostWeight = 0x1p37;
// With fewer rows, sorting and packing the columns takes longer than multiplying them.
constexpr Index kLeastRows = 96;
// The columns that are transposed at a time.
constexpr Index kMostCols = 1 << 15;

Index chunk_width(Index cols) { return divide_up(cols, divide_up(cols, kMostCols)); }

double least_positive(const Eigen::ArrayXd& values) {
  return (values > 0).select(values, kInfinity).minCoeff();
}

/// With the number of digits that costs least. Nothing if doubles cost about as little.
std::optional<WholeWeights> in_digits(double unit, const Vector& multiples) {
  const Multiplier& bytes = kernels().bytes;
  // Measured: scaling the product of a run takes as long as multiplying this many more columns.
  const double run_cost = bytes.uses_blas ? 256 : 6.0 * bytes.rows_per_lane;
  const double largest = multiples.maxCoeff(), cols = chunk_width(multiples.size());
  double least_cost = 0.85;  // Of that of doubles, which need no transposed copy.
  std::optional<WholeWeights> best;
  for (Index digits = 1; digits <= 5; ++digits) {
    const double base = std::floor(std::pow(largest + 0.5, 1.0 / digits)) + 1;
    const double cost = digits * (1 + run_cost * base / cols) * relative_cost(bytes);
    if (cost < least_cost) least_cost = cost, best = {unit, multiples, digits, Index(base)};
  }
  return best;
}

/// Each column once for each of its digits but zeros, in runs of equal digits and places. Column
/// multiples.size() fills the last lane of a run.
struct Terms {
  Terms(const Eigen::Ref<const Vector>& multiples, const WholeWeights& weights, Index per_lane) {
    const Index base = weights.base;
    const auto for_digits = [&](const auto& use) {
      for (Index j = 0; j < multiples.size(); ++j) {
        for (Index rest = Index(multiples[j]), place = 0; rest > 0; rest /= base, ++place) {
          if (rest % base != 0) use(j, place * base + rest % base);
        }
      }
    };
    Indices sizes(weights.digits * base), next = sizes;
    for_digits([&](Index, Index run) { ++sizes[run]; });
    Index end = 0;
    for (Index run = 0; run < Index(next.size()); ++run) {
      if (sizes[run] == 0) continue;
      next[run] = end;
      end += round_up(sizes[run], per_lane);
      runs.push_back({end, run % base * std::round(std::pow(base, run / base))});
    }
    columns.assign(end, multiples.size());
    factors.assign(end, 0);
    for_digits([&](Index j, Index run) { columns[next[run]++] = j; });
    for (Index term = 0, run = 0; term < end; ++term) {
      run += term == runs[run].end;
      if (columns[term] < multiples.size()) factors[term] = runs[run].factor;
    }
  }

  Runs runs;
  Indices columns;
  std::vector<double> factors;
};

/// Writes Xᵀ as plain rows.
void transpose_bytes(const Rows& x, std::uint8_t* out, Index stride) {
  constexpr Index kSide = 256;  // A square of this side stays in L2.
  parallel_for(divide_up(x.cols, kSide), threads_for(16.0 * x.rows * x.cols), [&](Index task) {
    const Index col = task * kSide, cols = smaller(kSide, x.cols - col);
    BlockReader reader(x);
    for (Index row = 0; row < x.rows; row += kSide) {
      const Strided square = reader.read_lines(row, smaller(kSide, x.rows - row), col, cols);
      kernels().floats.copy_bytes(
          {transposed(square), nullptr, nullptr, {out + col * stride + row, 1, stride}, false});
    }
  });
}

}  // namespace

std::optional<WholeWeights> whole_weights(const Rows& x, const Vector& scale) {
  if (x.dtype != Dtype::u1 || x.rows < kLeastRows || x.rows >= x.cols) return std::nullopt;
  const Eigen::ArrayXd squares = scale.array().square();
  const double total = squares.sum();
  for (double unit = least_positive(squares); total > 0 && total / unit < kMostWeight; unit /= 2) {
    const auto is_whole = [&](double square) {
      return std::abs(square - unit * std::rint(square / unit)) <= 16 * kEpsilon * square;
    };
    if (std::all_of(squares.begin(), squares.end(), is_whole)) {
      return in_digits(unit, (squares / unit).rint());
    }
  }
  return std::nullopt;
}

Vector rounded_to_whole_weights(const Rows& x, const Vector& scale) {
  if (x.dtype != Dtype::u1) return scale;
  const Eigen::ArrayXd squares = scale.array().square();
  const Eigen::ArrayXd inverses = (squares > 0).select(squares.inverse(), 0);
  const double typical = std::sqrt((squares > 0).count() / inverses.square().sum());
  // Rounding to a unit errs by that over √12, in root mean square.
  const double widest = std::sqrt(12) * kRounding * typical;
  // The least weight stays a power of two times the unit, by which whole_weights finds that again.
  const double least = least_positive(squares);
  const double unit = least / std::exp2(std::max(0.0, std::ceil(std::log2(least / widest))));
  const Vector rounded = (unit * (squares / unit).rint()).sqrt();
  return whole_weights(x, rounded) ? rounded : scale;
}

Matrix byte_gram(const Rows& x, const WholeWeights& weights) {
  const Multiplier& bytes = kernels().bytes;
  const Index n = x.rows, width = chunk_width(x.cols);
  require_doubles((width + 1.0) * n / sizeof(double) + 1.0 * n * n, "the Gram matrix");
  auto columns =
      allocate<Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic>>(n, width + 1);
  Matrix products = allocate_zeros<Matrix>(n, n);
  Vector sums = Vector::Zero(n);
  for (Index first = 0; first < x.cols; first += width) {
    const Index cols = smaller(width, x.cols - first);
    const Terms terms(weights.multiples.segment(first, cols), weights, bytes.rows_per_lane);
    if (terms.runs.empty()) continue;
    transpose_bytes(x.part(0, n, first, cols), columns.data(), n);
    columns.col(cols).setConstant(std::uint8_t(bytes.left_bias));
    const Rows all{{reinterpret_cast<const char*>(columns.data()), Dtype::u1, cols + 1, n, n, 1}};
    const Rows sorted = all.subset(terms.columns);
    const ProductPlan plan = plan_gram(bytes, sorted.rows, n, n);
    std::vector<Vector> shares(plan.shares, Vector::Zero(n));
    const Operand operand{n, [&](const Part& part) {
                            BlockReader reader(sorted);
                            bytes.pack(
                                reader.read(part.first_row, part.rows, part.first_col, part.cols),
                                {nullptr, &terms.factors[part.first_row], nullptr,
                                 &shares[part.share][part.first_col], 0},
                                part.panel);
                          }};
    add_gram(bytes, terms.runs, operand, plan, products);
    for (const Vector& share : shares) sums += share;
  }
  remove_byte_bias(products, sums, weights.multiples.sum());
  return products;
}

void remove_byte_bias(Matrix& products, const Vector& sums, double weight) {
  const Multiplier& bytes = kernels().bytes;
  parallel_for(sums.size(), threads_for(4.0 * products.size()), [&](Index i) {
    products.col(i).head(i + 1).array() += bytes.left_bias * sums.head(i + 1).array() +
                                           bytes.right_bias * (sums[i] - bytes.left_bias * weight);
  });
}

}  // namespace pylda
