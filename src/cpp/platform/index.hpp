#pragma once

#include <cstddef>
#include <cstdint>

namespace pylda {

using Index = std::ptrdiff_t;

/// The position of a row's class among the sorted classes.
using Code = std::int32_t;

// Static, because files built for different instruction sets must not share a copy.
static constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
static constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }
static constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }
static constexpr Index larger(Index a, Index b) { return a < b ? b : a; }

}  // namespace pylda
