#include "evaluation/shuffles.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <atomic>
#include <cmath>

#include "covariance/rules.hpp"
#include "evaluation/held_out.hpp"
#include "linalg/factorisations.hpp"
#include "platform/host.hpp"
#include "score/linear.hpp"

namespace pylda {
namespace {

// Unshrunk, a standardised variance of St must be rounding, or else well clear of any `tol`.
constexpr double kRounding = 1e-13, kClear = 1e-5;
// The columns of B that are found in one product, and the rows that it takes at a time.
constexpr Index kBatchCols = 192, kBlockRows = 512;
// The most scores that a thread holds: 16 MB.
constexpr Index kBatchScores = 1 << 21;

/// What one split needs of every labelling, whatever the problem.
struct Contrasts {
  Contrasts(const Study& study, const Split& split, const Labellings& labellings,
            const std::vector<Vector>& pooling_weights);

  /// c × (c − 1) for each labelling, side by side. Giving each training row that of its class makes
  /// R, whose columns are orthonormal and sum to 0. So B = Rᵀ X, and the centred class means are
  /// of_classes · B.
  Matrix of_classes;
  /// A column for each labelling.
  Matrix log_priors;
  Labellings train, test;
  const std::vector<Vector>& pooling_weights;
};

Contrasts::Contrasts(const Study& study, const Split& split, const Labellings& labellings,
                     const std::vector<Vector>& weights)
    : train(labellings(Eigen::all, split.train)),
      test(labellings(Eigen::all, split.test)),
      pooling_weights(weights) {
  const Index c = study.classes, q = c - 1, count = labellings.rows();
  require_doubles(1.0 * c * q * count, "the shuffled labels");
  of_classes.setZero(c, q * count);
  log_priors.resize(c, count);
  for (Index p = 0; p < count; ++p) {
    Vector counts = Vector::Zero(c);
    for (const Code k : train.row(p)) ++counts[k];
    log_priors.col(p) = study.priors_given(counts).array().log();
    // Helmert's: each class against all those before it.
    double before = counts[0];
    for (Index k = 1; k < c; before += counts[k++]) {
      auto contrast = of_classes.col(p * q + k - 1);
      if (before * counts[k] > 0) {
        contrast.head(k).setConstant(std::sqrt(counts[k] / before / (before + counts[k])));
        contrast[k] = -std::sqrt(before / counts[k] / (before + counts[k]));
      }
    }
  }
}

/// A training set's St, diagonalised.
struct Decomposition {
  Vector mean;
  /// The eigenvectors in the original features, and their eigenvalues.
  Matrix axes;
  Eigen::ArrayXd squares;
};

std::optional<Decomposition> decompose(const Study& study, const Rows& train, double amount) {
  const std::vector<Code> codes(train.rows, 0);
  const LabelledRows rows{train, codes.data(), nullptr, 1};
  const Index n = train.rows, d = train.cols;
  if (amount == 0 && n - study.classes < 2 * d) return std::nullopt;
  const Moments moments = n < d ? accumulate_columns(rows) : accumulate(rows);
  // The default solver is textbook LDA only if every labelling leaves it rows in plenty.
  if (study.options.rule == Rule::standard && !study.options.shrinkage &&
      Index(count_distinct(rows).rows.size()) - study.classes < kPlentifulFreedom * d) {
    return std::nullopt;
  }
  const Statistics statistics{moments, n < d ? &rows : nullptr, double(n)};
  const Spread spread(statistics);
  Decomposition out{moments.origin + moments.means.row(0).transpose(), Matrix(d, 0), {}};
  if (spread.varying() == 0) return out;
  const Vector scale =
      amount > 0
          ? Vector((spread.total.array() > 0).cast<double>() / std::sqrt(spread.total.mean()))
          : inverse_roots(spread.total);
  const Frame frame(statistics, scale);
  const EigenPairs pairs = symmetric_eigh(frame.within, frame.within.rows());
  const Index rank = (pairs.values.array() > kRounding * pairs.values[0]).count();
  const double least = pairs.values[rank - 1], tol = study.options.tol;
  if (amount == 0 && least < std::max(kClear, 1e3 * tol * tol)) return std::nullopt;
  // Which of a dependent set of features gets the weight depends on the labels.
  if (amount == 0 && rank < pairs.values.size()) return std::nullopt;
  out.axes = frame.lift(pairs.vectors.leftCols(rank));
  out.squares = pairs.values.head(rank);
  return out;
}

/// Scores every labelling of one training set. kWidth is c − 1, if that is known when compiling.
template <int kWidth>
class Shuffles {
  using Square = Eigen::Matrix<double, kWidth, kWidth>;
  using Columns = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, kWidth>>;

 public:
  Shuffles(const Study& study, const Split& split, const Contrasts& contrasts,
           const Decomposition& total, double amount)
      : study_(study), split_(split), contrasts_(contrasts), total_(total), amount_(amount) {}

  /// Adds to the problem's columns of `sums`. False if some Sw is too near singular.
  bool add_scores(Index problem, RowMatrix& sums) {
    const Index q = width(), tests = study_.tests_per_model();
    const RowMatrix train = rotated(problem, split_.train);
    weights_.setZero(train.cols(), contrasts_.test.rows() * q);
    offsets_ = contrasts_.log_priors;
    std::atomic<bool> holds{true};
    for_batches(train, [&](Index first, Index batch) {
      add_between(train, first, batch);
      for (Index p = first; p < first + batch; ++p) {
        if (!solve(p)) holds = false;
      }
    });
    for (Index place = 0; place < tests && holds; ++place) {
      const RowMatrix test = rotated(study_.generalize ? place : problem, split_.test);
      for_batches(test, [&](Index first, Index batch) {
        Measure measure(study_.metric, study_.classes);
        Matrix along = test * weights_.middleCols(first * q, batch * q);
        Matrix scores(test.rows(), study_.classes);
        for (Index p = first; p < first + batch; ++p) {
          const Columns own(along.data() + (p - first) * q * along.rows(), along.rows(), q);
          scores.rowwise() = offsets_.col(p).transpose();
          scores.noalias() += own * of_classes(p).transpose();
          sums(p, problem * tests + place) +=
              measure.of_scores(scores, &contrasts_.test(p, 0), contrasts_.pooling_weights[p]).term;
        }
      });
    }
    return holds;
  }

 private:
  Index width() const { return kWidth > 0 ? kWidth : study_.classes - 1; }
  auto of_classes(Index p) const {
    return contrasts_.of_classes.template middleCols<kWidth>(p * width(), width());
  }
  RowMatrix rotated(Index problem, const Indices& rows) const {
    return project(study_.problems[problem].subset(rows), total_.mean, total_.axes);
  }

  /// Calls use(first, count) for batches of labellings, on the threads that `rows` deserve.
  template <class Use>
  void for_batches(const RowMatrix& rows, const Use& use) const {
    const Index count = contrasts_.test.rows(), q = width();
    const int threads = threads_for((rows.cols() + 32.0) * rows.rows() * q * count);
    const Index cols = std::clamp<Index>(kBatchScores / split_.test.size(), 1, kBatchCols);
    const Index batches = smaller(count, round_up(divide_up(count, divide_up(cols, q)), threads));
    parallel_for(batches, threads, [&](Index batch) {
      const Index first = count * batch / batches;
      use(first, count * (batch + 1) / batches - first);
    });
  }

  /// Adds Bᵀ to the weights of some labellings. R is never held whole.
  void add_between(const RowMatrix& train, Index first, Index batch) {
    const Index q = width();
    Matrix of_rows(smaller(kBlockRows, train.rows()), batch * q);
    for (Index row = 0; row < train.rows(); row += kBlockRows) {
      const Index rows = smaller(kBlockRows, train.rows() - row);
      for (Index j = 0; j < batch * q; ++j) {
        const double* contrast = &contrasts_.of_classes(0, first * q + j);
        const Code* codes = &contrasts_.train(first + j / q, row);
        for (Index i = 0; i < rows; ++i) of_rows(i, j) = contrast[codes[i]];
      }
      weights_.middleCols(first * q, batch * q).noalias() +=
          train.middleRows(row, rows).transpose() * of_rows.topRows(rows);
    }
  }

  /// Turns Bᵀ into Σ⁻¹Bᵀ in place, and takes half of mₖᵀΣ⁻¹mₖ from each class's offset.
  bool solve(Index p) {
    const Index q = width(), rank = weights_.rows();
    if (rank == 0) return true;
    const auto seen = (contrasts_.log_priors.col(p).array() > -kInfinity).count();
    const double divisor = split_.train.size() - (study_.options.unbiased ? seen : 0);
    const double keep = (1 - amount_) / divisor;
    Columns b(&weights_(0, p * q), rank, q);
    const double within = trace_ - b.squaredNorm();
    if (!(within > kClear * trace_)) return false;
    const double ridge = amount_ * within / divisor / total_.mean.size();
    const Eigen::Matrix<double, Eigen::Dynamic, kWidth> scaled =
        b.array().colwise() * (keep * total_.squares + ridge).inverse().eval();
    const Square products = b.transpose().lazyProduct(scaled);
    const Square gain = (Square::Identity(q, q) - keep * products).inverse();
    if (!(gain.trace() > 0 && gain.trace() < q / kClear)) return false;
    b = scaled.lazyProduct(gain);
    const Square metric = products * gain;
    for (Index k = 0; k < study_.classes; ++k) {
      offsets_(k, p) -= of_classes(p).row(k).dot(of_classes(p).row(k) * metric) / 2;
    }
    return true;
  }

  const Study& study_;
  const Split& split_;
  const Contrasts& contrasts_;
  const Decomposition& total_;
  const double amount_, trace_ = total_.squares.sum();
  Matrix weights_, offsets_;
};

/// By a rough count of multiply-adds. They are on long data in many classes, or for few shuffles.
bool refits_are_quicker(const Study& study, double count) {
  // A value costs this many to gather, and a fit this many however small.
  constexpr double kGathering = 40, kLeastFit = 2e6;
  const double n = study.problems[0].rows, d = study.problems[0].cols, splits = study.splits.size();
  double trained = 0;
  for (const Split& split : study.splits) {
    trained += split.train.empty() ? n - split.test.size() : split.train.size();
  }
  const double r = std::min(trained / splits, d), row = d * (r / 2 + kGathering);
  const double refit =
      (study.merging_pays() ? n : trained) * row + splits * (2 * r * r * r + kLeastFit);
  const double decomposing = 3 * trained * row + 10 * splits * r * r * r;
  return count * refit < decomposing + count * trained * r * (study.classes - 1);
}

}  // namespace

std::optional<RowMatrix> score_shuffles(const Study& study, const Labellings& labellings,
                                        const Progress& progress) {
  const CovarianceOptions& options = study.options;
  const double amount = options.shrinkage.value_or(0);
  if (options.rule != Rule::identity && (options.rule != Rule::standard || amount > 0))
    return std::nullopt;
  if (study.suits_closed_form() || refits_are_quicker(study, labellings.rows()))
    return std::nullopt;
  // A zero prior would be taken for an absent class.
  if (options.unbiased && study.priors.size() > 0 && study.priors.minCoeff() == 0)
    return std::nullopt;
  const Index problems = study.problems.size(), splits = study.splits.size();
  RowMatrix sums = RowMatrix::Zero(labellings.rows(), problems * study.tests_per_model());
  const std::vector<Vector> pooling_weights = study.list_pooling_weights(labellings);
  std::atomic<bool> holds{true};
  for (Index number = 0; number < splits && holds; ++number) {
    const Split split = study.listed(number);
    const Contrasts contrasts(study, split, labellings, pooling_weights);
    const Progress own = [&](double share) { progress((number + share) / splits); };
    const int threads = threads_for_fits(study.problems[0], problems);
    for_each_task(problems, threads, progress ? own : nullptr, [&](Index problem) {
      if (!holds) return;
      const auto total = decompose(study, study.problems[problem].subset(split.train), amount);
      const auto add = [&](auto shuffles) { return shuffles.add_scores(problem, sums); };
      if (!total || !(study.classes == 2 ? add(Shuffles<1>(study, split, contrasts, *total, amount))
                                         : add(Shuffles<Eigen::Dynamic>(study, split, contrasts,
                                                                        *total, amount)))) {
        holds = false;
      }
    });
  }
  return holds ? std::optional(RowMatrix(sums / splits)) : std::nullopt;
}

}  // namespace pylda
