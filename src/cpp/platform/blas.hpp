// The few routines that are borrowed from the host's BLAS and LAPACK. Their threads are left as
// the host has set them.
#pragma once

#include <functional>
#include <mutex>

#include "platform/index.hpp"

namespace pylda::blas {

enum Routine { dgemm, sgemm, dsyrk, ssyrk, dlaed4, dstein, kRoutineCount };

/// The most rows or columns that a product is given. Threaded OpenBLAS overruns a buffer in dsyrk
/// from an order of about 23,000.
constexpr Index kLargestOrder = 4096;

/// Fills the table of routines. The wheel links no BLAS; the host lends its own.
void load(const std::function<void*(const char* name)>& find);

void* address(Routine routine);

/// Keeps our other threads out of BLAS. Concurrent calls into threaded OpenBLAS have corrupted
/// results.
std::unique_lock<std::mutex> lock();

/// Calls a Fortran routine that starts no threads. Every argument is a pointer.
template <class... Arguments>
void call(Routine routine, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments*...)>(address(routine))(arguments...);
}

/// Calls one that may start threads.
template <class... Arguments>
void call_alone(Routine routine, Arguments*... arguments) {
  const auto held = lock();
  call(routine, arguments...);
}

}  // namespace pylda::blas
