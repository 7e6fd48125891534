#include "platform/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

#ifndef _MSC_VER
#include <pthread.h>
#include <sched.h>
#endif

namespace pylda {
namespace {

// An idle worker spins this long for more work, and then exits. That is enough to be reused by the
// next loop or call, and leaves no thread to burn a core or for a forked child to wait on.
constexpr auto kSpinTime = std::chrono::microseconds(400);

/// The workers of one calling thread.
struct ThreadPool {
  std::mutex mutex;
  std::condition_variable all_finished;
  const std::function<void()>* work = nullptr;
  /// The workers that exist, that `work` could still use, and that are running it.
  /// Changed only under the mutex; atomic so that they can be watched without it.
  std::atomic<int> alive{0}, wanted{0}, working{0};
};

std::shared_ptr<ThreadPool>& own_pool() {
  using Pointer = std::shared_ptr<ThreadPool>;
#ifdef __MINGW32__
  // MinGW frees a thread_local before it runs its destructor, which then corrupts the heap.
  static const pthread_key_t key = [] {
    pthread_key_t made;
    if (pthread_key_create(&made, [](void* pool) { delete static_cast<Pointer*>(pool); }) != 0) {
      throw std::bad_alloc();
    }
    return made;
  }();
  if (!pthread_getspecific(key) && pthread_setspecific(key, new Pointer) != 0) {
    throw std::bad_alloc();
  }
  return *static_cast<Pointer*>(pthread_getspecific(key));
#else
  thread_local Pointer pool;
  return pool;
#endif
}

/// Locks once `is_ready` holds, or regardless after kSpinTime. It spins, since waking from sleep
/// takes as long as a small loop.
template <class Condition>
std::unique_lock<std::mutex> lock_when(ThreadPool& pool, Condition is_ready) {
  std::unique_lock lock(pool.mutex, std::defer_lock);
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < deadline) {
    if (is_ready() && lock.try_lock()) {
      if (is_ready()) return lock;
      lock.unlock();
    }
    std::this_thread::yield();
  }
  lock.lock();
  return lock;
}

std::unique_lock<std::mutex> spin_lock(ThreadPool& pool) {
  return lock_when(pool, [] { return true; });
}

void worker_loop(const std::shared_ptr<ThreadPool> pool) {
  for (;;) {
    auto lock = lock_when(*pool, [&] { return pool->wanted > 0; });
    if (pool->wanted == 0) {
      --pool->alive;
      return;
    }
    --pool->wanted, ++pool->working;
    lock.unlock();
    (*pool->work)();
    lock = spin_lock(*pool);
    pool->wanted = 0;  // `work` returns only when no task is left to start.
    if (--pool->working == 0) pool->all_finished.notify_one();
  }
}

/// After a NumPy call, idle BLAS threads spin. Linux then sees every core as busy and would leave
/// a new worker on its parent's core, although the spinning threads would yield theirs at once.
void move_off_this_core([[maybe_unused]] std::thread& worker) {
#ifdef __linux__
  cpu_set_t cores;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  CPU_CLR(here, &cores);
  if (CPU_COUNT(&cores) > 0) pthread_setaffinity_np(worker.native_handle(), sizeof cores, &cores);
#endif
}

#ifndef _WIN32
/// A child must not count on workers that exist only in its parent.
[[maybe_unused]] const int kForkGuard = pthread_atfork(
    [] {
      while (own_pool() && own_pool()->alive > 0) std::this_thread::yield();
      own_pool().reset();
    },
    nullptr, nullptr);
#endif

}  // namespace

void run_on_pool(int workers, const std::function<void()>& work) {
  if (!own_pool()) own_pool() = std::make_shared<ThreadPool>();
  // Moved out of own_pool, or the fork handler would wait for busy workers if a signal handler
  // forked inside `work`.
  const std::shared_ptr<ThreadPool> pool = std::move(own_pool());
  auto lock = spin_lock(*pool);
  try {
    for (; pool->alive < workers; ++pool->alive) {
      std::thread worker(worker_loop, pool);
      move_off_this_core(worker);
      worker.detach();
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give; those that started share the work.
  }
  pool->work = &work;
  pool->wanted = workers;
  lock.unlock();
  work();
  const auto is_finished = [&] { return pool->working == 0; };
  lock = lock_when(*pool, is_finished);
  pool->wanted = 0;
  pool->all_finished.wait(lock, is_finished);
  own_pool() = pool;
}

}  // namespace pylda
