#include "platform/blas.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace pylda::blas {
namespace {

constexpr const char* kNames[kRoutineCount] = {"dgemm", "sgemm",  "dsyrk",
                                               "ssyrk", "dlaed4", "dstein"};

void* table[kRoutineCount];
std::mutex mutex;

}  // namespace

void load(const std::function<void*(const char*)>& find) {
  for (int routine = 0; routine < kRoutineCount; ++routine) table[routine] = find(kNames[routine]);
#ifndef _WIN32
  // A child must not inherit the lock from a thread that does not exist there.
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
#endif
}

void* address(Routine routine) { return table[routine]; }

std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex); }

}  // namespace pylda::blas
