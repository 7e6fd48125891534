#pragma once

#include <functional>

#include "platform/index.hpp"

namespace pylda {

/// What the core asks of the program that embeds it, and only on behalf of large jobs.
struct Host {
  int (*thread_limit)();
  /// Throws if the user has asked to stop.
  void (*check_interrupt)();
  /// Throws if that many bytes are not to be had.
  void (*require_memory)(double bytes, const char* purpose);
};

void set_host(const Host& host);

/// Marks the start of a call into the core: the thread limit may have changed since the last.
void begin_call();

/// The threads worth starting for `work` vectorised multiply-adds. Inside a parallel loop, one.
int threads_for(double work);

/// Whether this thread is one of several in a parallel_for.
bool in_parallel_loop();

/// Runs task(index) for each index below `count`, on up to `threads` workers.
/// Rethrows the exception of the lowest failed index, so that errors name the first bad row.
void parallel_for(Index count, int threads, const std::function<void(Index)>& task);

/// Throws if the user has asked to stop, or if another worker of this loop has been told so.
void check_interrupt();

/// Asks for large pages behind memory not yet touched. Faulting in small ones can take longer
/// than the arithmetic on them.
void prefer_large_pages(void* start, std::size_t bytes);

/// An uninitialised matrix that may be large.
template <class Matrix>
Matrix allocate(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  prefer_large_pages(matrix.data(), matrix.size() * sizeof(double));
  return matrix;
}

/// On several threads if there are many, since the first touch of a page is slow.
void set_to_zero(double* values, Index count);

template <class Matrix>
Matrix allocate_zeros(Index rows, Index cols) {
  Matrix matrix = allocate<Matrix>(rows, cols);
  set_to_zero(matrix.data(), matrix.size());
  return matrix;
}

/// Refuses, before anything is allocated, `count` doubles that would not fit in memory.
void require_doubles(double count, const char* purpose);

}  // namespace pylda
