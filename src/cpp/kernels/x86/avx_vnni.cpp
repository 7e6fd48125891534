#include "kernels/x86/vectors256.hpp"

#include "kernels/tables.hpp"

namespace pylda {
namespace {

/// vpdpbusd multiplies unsigned by signed bytes; flipping the top bit turns x into x − 128.
struct Quads : Integers {
  static constexpr int kRowsPerLane = 4, kTileVectors = 2, kRightBias = 128;
  static Vec load(const Lane* from) {
    return _mm256_xor_si256(Integers::load(from), broadcast(0x80808080));
  }
  static Vec multiply_add(Vec sum, Vec a, Vec b) {
#ifdef PYLDA_GCC
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
#else
    return _mm256_dpbusd_avx_epi32(sum, a, b);
#endif
  }
};

}  // namespace

const Multiplier kAvxVnniBytes = byte_multiplier<Quads>();

}  // namespace pylda
