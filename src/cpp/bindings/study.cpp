#include "bindings/bindings.hpp"

#include <algorithm>

#include "evaluation/crossnobis.hpp"
#include "evaluation/refits.hpp"
#include "evaluation/shuffles.hpp"

namespace pylda::bindings {
namespace {

Indices checked_rows(const Array<Index>& given, Index rows) {
  const Indices out(given.data(), given.data() + given.size());
  require(!out.empty() &&
              std::all_of(out.begin(), out.end(), [&](Index i) { return 0 <= i && i < rows; }),
          "Each split needs rows to train on and rows to test on, all among those of X.");
  return out;
}

void require_pooling_weights(const Vector& weights, Index classes) {
  require(weights.size() == 0 || weights.size() == classes,
          "pooling_weights must be empty or have one entry per class");
}

Study make_study(const Problems& problems,
                 const std::vector<std::pair<std::optional<Array<Index>>, Array<Index>>>& splits,
                 Index classes, CovarianceOptions options, std::optional<Vector> priors,
                 Metric metric, bool generalize, const std::optional<Array<Index>>& first_copy) {
  require(classes > 1 && !splits.empty() && (!priors || priors->size() == classes) &&
              options.rule != Rule::given_diagonal,
          "there must be a split, two classes, and a prior for each");
  Study study{problems, {},         classes, std::move(options), priors.value_or(Vector()),
              metric,   generalize, {}};
  if (first_copy) {
    study.first_copy = checked_rows(*first_copy, problems[0].rows);
    require(first_copy->size() == problems[0].rows, "first_copy must have one entry per sample");
    for (const Index i : study.first_copy)
      require(study.first_copy[i] == i, "first_copy must index first copies");
  }
  for (const auto& [train, test] : splits) {
    const Index n = problems[0].rows;
    require(train || test.size() < n, "there must be rows left to train on");
    study.splits.push_back({train ? checked_rows(*train, n) : Indices(), checked_rows(test, n)});
  }
  return study;
}

/// Runs an engine, with `report` called for its progress unless that is None.
template <class Engine>
auto run(Engine engine, const Study& study, const Labellings& labellings,
         const py::object& report) {
  require(labellings.size() > 0 && labellings.cols() == study.problems[0].rows &&
              labellings.minCoeff() >= 0 && labellings.maxCoeff() < study.classes,
          "there must be one class per row");
  const Progress tell = [&](double share) {
    const py::gil_scoped_acquire acquired;
    report(share);
  };
  const Progress progress = report.is_none() ? nullptr : tell;
  return compute([&] { return engine(study, labellings, progress); });
}

}  // namespace

void bind_study(py::module_& module) {
  py::enum_<Metric>(module, "Metric")
      .value("accuracy", Metric::accuracy)
      .value("balanced_accuracy", Metric::balanced_accuracy)
      .value("roc_auc", Metric::roc_auc);
  module.def("compute_pooling_weights", [](Metric metric, const std::vector<Array<Index>>& tests,
                                           const Array<Code>& codes, Index classes) {
    require_codes(codes, codes.size(), classes);
    std::vector<Split> splits;
    for (const Array<Index>& test : tests) splits.push_back({{}, checked_rows(test, codes.size())});
    return compute_pooling_weights(metric, splits, codes.data(), classes);
  });
  module.def("measure_predictions", [](Metric metric, Index classes, const Array<Code>& predictions,
                                       const Array<Code>& truth, const Vector& pooling_weights) {
    require_codes(truth, predictions.size(), classes);
    require_pooling_weights(pooling_weights, classes);
    const FoldScore score =
        Measure(metric, classes)
            .of_predictions(predictions.data(), truth.data(), truth.size(), pooling_weights);
    return std::pair(score.value, score.term);
  });
  module.def("measure_rankings",
             [](const Matrix& rankings, const Array<Code>& truth, const Vector& pooling_weights) {
               require_codes(truth, rankings.rows(), rankings.cols());
               require_pooling_weights(pooling_weights, rankings.cols());
               const FoldScore score = Measure(Metric::roc_auc, rankings.cols())
                                           .of_rankings(rankings, truth.data(), pooling_weights);
               return std::pair(score.value, score.term);
             });

  py::class_<Problems>(module, "Problems")
      .def(py::init(
               [](const py::handle& x) { return std::make_unique<Problems>(any_rows_of(x, 0)); }),
           py::keep_alive<1, 2>())
      .def(py::init([](const py::array& x, Index features) {
        const Rows rows = rows_of(x);
        require(features > 0 && rows.rows > 0 && rows.rows % features == 0, "X must be n × d × t");
        return compute([&] { return std::make_unique<Problems>(rows, features); });
      }));
  py::class_<Refits>(module, "Refits")
      .def_readonly("scores", &Refits::scores)
      .def_readonly("terms", &Refits::terms)
      .def_readonly("predictions", &Refits::predictions);
  py::class_<Study>(module, "Study")
      .def(py::init(&make_study), py::keep_alive<1, 2>())
      .def("refit", [](const Study& study, const Labellings& labellings,
                       const py::object& report) { return run(refit, study, labellings, report); })
      .def("score_shuffles",
           [](const Study& study, const Labellings& labellings, const py::object& report) {
             return run(score_shuffles, study, labellings, report);
           });

  module.def("crossnobis", [](const Problems& problems, const Array<Code>& codes, Index classes,
                              const Array<Code>& groups, Index group_count,
                              const Array<Code>& noise_codes, Index noise_count) {
    const Index n = problems[0].rows;
    require_codes(codes, n, classes);
    require_codes(groups, n, group_count);
    require_codes(noise_codes, n, noise_count);
    require(noise_count < n, "the covariance needs a degree of freedom");
    return compute([&] {
      return crossnobis(problems, codes.data(), classes, groups.data(), group_count,
                        noise_codes.data(), noise_count);
    });
  });
}

}  // namespace pylda::bindings
