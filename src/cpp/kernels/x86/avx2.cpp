#include "kernels/x86/vectors256.hpp"

#include "kernels/tables.hpp"

namespace pylda {
namespace {

/// Pixels widened to 16 bits. The 8-bit vpmaddubsw saturates, so it would not be exact.
struct Pairs : Integers {
  static constexpr int kRowsPerLane = 2, kTileVectors = 2, kRightBias = 0;
  static Vec multiply_add(Vec sum, Vec a, Vec b) {
#ifdef PYLDA_GCC
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(a, b)));
    return sum;
#else
    return _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
#endif
  }
};

}  // namespace

const FloatKernels kAvx2Floats = float_kernels<Doubles, Singles>();
const Multiplier kAvx2Bytes = byte_multiplier<Pairs>();

}  // namespace pylda
