#include "bindings/bindings.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "linalg/products.hpp"
#include "scatter/statistics.hpp"

namespace pylda::bindings {
namespace {

Moments make_moments(Vector counts, Vector origin, RowMatrix means, Matrix within) {
  const Index d = origin.size();
  require(d > 0 && counts.size() > 0 && means.rows() == counts.size() && means.cols() == d &&
              within.rows() == d && within.cols() == d,
          "the shapes of the statistics disagree");
  require(counts.allFinite() && origin.allFinite() && means.allFinite() && within.allFinite() &&
              counts.minCoeff() >= 0 && counts.sum() > 0,
          "the statistics are out of range");
  Vector squares = within.diagonal();
  return {std::move(counts), std::move(origin), std::move(means), std::move(squares),
          std::move(within)};
}

void require_places(const Moments& moments, const Indices& places, Index classes) {
  require(
      Index(places.size()) == moments.classes() && moments.within.size() > 0 &&
          std::all_of(places.begin(), places.end(), [&](Index k) { return 0 <= k && k < classes; }),
      "each class needs a place");
}

/// Pickles an object as its constructor's arguments, for Dask to send between workers.
py::tuple reduced(const py::object& self, std::initializer_list<const char*> names) {
  py::list arguments;
  for (const char* name : names) arguments.append(self.attr(name));
  return py::make_tuple(self.attr("__class__"), py::tuple(arguments));
}

using Entries = decltype(Census::rows);
/// A fingerprint and a class or feature in each row.
using EntryMatrix = Eigen::Matrix<Fingerprint, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

EntryMatrix as_matrix(const Entries& entries) {
  EntryMatrix out(entries.size(), 2);
  for (Index i = 0; i < out.rows(); ++i) out.row(i) << entries[i].first, entries[i].second;
  return out;
}

Entries as_entries(const EntryMatrix& matrix) {
  require(matrix.cols() == 2 && (matrix.col(1).array() < 1u << 31).all(), "the census is damaged");
  Entries entries;
  for (Index i = 0; i < matrix.rows(); ++i) entries.emplace_back(matrix(i, 0), matrix(i, 1));
  return entries;
}

void require_census_of(const Moments& moments, const Census& census) {
  const auto fits = [&](const RowMatrix& sums) {
    return sums.rows() == moments.classes() && sums.cols() == moments.features();
  };
  const Powers& powers = census.powers;
  require(std::all_of(census.rows.begin(), census.rows.end(),
                      [&](auto entry) { return entry.second < moments.classes(); }) &&
              (census.is_plentiful() || (fits(powers.second) && fits(powers.third) &&
                                         powers.fourth.size() == moments.features())),
          "the census and its moments disagree");
}

}  // namespace

void bind_scatter(py::module_& module) {
  py::class_<Moments>(module, "Moments")
      .def(py::init(&make_moments))
      .def("__reduce__",
           [](const py::object& self) {
             return reduced(self, {"counts", "origin", "means", "within"});
           })
      .def_readonly("counts", &Moments::counts)
      .def_readonly("origin", &Moments::origin)
      .def_readonly("means", &Moments::means)
      .def_readonly("squares", &Moments::squares)
      .def_readonly("within", &Moments::within);

  py::class_<Census>(module, "Census")
      .def(py::init([](const EntryMatrix& rows, const EntryMatrix& levels, RowMatrix second,
                       RowMatrix third, Eigen::RowVectorXd fourth) {
        require(second.allFinite() && third.allFinite() && fourth.allFinite(),
                "the census is damaged");
        return Census{as_entries(rows),
                      as_entries(levels),
                      {std::move(second), std::move(third), std::move(fourth)}};
      }))
      .def("__reduce__",
           [](const py::object& self) {
             return reduced(self, {"rows", "levels", "second", "third", "fourth"});
           })
      .def_property_readonly("is_plentiful", &Census::is_plentiful)
      .def_property_readonly("rows", [](const Census& c) { return as_matrix(c.rows); })
      .def_property_readonly("levels", [](const Census& c) { return as_matrix(c.levels); })
      .def_property_readonly("second", [](const Census& c) { return c.powers.second; })
      .def_property_readonly("third", [](const Census& c) { return c.powers.third; })
      .def_property_readonly("fourth", [](const Census& c) { return c.powers.fourth; });
  module.def("take_census", [](const OwnedRows& rows, const Moments& moments, bool is_plentiful) {
    require(rows.view.classes == moments.classes() && rows.view.x.cols == moments.features(),
            "the rows and their moments disagree");
    return compute([&] { return take_census(rows.view, moments, is_plentiful); });
  });
  module.def("merge_census", [](const Census& a, const Moments& a_moments, const Indices& a_places,
                                const Census& b, const Moments& b_moments, const Indices& b_places,
                                const Moments& merged) {
    const CensusPart parts[] = {{a, a_moments, a_places}, {b, b_moments, b_places}};
    for (const CensusPart& part : parts) {
      require(part.moments.features() == merged.features(), "the numbers of features differ");
      require_places(part.moments, part.places, merged.classes());
      require_census_of(part.moments, part.census);
    }
    return compute([&] { return merge(parts[0], parts[1], merged); });
  });

  py::class_<Statistics>(module, "Statistics")
      .def(py::init([](const Moments& moments, const OwnedRows* wide, double rows,
                       const Census* census) {
             if (census) require_census_of(moments, *census);
             require(wide ? wide->view.x.cols == moments.features() &&
                                wide->view.classes == moments.classes()
                          : moments.within.size() > 0,
                     "the rows and their moments disagree");
             require(rows > 0 && moments.counts.sum() > 0, "the rows have no weight");
             return Statistics{moments, wide ? &wide->view : nullptr, rows, census};
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 5>())
      .def("distinct_rows",
           [](const Statistics& statistics) {
             const Index classes = statistics.moments.classes();
             return compute([&]() -> Vector {
               if (statistics.wide_rows)
                 return distinct_rows(count_distinct(*statistics.wide_rows), classes);
               if (statistics.census) return distinct_rows(*statistics.census, classes);
               return statistics.weight_unit() * statistics.moments.counts;
             });
           })
      .def("within_times", [](const Statistics& statistics, const Matrix& directions) {
        require(directions.rows() == statistics.moments.features() && directions.cols() > 0,
                "a direction needs one entry per feature");
        return compute([&] { return within_times(statistics, directions); });
      });

  module.def("accumulate", [](const OwnedRows& rows, bool allow_single) {
    return compute([&] { return accumulate(rows.view, allow_single); });
  });
  module.def("accumulate_columns", [](const OwnedRows& rows) {
    return compute([&] { return accumulate_columns(rows.view); });
  });
  module.def("merge", [](const Moments& a, const Indices& a_places, const Moments& b,
                         const Indices& b_places, Index classes) {
    require(a.features() == b.features(), "the numbers of features differ");
    require_places(a, a_places, classes);
    require_places(b, b_places, classes);
    return compute([&] { return merge(a, a_places, b, b_places, classes); });
  });
  module.def("require_finite", [](const py::handle& x, Index first_number) {
    const Rows rows = any_rows_of(x, first_number);
    compute([&] { require_finite(rows, 0, rows.rows); });
  });
  // For the test of the plan, which counts what a machine with many cores would do.
  module.def("plan_gram", [](Index rows, Index cols, Index extra, bool of_bytes, int threads) {
    require(rows > 0 && cols > 0 && extra >= 0 && threads > 0, "the product must not be empty");
    const Multiplier& m = of_bytes ? kernels().bytes : kernels().floats.doubles;
    const ProductPlan plan(m, {rows, cols, cols, true, Blocks::upper, extra}, threads);
    py::list tiles;
    for (const auto& tile : plan.tiles)
      tiles.append(py::make_tuple(tile.b_col, tile.first, tile.end));
    using namespace py::literals;
    return py::dict("shares"_a = plan.shares, "panel_rows"_a = plan.panel_rows,
                    "group"_a = plan.group, "slices"_a = plan.slices, "block"_a = plan.block,
                    "tiles"_a = tiles, "lanes"_a = m.lanes, "speed"_a = 1 / relative_cost(m),
                    "lane_bytes"_a = m.lane_bytes, "rows_per_lane"_a = m.rows_per_lane);
  });
  module.def("between", [](const Moments& moments) {
    return compute([&] { return gram(between_factor(moments.means, moments.counts)); });
  });
}

}  // namespace pylda::bindings
