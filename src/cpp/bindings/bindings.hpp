// What the binding files share. Every shape and index is checked here or in them, so that no
// argument from Python can make the core read out of bounds.
#pragma once

#include "platform/types.hpp"

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "platform/host.hpp"
#include "rows/rows.hpp"

namespace pylda::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

/// Runs a kernel with the GIL released.
template <class Function>
auto compute(Function function) {
  const py::gil_scoped_release released;
  begin_call();
  return function();
}

Rows rows_of(const py::array& x, Index first_number = 0);
/// The same for an array, `Columns` or `SparseRows`.
Rows any_rows_of(const py::handle& x, Index first_number);

void require_codes(const Array<Code>& codes, Index rows, Index classes);

/// Compressed rows that keep their arrays alive.
struct OwnedSparse {
  Array<std::int64_t> starts;
  Array<std::int32_t> columns;
  py::array values;
  Index cols;
  SparseRows view;
};

/// LabelledRows that keep their arrays alive.
struct OwnedRows {
  py::object x;
  Array<Code> codes;
  std::optional<Array<double>> weights;
  LabelledRows view;
};

void bind_platform(py::module_& module);
void bind_rows(py::module_& module);
void bind_scatter(py::module_& module);
void bind_covariance(py::module_& module);
void bind_solve(py::module_& module);
void bind_score(py::module_& module);
void bind_faces(py::module_& module);
void bind_evaluation(py::module_& module);
void bind_study(py::module_& module);

}  // namespace pylda::bindings
