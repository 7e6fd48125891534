#include "evaluation/study.hpp"

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "platform/host.hpp"
#include "scatter/census.hpp"

namespace pylda {
namespace {

// Merging folds takes a d × d matrix for each, and pays only if gathering them is the slow part.
constexpr Index kMostMergedFolds = 32, kLeastMergedRows = 40;

}  // namespace

Problems::Problems(const Rows& x) : views_{x} {}

Problems::Problems(const Rows& x, Index features) {
  constexpr Index kCells = 1 << 15;  // What is turned at a time stays in L2.
  const Index count = x.cols, step = round_up(divide_up(kCells, count), 8);
  require_doubles(1.0 * count * x.rows, "a copy of X");
  copies_ = allocate<RowMatrix>(count, x.rows);
  const int threads = threads_for(32.0 * copies_.size());
  const Rows turned{transposed(x)};
  parallel_for(divide_up(x.rows, step), threads, [&](Index task) {
    read_doubles(turned, 0, task * step,
                 copies_.middleCols(task * step, smaller(step, x.rows - task * step)));
  });
  for (Index t = 0; t < count; ++t) {
    views_.push_back(view_of(RowMatrixView(&copies_(t, 0), x.rows / features, features)));
  }
  parallel_for(count, threads, [&](Index t) {
    try {
      if (!(copies_.row(t).cwiseAbs().sum() < kLargestValue))
        require_finite(views_[t], 0, views_[t].rows);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("At time point " + std::to_string(t) + ": " + error.what());
    }
  });
}

Split Study::listed(Index split) const {
  Split out = splits[split];
  if (!out.train.empty()) return out;
  Vector is_other = Vector::Ones(problems[0].rows);
  is_other(out.test).setZero();
  out.train = positive_entries(is_other);
  return out;
}

bool Study::suits_closed_form() const {
  const Index n = problems[0].rows;
  const bool is_named = options.rule != Rule::standard && options.rule != Rule::identity;
  const bool shrinks = options.shrinkage ? *options.shrinkage > 0 : is_named;
  if (shrinks || generalize ||
      Index(splits.size()) - classes <= kPlentifulFreedom * problems[0].cols) {
    return false;
  }
  // The splits must test the distinct samples in order, each with all of its copies.
  Index tested_count = 0, previous = -1;
  for (const Split& split : splits) {
    const Index first = split.test.front();
    if (!split.train.empty() || first <= std::exchange(previous, first)) return false;
    for (const Index i : split.test) {
      if ((first_copy.empty() ? i : first_copy[i]) != first) return false;
    }
    tested_count += split.test.size();
  }
  return tested_count == n;
}

std::vector<Vector> Study::list_pooling_weights(const Labellings& labellings) const {
  std::vector<Vector> weights;
  for (Index p = 0; p < labellings.rows(); ++p) {
    weights.push_back(compute_pooling_weights(metric, splits, &labellings(p, 0), classes));
  }
  return weights;
}

bool Study::merging_pays() const {
  const Index n = problems[0].rows, d = problems[0].cols, folds = splits.size();
  if (folds < 3 || folds > kMostMergedFolds || n < 2 * d || n < folds * kLeastMergedRows)
    return false;
  Indices fold_of(n, -1);
  for (Index fold = 0; fold < folds; ++fold) {
    for (const Index i : splits[fold].test) {
      if (std::exchange(fold_of[i], fold) >= 0) return false;
    }
  }
  for (Index fold = 0; fold < folds; ++fold) {
    Indices others;
    for (Index i = 0; i < n; ++i) {
      if (fold_of[i] >= 0 && fold_of[i] != fold) others.push_back(i);
    }
    if (others != listed(fold).train || Index(others.size()) < d) return false;
  }
  return true;
}

Vector Study::priors_given(const Vector& counts) const {
  const Vector own = priors.size() > 0 ? Vector((counts.array() > 0).select(priors, 0)) : counts;
  if (own.sum() == 0)
    throw std::invalid_argument("priors are zero for every class of a training fold.");
  return own / own.sum();
}

void for_each_task(Index count, int threads, const Progress& progress,
                   const std::function<void(Index)>& task) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<Index> done{0};
  Index told = 0;
  parallel_for(count, threads, [&](Index index) {
    task(index);
    const Index percent = 100 * ++done / count;
    if (progress && std::this_thread::get_id() == caller && percent > told) {
      progress((told = percent) / 100.0);
    }
  });
}

std::vector<Code> codes_of(const Indices& rows, const Code* codes) {
  std::vector<Code> out(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = codes[rows[i]];
  return out;
}

}  // namespace pylda
