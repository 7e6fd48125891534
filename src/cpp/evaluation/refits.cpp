#include "evaluation/refits.hpp"

#include <numeric>
#include <optional>
#include <utility>

#include "evaluation/generalisation.hpp"
#include "evaluation/held_out.hpp"
#include "evaluation/leave_one_out.hpp"
#include "platform/host.hpp"
#include "score/linear.hpp"
#include "solve/discriminant.hpp"

namespace pylda {
namespace {

/// The statistics of tall rows.
struct Gathered {
  Moments moments;
  std::optional<Census> census;

  Statistics statistics() const {
    return {moments, nullptr, moments.counts.sum(), census ? &*census : nullptr};
  }
};

Gathered gather(const LabelledRows& rows, const CovarianceOptions& options) {
  Gathered out{accumulate(rows), {}};
  if (options.rule == Rule::standard) out.census = take_census(rows, out.moments);
  return out;
}

Gathered merge(const Gathered& a, const Gathered& b) {
  Indices places(a.moments.classes());
  std::iota(places.begin(), places.end(), 0);
  Gathered out{merge(a.moments, places, b.moments, places, places.size()), {}};
  if (a.census) {
    out.census = merge({*a.census, a.moments, places}, {*b.census, b.moments, places}, out.moments);
  }
  return out;
}

/// The fits to one problem under one labelling.
class Fits {
 public:
  Fits(const Study& study, Index problem, const Code* codes, const Vector& pooling_weights,
       Index labelling, Refits& out, std::vector<SplitModels>& kept)
      : study_(study),
        problem_(problem),
        codes_(codes),
        pooling_weights_(pooling_weights),
        labelling_(labelling),
        out_(out),
        kept_(kept) {}

  void from_rows(Index split) const {
    const Indices train = study_.listed(split).train;
    const std::vector<Code> codes = codes_of(train, codes_);
    const LabelledRows rows = labelled(train, codes);
    if (rows.x.rows >= rows.x.cols) return test(split, gather(rows, study_.options));
    const Moments moments = accumulate_columns(rows);
    test(split, Statistics{moments, &rows, double(rows.x.rows)});
  }

  /// Reads each row once. A training set is the folds before its own and those after.
  void from_merged_folds() const {
    const Index folds = study_.splits.size(), d = study_.problems[0].cols;
    require_doubles(2.0 * folds * d * (d + 3 * study_.classes), "the statistics of the folds");
    std::vector<Gathered> own, after(folds - 1);
    for (const Split& split : study_.splits) {
      const std::vector<Code> codes = codes_of(split.test, codes_);
      own.push_back(gather(labelled(split.test, codes), study_.options));
    }
    after[folds - 2] = std::move(own[folds - 1]);
    for (Index k = folds - 3; k >= 0; --k) after[k] = merge(own[k + 1], after[k + 1]);
    for (Index k = 1; k < folds - 1; ++k) own[k] = merge(own[k - 1], own[k]);
    parallel_for(folds, threads_for_fits(study_.problems[0], folds), [&](Index k) {
      if (k == 0 || k == folds - 1) return test(k, k == 0 ? after[0] : own[k - 1]);
      test(k, merge(own[k - 1], after[k]));
    });
  }

  /// Every split of leave-one-out from one fit, unless copies leave too few rows to be unshrunk.
  void from_closed_form() const {
    const LabelledRows rows{study_.problems[problem_], codes_, nullptr, study_.classes};
    const Index split_count = study_.splits.size();
    const Gathered all = gather(rows, study_.options);
    const Statistics statistics = all.statistics();
    const Vector& counts = all.moments.counts;
    const double freedom = double(count_distinct(rows).rows.size()) - study_.classes;
    if (freedom <= kPlentifulFreedom * rows.x.cols || Spread(statistics).within.isZero(0)) {
      return parallel_for(split_count, threads_for_fits(rows.x, split_count),
                          [&](Index i) { from_rows(i); });
    }
    RowMatrix posteriors = leave_one_out(statistics, rows, Removals(rows, study_.first_copy),
                                         study_.options, study_.priors_given(counts));
    Measure measure(study_.metric, study_.classes);
    Vector remaining_counts = counts;
    std::vector<Code> truth, predictions;
    for (Index split = 0, tested_count = 0; split < split_count; ++split) {
      const Indices& test = study_.splits[split].test;
      truth.clear();
      for (const Index i : test) truth.push_back(codes_[i]);
      auto posterior = posteriors.row(test.front());
      for (const Code k : truth) --remaining_counts[k];
      for (const Code k : truth) {
        // A refit would also lower the priors of the held-out classes.
        if (study_.priors.size() == 0) posterior[k] *= remaining_counts[k] / counts[k];
        remaining_counts[k] = counts[k];
      }
      Code best;
      posterior.maxCoeff(&best);
      predictions.assign(test.size(), best);
      out_.record(
          labelling_, split, problem_,
          measure.of_predictions(predictions.data(), truth.data(), test.size(), pooling_weights_));
      if (labelling_ == 0)
        out_.predictions.row(problem_).segment(tested_count, test.size()).fill(best);
      tested_count += test.size();
    }
  }

 private:
  LabelledRows labelled(const Indices& rows, const std::vector<Code>& codes) const {
    return {study_.problems[problem_].subset(rows), codes.data(), nullptr, study_.classes};
  }

  void test(Index split, const Gathered& train) const { test(split, train.statistics()); }

  void test(Index split, const Statistics& train) const {
    const Indices& rows = study_.splits[split].test;
    const std::vector<Code> truth = codes_of(rows, codes_);
    const Vector priors = study_.priors_given(train.moments.counts);
    // With nothing to go by, the priors decide: a flat time point scores at chance.
    std::optional<Discriminant> model;
    Vector offsets = priors.array().log();
    if (train.seen_classes() > 1 && Spread(train).varying() > 0) {
      model = solve({train, study_.options}, priors, 1, false);
      offsets += model->class_offsets - model->centres.rowwise().squaredNorm() / 2;
    }
    Matrix scores = offsets.transpose().replicate(rows.size(), 1);
    if (model) {
      scores.noalias() +=
          project(study_.problems[problem_].subset(rows), model->mean, model->axes) *
          model->centres.transpose();
    }
    Index first_tested = 0;
    for (Index k = 0; labelling_ == 0 && k < split; ++k)
      first_tested += study_.splits[k].test.size();
    Code* predictions = labelling_ == 0 ? &out_.predictions(problem_, first_tested) : nullptr;
    out_.record(labelling_, split,
                study_.generalize ? problem_ * study_.problems.size() + problem_ : problem_,
                Measure(study_.metric, study_.classes)
                    .of_scores(scores, truth.data(), pooling_weights_, predictions));
    if (!study_.generalize) return;
    SplitModels& kept = kept_[split];
    kept.offsets.col(problem_) = offsets;
    auto weights = kept.weights.middleCols(problem_ * study_.classes, study_.classes).setZero();
    if (!model) return;
    kept.means.col(problem_) = model->mean;
    weights.noalias() = model->axes * model->centres.transpose();
  }

  const Study& study_;
  Index problem_;
  const Code* codes_;
  const Vector& pooling_weights_;
  Index labelling_;
  Refits& out_;
  std::vector<SplitModels>& kept_;
};

}  // namespace

Refits refit(const Study& study, const Labellings& labellings, const Progress& progress) {
  const Index problems = study.problems.size(), splits = study.splits.size();
  Index tested = 0;
  for (const Split& split : study.splits) tested += split.test.size();
  require_doubles((1.0 + labellings.rows()) * splits * problems * study.tests_per_model(),
                  "the scores");
  const Index column_count = problems * study.tests_per_model();
  const std::vector<Vector> pooling_weights = study.list_pooling_weights(labellings);
  Refits out{RowMatrix(splits, column_count), RowMatrix(labellings.rows() * splits, column_count),
             Labellings(problems, tested)};
  const bool is_closed = study.suits_closed_form(), merges = study.merging_pays();
  const Index parts = is_closed || merges ? 1 : splits, count = labellings.rows();
  std::vector<SplitModels> kept;
  if (study.generalize) {
    require_doubles((1.0 + study.classes) * splits * problems * study.problems[0].cols,
                    "the models of every time point");
    kept.assign(splits, SplitModels(study));
  }
  // Models are kept for one labelling at a time.
  const Index step = study.generalize ? 1 : count, tasks = step * problems * parts;
  for (Index first = 0; first < count; first += step) {
    const Progress own = [&](double share) { progress((first + share * step) / count); };
    for_each_task(tasks, threads_for_fits(study.problems[0], tasks), progress ? own : nullptr,
                  [&](Index task) {
                    const Index labelling = first + task / parts / problems;
                    const Fits fits(study, task / parts % problems, &labellings(labelling, 0),
                                    pooling_weights[labelling], labelling, out, kept);
                    if (is_closed) return fits.from_closed_form();
                    merges ? fits.from_merged_folds() : fits.from_rows(task % parts);
                  });
    if (study.generalize) {
      score_across(study, kept, &labellings(first, 0), pooling_weights[first], first, out);
    }
  }
  return out;
}

}  // namespace pylda
