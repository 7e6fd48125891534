#pragma once

#include "bindings/bindings.hpp"

namespace pylda::bindings {

void bind_report(py::module_& module);

}  // namespace pylda::bindings
