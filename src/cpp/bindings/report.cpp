#include "bindings/report.hpp"

#include "covariance/box_m.hpp"
#include "covariance/mahalanobis.hpp"

namespace pylda::bindings {

void bind_report(py::module_& module) {
  py::class_<Mahalanobis>(module, "Mahalanobis")
      .def(py::init(
          [](const Statistics& statistics, double factor, const Vector& added, Index rank) {
            require(added.size() == statistics.moments.features() && added.allFinite() &&
                        added.minCoeff() >= 0 && std::isfinite(factor) && factor >= 0 && rank >= 0,
                    "the covariance does not go with the statistics");
            return compute([&] { return Mahalanobis(statistics, factor, added, rank); });
          }))
      .def("distances", [](const Mahalanobis& metric, const py::handle& x, Index first_number) {
        const Rows rows = any_rows_of(x, first_number);
        require(rows.cols == metric.features(), "the numbers of features differ");
        return compute([&] { return metric.distances(rows); });
      });

  module.def("box_m",
             [](const OwnedRows& rows) { return compute([&] { return box_m(rows.view); }); });
}

}  // namespace pylda::bindings
