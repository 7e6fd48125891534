#include "bindings/bindings.hpp"

#include <cstring>

#include "linalg/products.hpp"
#include "score/linear.hpp"

namespace pylda::bindings {
namespace {

/// A LinearMap that keeps its arrays alive. Converting them once keeps a one-row call short.
struct OwnedMap {
  Array<double> centre, weights, offsets;

  LinearMap view() const {
    return {centre.data(), {weights.data(), weights.shape(0), weights.shape(1)}, offsets.data()};
  }

  Rows input(const py::handle& x, Index first_number) const {
    const Rows rows = any_rows_of(x, first_number);
    require(rows.cols == centre.size(), "X has the wrong number of columns");
    return rows;
  }
};

OwnedMap own_map(Array<double> centre, Array<double> weights, Array<double> offsets) {
  require(weights.ndim() == 2 && weights.size() > 0 && weights.shape(1) == centre.size() &&
              offsets.size() == weights.shape(0),
          "the shapes of the model's arrays disagree");
  return {std::move(centre), std::move(weights), std::move(offsets)};
}

template <class T, class X, class Map>
py::array outputs_as(const X& rows, const Map& map, Output output) {
  begin_call();
  require_doubles(1.0 * rows.rows * map.count() * sizeof(T) / sizeof(double), "the result");
  Array<T> out({rows.rows, map.count()});
  T* data = out.mutable_data();
  compute([&] { apply(rows, map, output, data); });
  return std::move(out);
}

template <class X, class Map>
py::array outputs(const X& rows, const Map& map, Output output, bool single) {
  return single ? outputs_as<float>(rows, map, output) : outputs_as<double>(rows, map, output);
}

template <class X, class Map>
py::array best_labels(const X& rows, const Map& map, const py::array& labels) {
  require(labels.ndim() == 1 && labels.size() == map.count() &&
              (labels.flags() & py::array::c_style) &&
              std::strchr("biufUSMm", labels.dtype().kind()),
          "there must be one label per class");
  py::array out(labels.dtype(), py::array::ShapeContainer{rows.rows});
  const auto* from = static_cast<const char*>(labels.data());
  auto* to = static_cast<char*>(out.mutable_data());
  const Index size = labels.itemsize();
  compute([&] { classify(rows, map, from, size, to); });
  return out;
}

}  // namespace

void bind_score(py::module_& module) {
  py::enum_<Output>(module, "Output")
      .value("values", Output::values)
      .value("probabilities", Output::probabilities)
      .value("log_probabilities", Output::log_probabilities);

  py::class_<OwnedMap>(module, "LinearMap")
      .def(py::init(&own_map))
      .def("apply",
           [](const OwnedMap& map, const py::handle& x, Index first_number, Output output) {
             const Rows rows = map.input(x, first_number);
             return outputs(rows, map.view(), output, is_single(rows.dtype));
           })
      .def("classify", [](const OwnedMap& map, const py::handle& x, Index first_number,
                          const py::array& labels) {
        return best_labels(map.input(x, first_number), map.view(), labels);
      });
  py::class_<SparseMap>(module, "SparseMap")
      .def(py::init([](const OwnedMap& map) { return SparseMap(map.view()); }))
      .def("apply",
           [](const SparseMap& map, const OwnedSparse& x, Output output) {
             return outputs(x.view, map, output, is_single(x.view.values.dtype));
           })
      .def("classify", [](const SparseMap& map, const OwnedSparse& x, const py::array& labels) {
        return best_labels(x.view, map, labels);
      });

  module.def("times_transpose", [](const MatrixView& a, const MatrixView& b) {
    require(a.cols() == b.cols(), "the inner dimensions differ");
    return compute([&] { return times_transpose(a, b); });
  });
  module.def("pseudo_inverse", [](const Matrix& axes) {
    require(axes.cols() <= axes.rows(), "there are more axes than features");
    return compute([&] { return pseudo_inverse(axes); });
  });
}

}  // namespace pylda::bindings
