#include "platform/host.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "platform/thread_pool.hpp"

namespace pylda {
namespace {

using Clock = std::chrono::steady_clock;

// Some 40 µs of arithmetic: twice what starting a thread costs its parent.
constexpr double kWorkPerThread = 1.5e6;
// Asking the host takes Python's lock, so it is done no more often than a person would notice.
constexpr auto kInterruptInterval = std::chrono::milliseconds(50);
// Smaller requests are not worth the system call.
constexpr double kUncheckedBytes = 64e6;

struct Cancelled {};

Host host{[] { return 1; }, [] {}, [](double, const char*) {}};

// The host's thread limit, or 0 until this call first needs it.
thread_local int known_limit = 0;
// Only the thread that called into the core may call the host. Workers do not.
thread_local bool is_caller = false;
thread_local Clock::time_point last_check;
// Shared by the threads of the parallel loop that this thread is in, and null outside one.
thread_local std::atomic<bool>* loop_cancelled = nullptr;

}  // namespace

void set_host(const Host& new_host) { host = new_host; }

void begin_call() {
  known_limit = 0;
  is_caller = true;
  last_check = Clock::now();
}

bool in_parallel_loop() { return loop_cancelled != nullptr; }

int threads_for(double work) {
  if (in_parallel_loop() || work < 2 * kWorkPerThread) return 1;
  if (known_limit == 0) known_limit = std::max(host.thread_limit(), 1);
  return static_cast<int>(std::min<double>(known_limit, work / kWorkPerThread));
}

void check_interrupt() {
  if (loop_cancelled && *loop_cancelled) throw Cancelled{};
  if (!is_caller || Clock::now() - last_check < kInterruptInterval) return;
  try {
    host.check_interrupt();
  } catch (...) {
    if (loop_cancelled) *loop_cancelled = true;
    throw;
  }
  last_check = Clock::now();
}

void require_doubles(double count, const char* purpose) {
  const double bytes = count * sizeof(double);
  if (is_caller && bytes > kUncheckedBytes) host.require_memory(bytes, purpose);
}

void prefer_large_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kLargePage = 2 << 20;
  if (bytes < 2 * kLargePage || !std::align(kLargePage, kLargePage, start, bytes)) return;
  madvise(start, bytes - bytes % kLargePage, MADV_HUGEPAGE);
#endif
}

void set_to_zero(double* values, Index count) {
  constexpr Index kStep = 1 << 18;  // One large page.
  if (count < 2 * kStep) return void(std::fill_n(values, count, 0.0));
  parallel_for(divide_up(count, kStep), threads_for(16.0 * count), [&](Index part) {
    std::fill_n(values + part * kStep, smaller(kStep, count - part * kStep), 0.0);
  });
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& task) {
  if (threads <= 1 || count <= 1) {
    for (Index index = 0; index < count; ++index) {
      if (index > 0) check_interrupt();
      task(index);
    }
    return;
  }
  std::atomic<Index> next{0};
  std::atomic<bool> cancelled{false};
  std::mutex mutex;
  std::exception_ptr error;
  Index failed_index = count;
  const auto work = [&] {
    loop_cancelled = &cancelled;
    for (Index index = next++; index < count; index = next++) {
      try {
        check_interrupt();
        task(index);
      } catch (const Cancelled&) {
        break;
      } catch (...) {
        const std::lock_guard lock(mutex);
        next = count;
        if (index < failed_index) error = std::current_exception();
        failed_index = std::min(index, failed_index);
      }
    }
    loop_cancelled = nullptr;
  };
  run_on_pool(int(smaller(threads, count)) - 1, work);
  if (error) std::rethrow_exception(error);
}

}  // namespace pylda
