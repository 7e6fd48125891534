#include "bindings/bindings.hpp"

#include "faces/gabor.hpp"
#include "faces/lighting.hpp"
#include "faces/matching.hpp"
#include "faces/near_duplicates.hpp"
#include "faces/resize.hpp"

namespace pylda::bindings {
namespace {

using Sides = std::pair<int, int>;

Shape shape_of(Sides sides) {
  require(sides.first > 0 && sides.second > 0, "a picture must have a height and a width");
  return {sides.first, sides.second};
}

Rows pictures_of(const py::array& x, Index first_number, Shape shape) {
  const Rows rows = rows_of(x, first_number);
  require(rows.cols == shape.pixels(), "the rows are not pictures of that shape");
  return rows;
}

/// An array of `cols` columns for each of `rows`, which `fill` writes.
template <class Fill>
Array<float> floats_for(const Rows& rows, Index cols, Fill fill) {
  Array<float> out({rows.rows, cols});
  float* data = out.mutable_data();
  compute([&] { fill(data); });
  return out;
}

}  // namespace

void bind_faces(py::module_& module) {
  py::enum_<Lighting>(module, "Lighting")
      .value("unit", Lighting::unit)
      .value("standard", Lighting::standard)
      .value("log", Lighting::log);
  module.def("normalise_lighting", [](const py::array& x, Index first_number, Lighting lighting) {
    const Rows rows = rows_of(x, first_number);
    return floats_for(rows, rows.cols,
                      [&](float* out) { normalise_lighting(rows, lighting, out); });
  });
  module.def("resize", [](const py::array& x, Index first_number, Sides old_sides, Sides sides) {
    const Shape from = shape_of(old_sides), to = shape_of(sides);
    const Rows rows = pictures_of(x, first_number, from);
    return floats_for(rows, to.pixels(), [&](float* out) { resize(rows, from, to, out); });
  });
  module.def("cluster_near_duplicates", [](const OwnedRows& thumbnails, Sides sides) {
    const Shape shape = shape_of(sides);
    require(thumbnails.view.x.cols == shape.pixels(), "each row must have height × width pixels");
    const Indices clusters = compute([&] {
      require_finite(thumbnails.view.x, 0, thumbnails.view.x.rows);
      return cluster_near_duplicates(thumbnails.view, shape);
    });
    return Array<Index>(clusters.size(), clusters.data());
  });
  py::class_<GaborBank>(module, "GaborBank")
      .def(py::init([](Sides sides) { return GaborBank(shape_of(sides)); }))
      .def_property_readonly("n_features", &GaborBank::features)
      .def("describe", [](const GaborBank& bank, const py::array& x) {
        const Rows rows = pictures_of(x, 0, bank.shape());
        return floats_for(rows, bank.features(), [&](float* out) { bank.describe(rows, out); });
      });
  py::class_<Matcher>(module, "Matcher")
      .def(py::init([](RowMatrix points, bool cosine) {
        require(points.size() > 0, "the gallery is empty");
        return Matcher(std::move(points), cosine);
      }))
      .def("nearest", [](const Matcher& matcher, const py::array& x, const Array<Code>& groups,
                         Index group_count, Index count) {
        require_codes(groups, matcher.size(), group_count);
        const Rows probes = rows_of(x);
        require(probes.cols == matcher.width() && 0 < count && count <= group_count,
                "the probes do not fit the gallery");
        const Code* codes = groups.data();
        Matches out = compute([&] { return matcher.nearest(probes, codes, group_count, count); });
        return py::make_tuple(std::move(out.groups), std::move(out.distances));
      });
}

}  // namespace pylda::bindings
