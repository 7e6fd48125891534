#include "evaluation/generalisation.hpp"

#include "platform/host.hpp"

namespace pylda {

SplitModels::SplitModels(const Study& study)
    : means(Matrix::Zero(study.problems[0].cols, study.problems.size())),
      weights(Matrix::Zero(means.rows(), means.cols() * study.classes)),
      offsets(study.classes, means.cols()) {}

void score_across(const Study& study, const std::vector<SplitModels>& models, const Code* codes,
                  const Vector& pooling_weights, Index labelling, Refits& out) {
  constexpr Index kCells = 1 << 15;  // The scores of this many models stay in L2.
  const Index t = study.problems.size(), c = study.classes, tasks = models.size() * t;
  const double work = 1.0 * tasks * t * c * study.splits[0].test.size() * study.problems[0].cols;
  parallel_for(tasks, threads_for(work), [&](Index task) {
    const Index split = task / t, tested = task % t;
    const SplitModels& own = models[split];
    const Indices& members = study.splits[split].test;
    const std::vector<Code> truth = codes_of(members, codes);
    RowMatrix rows(members.size(), own.means.rows());
    read_doubles(study.problems[tested].subset(members), 0, 0, rows);
    // Measured from one of them, rows lose no digits to an offset, and equal rows tie exactly.
    const Vector origin = rows.row(0);
    rows.rowwise() -= origin.transpose();
    Measure measure(study.metric, c);
    const Index step = divide_up(kCells, c * rows.rows());
    Matrix block;
    Vector gap;
    for (Index first = 0; first < t; first += step) {
      const Index count = smaller(step, t - first);
      block.noalias() = rows * own.weights.middleCols(first * c, count * c);
      for (Index p = first; p < first + count; ++p) {
        auto of_model = block.middleCols((p - first) * c, c);
        gap = origin - own.means.col(p);
        for (Index k = 0; k < c; ++k) {
          of_model.col(k).array() += own.offsets(k, p) + gap.dot(own.weights.col(p * c + k));
        }
        out.record(labelling, split, p * t + tested,
                   measure.of_scores(of_model, truth.data(), pooling_weights));
      }
    }
  });
}

}  // namespace pylda
