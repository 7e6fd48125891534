#include "bindings/checks.hpp"

#include "covariance/covariance.hpp"
#include "covariance/ledoit_wolf.hpp"

namespace pylda::bindings {

void bind_covariance(py::module_& module) {
  using namespace py::literals;
  py::enum_<Rule>(module, "Rule")
      .value("standard", Rule::standard)
      .value("oas", Rule::oas)
      .value("identity", Rule::identity)
      .value("given_diagonal", Rule::given_diagonal);
  py::enum_<Solver>(module, "Solver")
      .value("standard", Solver::standard)
      .value("svd", Solver::svd)
      .value("lsqr", Solver::lsqr)
      .value("eigen", Solver::eigen);

  py::class_<CovarianceOptions>(module, "CovarianceOptions")
      .def(py::init([](Rule rule, Solver solver, std::optional<double> shrinkage,
                       std::optional<Vector> added, bool unbiased, double tol, double temperature) {
             return CovarianceOptions{rule,     solver, shrinkage,  added.value_or(Vector()),
                                      unbiased, tol,    temperature};
           }),
           py::kw_only(), "rule"_a, "solver"_a, "shrinkage"_a, "added"_a, "unbiased"_a, "tol"_a,
           "temperature"_a);

  py::class_<Covariance>(module, "Covariance")
      .def(py::init([](const Statistics& statistics, const CovarianceOptions& options) {
             require_solvable(statistics, options);
             return compute([&] { return std::make_unique<Covariance>(statistics, options); });
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("shrinkage", [](const Covariance& c) { return c.shrinkage.amount; })
      .def_property_readonly("within_factor",
                             [](const Covariance& c) { return c.shrinkage.within_factor; })
      .def_property_readonly("added", &Covariance::added_diagonal)
      .def_property_readonly("rank",
                             [](const Covariance& c) { return compute([&] { return c.rank(); }); });

  py::class_<ClassShrinkage>(module, "ClassShrinkage")
      .def_readonly("amounts", &ClassShrinkage::amounts)
      .def_readonly("added", &ClassShrinkage::added);
  module.def("ledoit_wolf", [](const OwnedRows& rows, double weight_unit) {
    return compute([&] { return ledoit_wolf(rows.view, weight_unit); });
  });
}

}  // namespace pylda::bindings
