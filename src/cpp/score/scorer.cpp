#include "score/scorer.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/dispatch.hpp"
#include "kernels/panels.hpp"
#include "platform/host.hpp"
#include "score/plan.hpp"

namespace pylda {
namespace {

// Bounds a single-precision panel's rounding, (256 + 2) · 2⁻²⁴, relative to |x| |w|.
constexpr double kSingleError = 1.6e-5;
// The error allowed in float32 values, relative to the largest of their row.
constexpr double kValueTolerance = 1e-5;
// One row alone costs about as much as this many in a tile.
constexpr Index kLoneRowCost = 8;
// One score alone costs about as much as this many in a tile.
constexpr Index kLoneScoreCost = 16;

// The rows whose scores are searched together.
constexpr Index kBand = 8;
using Band = Eigen::Array<double, kBand, 1>;

/// One thread's share of a product.
class Scorer {
 public:
  Scorer(const Rows& x, const LinearMap& map, const Plan& plan, Index most_rows)
      : x_(x),
        map_(map),
        plan_(plan),
        singles_(plan.singles ? &*plan.singles : nullptr),
        reader_(x),
        block_(most_rows, map.count()) {}

  ScoreBlock& score(Index first, Index rows, Need need, bool with_leaders) {
    first_ = first;
    block_.scores.rows = rows;
    if (singles_) {
      if (score_in_singles(need)) return block_;
      singles_ = nullptr;
      panel_.reset();
    }
    multiply();
    require_finite_scores();
    if (with_leaders) block_.find_leaders();
    return block_;
  }

 private:
  void multiply() {
    for (Index col = 0; col < x_.cols; col += plan_.depth) {
      const Index depth = smaller(plan_.depth, x_.cols - col);
      plan_.tiles ? add_tiles(col, depth) : add_dots(col, depth);
    }
  }

  /// Calls add(first_output, their scores) for all outputs. With too few rows to split between
  /// threads, reading the weights is the slow part, so the outputs are split instead.
  template <class Add>
  void for_outputs(Index depth, Add add) const {
    const Scores& all = block_.scores;
    const int parts = threads_for((all.rows + 8.0) * depth * all.count);
    parallel_for(parts, parts, [&](Index part) {
      const Index begin = all.count * part / parts, end = all.count * (part + 1) / parts;
      add(begin, Scores{all.data + begin * all.stride, all.stride, all.rows, end - begin});
    });
  }

  void add_dots(Index col, Index depth) {
    const Index count = block_.scores.rows;
    const Block rows = plan_.by_columns ? reader_.read_columns(first_, count, col, depth)
                                        : reader_.read(first_, count, col, depth);
    for_outputs(depth, [&](Index output, const Scores& scores) {
      const double* weights = map_.weights.data() + output * x_.cols + col;
      floats_.dots({rows, plan_.by_columns, map_.centre + col, weights, x_.cols, scores,
                    col == 0 ? map_.offsets + output : nullptr});
    });
  }

  void add_tiles(Index col, Index depth) {
    const Index rows = block_.scores.rows;
    const Multiplier& m = singles_ ? floats_.singles : floats_.doubles;
    if (!panel_) panel_.emplace(m, 1, plan_.depth, rows, false);
    const Panel panel = panel_->at(0, 0);
    m.copy({transposed(reader_.read_lines(first_, rows, col, depth)), map_.centre + col,
            singles_ ? &singles_->scales[col] : nullptr, panel, false});
    for_outputs(depth, [&](Index output, const Scores& scores) {
      const void* weights = map_.weights.data() + output * x_.cols + col;
      if (singles_) weights = &singles_->weights(output, col);
      m.multiply_rows({{const_cast<void*>(weights), x_.cols, 1},
                       panel,
                       scores.count,
                       round_up(rows, m.lanes),
                       depth,
                       false,
                       1,
                       scores.data,
                       scores.stride,
                       col == 0 ? map_.offsets + output : nullptr});
    });
    if (!singles_) return;
    panel_squares_.setZero(padded(rows));
    floats_.singles.add_squares(panel, depth, rows, panel_squares_.data());
    const double longest = singles_->longest_in_panel[col / plan_.depth];
    squares_ += panel_squares_;
    squared_sizes_ += longest * longest * panel_squares_;
  }

  /// Multiplies in single precision, and again in double the few scores that matter. False if
  /// they are not few, or if float32 is not enough for these rows.
  bool score_in_singles(Need need) {
    const Index rows = block_.scores.rows, count = block_.scores.count;
    squares_.setZero(padded(rows));
    squared_sizes_.setZero(padded(rows));
    multiply();
    if (!(squares_.head(rows).sum() < 1e36)) return false;
    if (need == Need::singles) return redo_uncertain_rows();
    block_.find_leaders();
    const Index budget = rows * count / kLoneScoreCost;
    Index redone = 0;
    std::optional<Block> whole;
    for (Index first = 0; first < rows && redone <= budget; first += kBand) {
      Band least = Band::Constant(kInfinity);
      for (Index i = first; i < smaller(first + kBand, rows); ++i) {
        least[i - first] = least_that_matters(i, need);
      }
      if (least.minCoeff() == kInfinity) continue;
      const Index height = smaller(kBand, rows - first);
      // If most rows are redone, Fortran order is quicker to transpose at once than in bands.
      const bool wants_most = need == Need::posteriors && (least < kInfinity).count() > kBand / 2;
      if (wants_most && !whole) whole = reader_.read(first_, rows, 0, x_.cols);
      Block band = whole ? row_of(*whole, first) : reader_.read(first_ + first, height, 0, x_.cols);
      band.rows = height;
      redone += redo(band, first, least);
    }
    return redone <= budget;
  }

  void score_in_doubles(const Block& whole_rows, Index first_output, const Scores& out) const {
    floats_.dots({whole_rows, false, map_.centre, map_.weights.row(first_output).data(), x_.cols,
                  out, map_.offsets + first_output});
  }

  /// The score of row i below which single precision is enough.
  double least_that_matters(Index i, Need need) const {
    // |x| |w|, and a little for squares that are too small for float32.
    const double size = (std::sqrt(squares_[i]) + 1e-15) * singles_->longest;
    const double could_lead = block_.leaders.top[i] - 2 * kSingleError * size;
    if (need == Need::leader) return block_.leaders.second[i] < could_lead ? kInfinity : could_lead;
    // Measured errors in a score stay under 1e-6 · size, and move a posterior p by p times that.
    // So one below 4 / size is within 4e-6 as it is.
    const double least = could_lead - std::log1p(size / 4);
    // The leader's posterior moves by the sum of the others' moves, so it too needs no redoing if
    // the others together are below that.
    return block_.leaders.second[i] < least - log_count_ ? kInfinity : least;
  }

  /// Scores again in double precision each row whose bound on rounding is too large, as it is where
  /// nearly dependent features have large weights that cancel. False if those rows are many.
  ///
  /// A panel rounds each operand once and each of `depth` partial sums once, every time by at most
  /// 2⁻²⁴ |x| |w|. The sums' errors, and the panels', are taken to add as independent ones do.
  bool redo_uncertain_rows() {
    const Scores scores = block_.scores;
    floats_.find_magnitudes(scores, block_.spare);
    const double rounding = 0x1p-24 * (2 + std::sqrt(plan_.depth));
    // Squares that are too small for float32 are missing from the sizes.
    const double underflow = 1e-15 * singles_->longest;
    Indices uncertain;
    for (Index i = 0; i < scores.rows; ++i) {
      const double bound = rounding * (std::sqrt(squared_sizes_[i]) + underflow);
      if (bound > kValueTolerance * block_.spare[i]) uncertain.push_back(i);
    }
    if (Index(uncertain.size()) * kLoneRowCost > scores.rows) return false;
    for (const Index i : uncertain) {
      score_in_doubles(reader_.read(first_ + i, 1, 0, x_.cols), 0,
                       {scores.data + i, scores.stride, 1, scores.count});
    }
    return true;
  }

  /// Scores again in double precision what reached `least` in a band of rows, and counts those.
  /// Each row's leader becomes the best of its redone scores.
  Index redo(const Block& band, Index first, const Band& least) {
    const Scores scores = block_.scores;
    auto tops = Band::Map(block_.leaders.top + first);
    tops = (least < kInfinity).select(-kInfinity, tops);
    Index redone = 0;
    for (Index j = 0; j < scores.count; ++j) {
      double* own = scores.data + j * scores.stride + first;
      if ((Band::Map(own) - least).maxCoeff() < 0) continue;
      for (Index i = 0; i < band.rows; ++i) {
        if (own[i] < least[i]) continue;
        score_in_doubles(row_of(band, i), j, {own + i, 1, 1, 1});
        if (own[i] > tops[i]) tops[i] = own[i], block_.leaders.best[first + i] = j;
        ++redone;
      }
    }
    return redone;
  }

  void require_finite_scores() const {
    if (block_.is_finite(map_.offsets)) return;
    require_finite(x_, first_, block_.scores.rows);
    throw std::invalid_argument(kScoresOverflow);
  }

  /// Fixed, since the panel is laid out for one width of vector.
  const FloatKernels& floats_ = kernels().floats;
  const Rows& x_;
  const LinearMap& map_;
  const Plan& plan_;
  /// Null once single precision has failed.
  const SingleWeights* singles_;
  BlockReader reader_;
  ScoreBlock block_;
  std::optional<Panels> panel_;
  Index first_ = 0;
  const double log_count_ = std::log(map_.count());
  /// |x|² of each row, as it is multiplied in single precision: whole, and in the last panel.
  Vector squares_, panel_squares_;
  /// The sum over the panels of |x|² |w|², for each panel's longest w.
  Vector squared_sizes_;
};

}  // namespace

ScoreBlock::ScoreBlock(Index most_rows, Index count) {
  constexpr Index kLine = 8;
  // An odd number of cache lines keeps the columns out of each other's cache sets.
  const Index stride = padded(most_rows) + (most_rows > kWidestVector ? kLine : 0);
  storage_.setZero((count + 4) * stride + kLine);
  double* data = storage_.data() + -(std::uintptr_t(storage_.data()) / sizeof(double)) % kLine;
  scores = {data + 4 * stride, stride, most_rows, count};
  leaders = {data, data + stride, data + 2 * stride};
  spare = data + 3 * stride;
}

void ScoreBlock::find_leaders() const { kernels().floats.find_leaders(scores, leaders); }

bool ScoreBlock::is_finite(const double* offsets) const {
  Index possible = 0;  // A class with a prior of zero scores −∞ on every row.
  while (possible + 1 < scores.count && !std::isfinite(offsets[possible])) ++possible;
  return std::isfinite(matrix().col(possible).sum());
}

void score_blocks(const Rows& x, const LinearMap& map, Need need, bool with_leaders,
                  const std::function<void(Index, ScoreBlock&)>& finish) {
  if (x.rows == 0) return;
  const Plan plan(x, map, need);
  parallel_for(divide_up(x.rows, plan.task_rows), plan.threads, [&](Index task) {
    const Index begin = task * plan.task_rows, end = smaller(x.rows, begin + plan.task_rows);
    Scorer scorer(x, map, plan, smaller(plan.rows, end - begin));
    for (Index first = begin; first < end; first += plan.rows) {
      finish(first, scorer.score(first, smaller(plan.rows, end - first), need, with_leaders));
    }
  });
}

}  // namespace pylda
