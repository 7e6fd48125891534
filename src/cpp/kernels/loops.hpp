// The shapes of loop that the kernels share.
#pragma once

#ifdef _M_X64
#include <xmmintrin.h>
#endif

#include "kernels/half.hpp"
#include "kernels/kernels.hpp"

namespace pylda {
namespace {

template <class T>
constexpr bool kIsFloat = T(0.5) != T(0);
template <>
[[maybe_unused]] constexpr bool kIsFloat<Half> = true;
template <class T>
constexpr bool kIsSigned = T(-1) < T(1);

/// Calls `function` with a value of the C++ type that `dtype` names.
template <class Function>
void with_type(Dtype dtype, Function function) {
  switch (dtype) {  // clang-format off
    case Dtype::f8: return function(double{});
    case Dtype::f4: return function(float{});
    case Dtype::f2: return function(Half{});
    case Dtype::u1: return function(std::uint8_t{});
    case Dtype::u2: return function(std::uint16_t{});
    case Dtype::u4: return function(std::uint32_t{});
    case Dtype::u8: return function(std::uint64_t{});
    case Dtype::i1: return function(std::int8_t{});
    case Dtype::i2: return function(std::int16_t{});
    case Dtype::i4: return function(std::int32_t{});
    case Dtype::i8: return function(std::int64_t{});
  }  // clang-format on
}

/// Calls `function` with the block's data as a pointer of its real type.
template <class Function>
void with_source(const Block& block, Function function) {
  switch (block.dtype) {
    case Dtype::f8:
      return function(static_cast<const double*>(block.data));
    case Dtype::f4:
      return function(static_cast<const float*>(block.data));
    case Dtype::f2:
      return function(static_cast<const Half*>(block.data));
    default:
      return function(static_cast<const std::uint8_t*>(block.data));
  }
}

/// A count that is known to fill a vector, so that its loads and stores need no mask.
template <Index kCount>
struct Whole {
  constexpr operator Index() const { return kCount; }
};

/// Calls function(first, count) for each vector's worth of `size`.
template <int kLanes, class Function>
PYLDA_INLINE void for_vectors(Index size, const Function& function) {
  Index first = 0;
  for (; first + kLanes <= size; first += kLanes) function(first, Whole<kLanes>{});
  if (first < size) function(first, size - first);
}

/// Fetches into L2 the memory that lies `ahead` bytes on, which need not exist.
inline void prefetch([[maybe_unused]] const void* from, [[maybe_unused]] Index ahead) {
#ifdef __GNUC__
  __builtin_prefetch(reinterpret_cast<const void*>(std::uintptr_t(from) + ahead), 0, 2);
#elif defined(_M_X64)
  _mm_prefetch(reinterpret_cast<const char*>(std::uintptr_t(from) + ahead), _MM_HINT_T1);
#endif
}

/// How many bytes ahead to fetch, when lines of `bytes` are read `together` at a time. Hardware
/// does not foresee short lines that lie far apart, or several that are read side by side.
inline Index fetch_distance(Index bytes, Index step, Index together) {
  return round_up(divide_up(4096, bytes), together) * step;
}

/// Calls function(first, count) for parts of `size` that are as even as can be, and none over
/// `most`.
template <class Function>
void for_even_parts(Index size, Index most, Function function) {
  if (size == 0) return;
  const Index parts = divide_up(size, most), least = size / parts, longer = size % parts;
  for (Index part = 0; part < parts; ++part) {
    function(part * least + smaller(part, longer), least + (part < longer));
  }
}

}  // namespace
}  // namespace pylda
