#include "kernels/x86/vectors512.hpp"

#include "kernels/tables.hpp"

namespace pylda {
namespace {

/// vpdpbusd multiplies unsigned by signed bytes; flipping the top bit turns x into x − 128.
struct Quads : Integers {
  static constexpr int kRowsPerLane = 4, kTileVectors = 3, kRightBias = 128;
  static Vec load(const Lane* from) {
    return _mm512_xor_si512(Integers::load(from), broadcast(0x80808080));
  }
  static Vec multiply_add(Vec sum, Vec a, Vec b) {
#ifdef PYLDA_GCC
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return _mm512_dpbusd_epi32(sum, a, b);
#endif
  }
};

}  // namespace

const Multiplier kAvx512VnniBytes = byte_multiplier<Quads>();

}  // namespace pylda
