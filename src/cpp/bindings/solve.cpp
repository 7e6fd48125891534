#include "bindings/checks.hpp"

#include "bindings/report.hpp"
#include "linalg/eigh.hpp"
#include "solve/criteria.hpp"
#include "solve/discriminant.hpp"

namespace pylda::bindings {

void bind_solve(py::module_& module) {
  module.def("generalized_eigh", [](const Array<double>& a, const Array<double>& b, Index count) {
    const Index order = a.shape(0);
    require(a.size() == order * order && b.size() == a.size() && 0 < count && count <= order,
            "A and B must be square and alike");
    EigenPairs pairs = compute([&] {
      using View = Eigen::Map<const Matrix>;
      return generalized_eigh(View(a.data(), order, order), View(b.data(), order, order), count);
    });
    return py::make_tuple(std::move(pairs.values), std::move(pairs.vectors));
  });

  py::class_<Discriminant>(module, "Discriminant")
      .def_readonly("axes", &Discriminant::axes)
      .def_readonly("centres", &Discriminant::centres)
      .def_readonly("eigenvalues", &Discriminant::eigenvalues)
      .def_readonly("mean", &Discriminant::mean)
      .def_readonly("common", &Discriminant::common)
      .def_readonly("class_offsets", &Discriminant::class_offsets);
  module.def("solve", [](const Covariance& covariance, const Vector& priors, Index min_axes,
                         bool with_common) {
    require_priors(covariance.statistics, priors);
    return compute([&] { return solve(covariance, priors, larger(min_axes, 1), with_common); });
  });

  py::class_<ClassScores>(module, "ClassScores")
      .def_readonly("weights", &ClassScores::weights)
      .def_readonly("mean", &ClassScores::mean)
      .def_readonly("offsets", &ClassScores::offsets);
  module.def("class_scores", [](const Covariance& covariance, const Vector& priors) {
    require_priors(covariance.statistics, priors);
    return compute([&] { return class_scores(covariance, priors); });
  });

  py::enum_<Criterion>(module, "Criterion")
      .value("ratio", Criterion::ratio)
      .value("inverse_ratio", Criterion::inverse_ratio)
      .value("margin", Criterion::margin)
      .value("trace_ratio", Criterion::trace_ratio)
      .value("variance", Criterion::variance);
  py::class_<Projection>(module, "Projection")
      .def_readonly("axes", &Projection::axes)
      .def_readonly("mean", &Projection::mean)
      .def_readonly("between", &Projection::between)
      .def_readonly("within", &Projection::within)
      .def_readonly("shrinkage", &Projection::shrinkage);
  module.def("project_by", [](const Statistics& statistics, Criterion criterion, Index count,
                              double ridge, std::optional<Index> pca, bool whiten) {
    require(count > 0 && statistics.seen_classes() > 1, "there must be two classes and an axis");
    return compute([&] { return project_by(statistics, {criterion, count, ridge, pca, whiten}); });
  });

  bind_report(module);
}

}  // namespace pylda::bindings
