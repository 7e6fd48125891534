#include "bindings/bindings.hpp"

#include <algorithm>

#include "rows/labels.hpp"

namespace pylda::bindings {
namespace {

Dtype dtype_of(const py::dtype& dtype) {
  constexpr Dtype kUnsigned[] = {Dtype::u1, Dtype::u2, Dtype::u4, Dtype::u8};
  constexpr Dtype kSigned[] = {Dtype::i1, Dtype::i2, Dtype::i4, Dtype::i8};
  const char kind = dtype.kind();
  const Index size = dtype.itemsize();
  const int log_size = size == 8 ? 3 : int(size / 2);
  require(dtype.byteorder() != (PY_LITTLE_ENDIAN ? '>' : '<'), "X must have native byte order");
  if (kind == 'u' || kind == 'b') return kUnsigned[log_size];
  if (kind == 'i') return kSigned[log_size];
  require(kind == 'f' && size <= 8, "X must hold integers, or floats of up to 64 bits");
  return size == 2 ? Dtype::f2 : size == 4 ? Dtype::f4 : Dtype::f8;
}

/// A table whose columns lie apart. It keeps them alive.
struct Columns {
  std::vector<py::array> arrays;
  std::vector<Strided> views;
  Dtype read_as;

  Columns(std::vector<py::array> given, bool single)
      : arrays(std::move(given)), read_as(single ? Dtype::f4 : Dtype::f8) {
    require(!arrays.empty(), "X must have columns");
    for (const py::array& each : arrays) {
      require(each.ndim() == 1 && each.size() == arrays[0].size(), "the columns must be alike");
      views.push_back({static_cast<const char*>(each.data()), dtype_of(each.dtype()), each.size(),
                       1, each.strides(0), each.itemsize()});
    }
  }
};

OwnedSparse own_sparse(Array<std::int64_t> starts, Array<std::int32_t> columns, py::array values,
                       Index cols) {
  require(values.ndim() == 2 && values.shape(0) == 1, "the values must be a matrix of one row");
  const Strided entries{static_cast<const char*>(values.data()),
                        dtype_of(values.dtype()),
                        1,
                        values.shape(1),
                        values.strides(0),
                        values.strides(1)};
  const std::int64_t *first = starts.data(), *last = first + starts.size();
  require(starts.size() > 0 && *first == 0 && std::is_sorted(first, last) &&
              last[-1] <= smaller(columns.size(), entries.cols),
          "The sparse matrix is damaged: its rows point past its entries.");
  const SparseRows view{first, columns.data(), entries, starts.size() - 1};
  return {std::move(starts), std::move(columns), std::move(values), cols, view};
}

/// Sparse rows that are to be read in dense parts, which are found by bisection.
Rows rows_of_sparse(const OwnedSparse& x, Index first_number) {
  require(0 < x.cols && x.cols <= std::numeric_limits<int>::max(),
          "X must have from 1 to 2³¹ − 1 columns");
  for (Index i = 0; i < x.view.rows; ++i) {
    const auto *first = x.view.columns + x.view.starts[i],
               *last = x.view.columns + x.view.starts[i + 1];
    require(std::adjacent_find(first, last, std::greater_equal()) == last,
            "The sparse matrix must have sorted columns and no duplicates.");
    require(first == last || (*first >= 0 && last[-1] < x.cols),
            "The sparse matrix is damaged: an entry lies outside its columns.");
  }
  const Strided shape{nullptr, x.view.values.dtype, x.view.rows, x.cols, 0, 0};
  return {shape, first_number, nullptr, nullptr, &x.view};
}

OwnedRows own_rows(py::object x, Array<Code> codes, std::optional<Array<double>> weights,
                   Index classes, Index first_number) {
  const Rows rows = any_rows_of(x, first_number);
  require(rows.rows > 0, "X has no rows");
  require_codes(codes, rows.rows, classes);
  require(!weights || weights->size() == rows.rows, "there must be one weight per row");
  const LabelledRows view{rows, codes.data(), weights ? weights->data() : nullptr, classes};
  return {std::move(x), std::move(codes), std::move(weights), view};
}

}  // namespace

Rows rows_of(const py::array& x, Index first_number) {
  require(x.ndim() == 2 && x.shape(1) > 0, "X must be a matrix with columns");
  require(x.shape(1) <= std::numeric_limits<int>::max(), "X has more than 2³¹ − 1 columns");
  return {{static_cast<const char*>(x.data()), dtype_of(x.dtype()), x.shape(0), x.shape(1),
           x.strides(0), x.strides(1)},
          first_number};
}

Rows any_rows_of(const py::handle& x, Index first_number) {
  if (py::isinstance<py::array>(x))
    return rows_of(py::reinterpret_borrow<py::array>(x), first_number);
  if (py::isinstance<OwnedSparse>(x))
    return rows_of_sparse(x.cast<const OwnedSparse&>(), first_number);
  const Columns& table = x.cast<const Columns&>();
  const Strided shape{nullptr, table.read_as, table.views[0].rows, Index(table.views.size()), 0, 0};
  return {shape, first_number, nullptr, table.views.data()};
}

void require_codes(const Array<Code>& codes, Index rows, Index classes) {
  const Eigen::Map<const Eigen::ArrayXi> all(codes.data(), codes.size());
  require(codes.size() == rows && (rows == 0 || (all.minCoeff() >= 0 && all.maxCoeff() < classes)),
          "there must be one class per row");
}

void bind_rows(py::module_& module) {
  py::class_<Columns>(module, "Columns")
      .def(py::init<std::vector<py::array>, bool>())
      .def("__len__", [](const Columns& table) { return table.views[0].rows; });
  py::class_<OwnedSparse>(module, "SparseRows")
      .def(py::init(&own_sparse), py::arg("starts"), py::arg("columns"), py::arg("values"),
           py::arg("n_columns") = 0)
      .def("__len__", [](const OwnedSparse& x) { return x.view.rows; });
  py::class_<OwnedRows>(module, "LabelledRows").def(py::init(&own_rows));

  module.def("copy_finite", [](const py::array& x, py::array out, Index first_number) {
    const Rows from = rows_of(x, first_number), to = rows_of(out);
    require(from.dtype == to.dtype && from.rows == to.rows && from.cols == to.cols &&
                (out.flags() & py::array::c_style),
            "out must be contiguous and like X");
    void* data = out.mutable_data();
    compute([&] { copy_finite(from, data); });
  });
  module.def("number_labels", [](const py::array& labels) {
    require(labels.ndim() == 1 && labels.itemsize() > 0 && (labels.flags() & py::array::c_style),
            "labels must be contiguous");
    const auto* data = static_cast<const char*>(labels.data());
    const Index count = labels.size(), size = labels.itemsize();
    Array<Code> codes(count);
    Code* out = codes.mutable_data();
    const Indices firsts = compute([&] { return number_labels(data, count, size, out); });
    return py::make_tuple(codes, Array<Index>(firsts.size(), firsts.data()));
  });
  module.def("renumber",
             [](py::array_t<Code, py::array::c_style> codes, const Array<Index>& order) {
               require_codes(codes, codes.size(), order.size());
               renumber(codes.mutable_data(), codes.size(), order.data(), order.size());
             });
}

}  // namespace pylda::bindings
