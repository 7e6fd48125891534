// The 512-bit vector types. Tiles are sized for 32 registers.
#pragma once

// GCC 12 warns about the deliberately undefined operands inside its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "kernels/loops.hpp"

namespace pylda {
namespace {

struct Doubles {
  using Lane = double;
  using Vec = __m512d;
  static constexpr int kLanes = 8, kTileRows = 8, kTileVectors = 3, kDotRows = 4, kDotCount = 6;
  static Vec zero() { return _mm512_setzero_pd(); }
  static Vec broadcast(double value) { return _mm512_set1_pd(value); }
  /// The first `count` lanes, and zeros after them.
  template <class T>
  static Vec load(const T* from, Index count = kLanes) {
    const __mmask8 mask = __mmask8((1u << count) - 1);
    if constexpr (kIsFloat<T> && sizeof(T) == 8) {
      return count == kLanes ? _mm512_loadu_pd(from) : _mm512_maskz_loadu_pd(mask, from);
    } else if constexpr (kIsFloat<T> && sizeof(T) == 2) {
      return _mm512_cvtps_pd(_mm256_cvtph_ps(_mm_maskz_loadu_epi16(mask, from)));
    } else if constexpr (kIsFloat<T>) {
      return _mm512_cvtps_pd(count == kLanes ? _mm256_loadu_ps(from)
                                             : _mm256_maskz_loadu_ps(mask, from));
    } else if constexpr (sizeof(T) == 8) {
      const __m512i lanes = _mm512_maskz_loadu_epi64(mask, from);
      return kIsSigned<T> ? _mm512_cvtepi64_pd(lanes) : _mm512_cvtepu64_pd(lanes);
    } else if constexpr (sizeof(T) == 4) {
      const __m256i lanes = _mm256_maskz_loadu_epi32(mask, from);
      return kIsSigned<T> ? _mm512_cvtepi32_pd(lanes) : _mm512_cvtepu32_pd(lanes);
    } else if constexpr (sizeof(T) == 2) {
      const __m128i lanes = _mm_maskz_loadu_epi16(mask, from);
      return _mm512_cvtepi64_pd(kIsSigned<T> ? _mm512_cvtepi16_epi64(lanes)
                                             : _mm512_cvtepu16_epi64(lanes));
    } else {
      const __m128i lanes = count == kLanes
                                ? _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))
                                : _mm_maskz_loadu_epi8(mask, from);
      return _mm512_cvtepi64_pd(kIsSigned<T> ? _mm512_cvtepi8_epi64(lanes)
                                             : _mm512_cvtepu8_epi64(lanes));
    }
  }
  template <class T>
  static void store(T* to, Vec v, Index count = kLanes) {
    const __mmask8 mask = __mmask8((1u << count) - 1);
    if constexpr (sizeof(T) == 8) {
      count == kLanes ? _mm512_storeu_pd(to, v) : _mm512_mask_storeu_pd(to, mask, v);
    } else if constexpr (sizeof(T) == 4) {
      const __m256 lanes = _mm512_cvtpd_ps(v);
      count == kLanes ? _mm256_storeu_ps(to, lanes) : _mm256_mask_storeu_ps(to, mask, lanes);
    } else {
      _mm_mask_storeu_epi8(to, mask, _mm512_cvtepi64_epi8(_mm512_cvttpd_epi64(v)));
    }
  }
  static void transpose(Vec (&v)[kLanes]) {
    Vec pairs[kLanes], quads[kLanes];
    PYLDA_UNROLL for (int l = 0; l < kLanes; l += 2) {
      pairs[l] = _mm512_unpacklo_pd(v[l], v[l + 1]);
      pairs[l + 1] = _mm512_unpackhi_pd(v[l], v[l + 1]);
    }
    PYLDA_UNROLL for (int half = 0; half < 4; ++half) {
      const int l = half / 2 * 4 + half % 2;
      quads[l] = _mm512_shuffle_f64x2(pairs[l], pairs[l + 2], 0x88);
      quads[l + 2] = _mm512_shuffle_f64x2(pairs[l], pairs[l + 2], 0xdd);
    }
    PYLDA_UNROLL for (int l = 0; l < 4; ++l) {
      v[l] = _mm512_shuffle_f64x2(quads[l], quads[l + 4], 0x88);
      v[l + 4] = _mm512_shuffle_f64x2(quads[l], quads[l + 4], 0xdd);
    }
  }
  static Vec add(Vec a, Vec b) { return _mm512_add_pd(a, b); }
  static Vec subtract(Vec a, Vec b) { return _mm512_sub_pd(a, b); }
  static Vec multiply(Vec a, Vec b) { return _mm512_mul_pd(a, b); }
  static Vec multiply_add(Vec sum, Vec a, Vec b) { return _mm512_fmadd_pd(a, b, sum); }
  static Vec maximum(Vec a, Vec b) { return _mm512_max_pd(a, b); }
  static Vec if_greater(Vec a, Vec b, Vec then, Vec otherwise) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), otherwise, then);
  }
  /// The power of two whose exponent field is the lowest bits of v.
  static Vec as_exponent(Vec v) {
    return _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(v), 52));
  }
  static double total(Vec v) { return _mm512_reduce_add_pd(v); }
  /// Adds to what is there or, given a `start`, to that.
  static void add_to(double* out, double factor, Vec v, const double* start) {
    store(out, multiply_add(start ? broadcast(*start) : load(out), broadcast(factor), v));
  }
};

struct Singles {
  using Lane = float;
  using Vec = __m512;
  static constexpr int kLanes = 16, kTileRows = 8, kTileVectors = 3;
  static Vec zero() { return _mm512_setzero_ps(); }
  static Vec broadcast(float value) { return _mm512_set1_ps(value); }
  static Vec load(const float* from) { return _mm512_loadu_ps(from); }
  static void store(float* to, Vec v) { _mm512_storeu_ps(to, v); }
  static Vec multiply(Vec a, Vec b) { return _mm512_mul_ps(a, b); }
  static Vec multiply_add(Vec sum, Vec a, Vec b) { return _mm512_fmadd_ps(a, b, sum); }
  static Vec root(Vec v) { return _mm512_sqrt_ps(v); }
  static void add_to(double* out, double factor, Vec v, const double* start) {
    const __m256 high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(v), 1));
    Doubles::add_to(out, factor, _mm512_cvtps_pd(_mm512_castps512_ps256(v)), start);
    Doubles::add_to(out + 8, factor, _mm512_cvtps_pd(high), start);
  }
};

/// What an 8-bit kernel needs besides its own load and multiply_add.
struct Integers {
  using Lane = std::uint32_t;
  using Vec = __m512i;
  static constexpr int kLanes = 16, kTileRows = 8;
  static Vec zero() { return _mm512_setzero_si512(); }
  static Vec broadcast(Lane value) { return _mm512_set1_epi32(static_cast<int>(value)); }
  static Vec load(const Lane* from) { return _mm512_loadu_si512(from); }
  static void store(Lane* to, Vec v) { _mm512_storeu_si512(to, v); }
  static Vec insert(Vec v, const std::uint8_t* from, int bit) {
    const Vec wide = _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    return _mm512_or_si512(v, _mm512_slli_epi32(wide, bit));
  }
  static void add_to(double* out, double factor, Vec v, const double* start) {
    Doubles::add_to(out, factor, _mm512_cvtepi32_pd(_mm512_castsi512_si256(v)), start);
    Doubles::add_to(out + 8, factor, _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64(v, 1)), start);
  }
};

}  // namespace
}  // namespace pylda
