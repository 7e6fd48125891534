#include "bindings/bindings.hpp"

#include <cstdlib>
#include <cstring>

#include "kernels/dispatch.hpp"
#include "platform/blas.hpp"

namespace pylda::bindings {
namespace {

/// SciPy exports its BLAS and LAPACK to Cython as capsules, each named by its C signature.
void* find_in_scipy(const char* name) {
  for (const char* library : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    const py::dict exported = py::module_::import(library).attr("__pyx_capi__");
    if (!exported.contains(name)) continue;
    const py::capsule capsule = exported[name];
    if (std::strstr(capsule.name(), "(int *") || std::strstr(capsule.name(), " int *")) {
      return capsule.get_pointer();
    }
    throw py::import_error(std::string("pylda needs a SciPy whose BLAS takes 32-bit integers, as "
                                       "its wheels do, but ") +
                           name + " is " + capsule.name());
  }
  throw py::import_error(std::string("SciPy does not export ") + name);
}

py::object threads(const char* name) {
  return py::module_::import("pylda._runtime.threads").attr(name);
}
py::object memory(const char* name) {
  return py::module_::import("pylda._runtime.memory").attr(name);
}

}  // namespace

void bind_platform(py::module_& module) {
  blas::load(find_in_scipy);
  threads("register_with_threadpoolctl")();
  set_host({[] {
              const py::gil_scoped_acquire acquired;
              return threads("thread_limit")().cast<int>();
            },
            [] {
              const py::gil_scoped_acquire acquired;
              if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            },
            [](double bytes, const char* purpose) {
              const py::gil_scoped_acquire acquired;
              memory("require_memory")(bytes, purpose);
            }});
  if (const char* name = std::getenv("PYLDA_KERNEL"); name && *name) use_kernels(name);
  module.def("supported_kernels", [] {
    std::vector<std::string> names;
    for (const Kernels& supported : supported_kernels()) names.emplace_back(supported.name);
    return names;
  });
  module.def("current_kernel", [] { return kernels().name; });
  module.def("use_kernel", use_kernels);
}

}  // namespace pylda::bindings

/// By this symbol threadpoolctl tells this library from others that are named _core.
extern "C" PYBIND11_EXPORT void pylda_thread_pool() {}

PYBIND11_MODULE(_core, module) {
  using namespace pylda::bindings;
  bind_platform(module);
  bind_rows(module);
  bind_scatter(module);
  bind_covariance(module);
  bind_solve(module);
  bind_score(module);
  bind_faces(module);
  bind_evaluation(module);
  bind_study(module);
}
