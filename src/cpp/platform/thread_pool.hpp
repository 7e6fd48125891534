#pragma once

#include <functional>

namespace pylda {

/// Runs `work`, which must not throw, on this thread and on up to `workers` others, and returns
/// when all have finished it. A worker that starts after another has finished skips it.
void run_on_pool(int workers, const std::function<void()>& work);

}  // namespace pylda
