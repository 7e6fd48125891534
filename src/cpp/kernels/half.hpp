#pragma once

#include <string.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

#include "platform/index.hpp"

namespace pylda {
namespace {

/// A float16. Kernels only ever widen it, which is exact.
struct Half {
  std::uint16_t bits;

  operator float() const {
#ifdef __F16C__
    return _cvtsh_ss(bits);
#else
    const std::uint32_t magnitude = bits & 0x7fff;
    // The exponent's bias grows by 112, and that of infinity and NaN stays all ones.
    const std::uint32_t widened = (magnitude << 13) + ((magnitude < 0x7c00 ? 112 : 224) << 23);
    float value;
    memcpy(&value, &widened, sizeof value);
    if (magnitude < 0x400) value = float(magnitude) * 0x1p-24f;  // Subnormal.
    return bits >> 15 ? -value : value;
#endif
  }
};

}  // namespace
}  // namespace pylda
