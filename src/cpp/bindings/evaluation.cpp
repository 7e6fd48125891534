#include "bindings/checks.hpp"

#include "evaluation/leave_one_out.hpp"
#include "evaluation/shrinkage_path.hpp"
#include "scatter/duplicates.hpp"

namespace pylda::bindings {
namespace {

void require_rows_of(const Statistics& statistics, const LabelledRows& rows) {
  require(rows.classes == statistics.moments.classes() &&
              rows.x.cols == statistics.moments.features() &&
              (!statistics.wide_rows || statistics.wide_rows->x.rows == rows.x.rows),
          "the rows and their statistics disagree");
}

}  // namespace

void bind_evaluation(py::module_& module) {
  module.def("leave_one_out", [](const Statistics& statistics, const OwnedRows& rows,
                                 const CovarianceOptions& options, const Vector& priors) {
    require_solvable(statistics, options);
    require_priors(statistics, priors);
    require_rows_of(statistics, rows.view);
    return compute([&] {
      const Removals removals(rows.view, find_first_copies(rows.view));
      return leave_one_out(statistics, rows.view, removals, options, priors);
    });
  });
  module.def("find_first_copies", [](const OwnedRows& rows) {
    const Indices first_copy = compute([&] { return find_first_copies(rows.view); });
    return Array<Index>(first_copy.size(), first_copy.data());
  });

  py::class_<PathScores>(module, "PathScores")
      .def_readonly("accuracy", &PathScores::accuracy)
      .def_readonly("smooth", &PathScores::smooth)
      .def_readonly("expected_loss", &PathScores::expected_loss)
      .def("temperature", &PathScores::temperature);
  module.def("score_path", [](const Statistics& statistics, const OwnedRows& rows,
                              const CovarianceOptions& options, const Vector& priors,
                              const Vector& path, bool weights_are_counts) {
    require_solvable(statistics, options);
    require_priors(statistics, priors);
    require_rows_of(statistics, rows.view);
    return compute([&] {
      return PathScores(statistics, rows.view, options, priors, path, weights_are_counts);
    });
  });
}

}  // namespace pylda::bindings
