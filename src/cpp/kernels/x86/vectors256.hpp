// The 256-bit vector types. Tiles are sized for 16 registers.
#pragma once

#include <immintrin.h>
#include <string.h>

#include "kernels/loops.hpp"

namespace pylda {
namespace {

struct Doubles {
  using Lane = double;
  using Vec = __m256d;
  static constexpr int kLanes = 4, kTileRows = 4, kTileVectors = 3, kDotRows = 3, kDotCount = 4;
  static Vec zero() { return _mm256_setzero_pd(); }
  static Vec broadcast(double value) { return _mm256_set1_pd(value); }
  /// The first `count` lanes, and zeros after them.
  template <class T>
  static Vec load(const T* from, Index count = kLanes) {
    if (count == kLanes) {
      if constexpr (kIsFloat<T> && sizeof(T) == 8) {
        return _mm256_loadu_pd(from);
      } else if constexpr (kIsFloat<T> && sizeof(T) == 2) {
        return _mm256_cvtps_pd(
            _mm_cvtph_ps(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
      } else if constexpr (kIsFloat<T>) {
        return _mm256_cvtps_pd(_mm_loadu_ps(from));
      } else if constexpr (sizeof(T) < 4 || (sizeof(T) == 4 && kIsSigned<T>)) {
        __m128i lanes = _mm_setzero_si128();
        memcpy(&lanes, from, kLanes * sizeof(T));
        if (sizeof(T) == 2)
          lanes = kIsSigned<T> ? _mm_cvtepi16_epi32(lanes) : _mm_cvtepu16_epi32(lanes);
        if (sizeof(T) == 1)
          lanes = kIsSigned<T> ? _mm_cvtepi8_epi32(lanes) : _mm_cvtepu8_epi32(lanes);
        return _mm256_cvtepi32_pd(lanes);
      }
    }
    const auto lane = [&](Index l) { return l < count ? double(from[l]) : 0; };
    return _mm256_set_pd(lane(3), lane(2), lane(1), lane(0));
  }
  template <class T>
  static void store(T* to, Vec v, Index count = kLanes) {
    if (count == kLanes) {
      if constexpr (sizeof(T) == 8) {
        return _mm256_storeu_pd(to, v);
      } else if constexpr (sizeof(T) == 4) {
        return _mm_storeu_ps(to, _mm256_cvtpd_ps(v));
      } else {
        const __m128i lanes = _mm_shuffle_epi8(_mm256_cvttpd_epi32(v), _mm_set1_epi32(0x0c080400));
        memcpy(to, &lanes, kLanes);
        return;
      }
    }
    double lanes[kLanes];
    _mm256_storeu_pd(lanes, v);
    PYLDA_UNROLL for (Index l = 0; l < kLanes - 1; ++l) {
      if (l < count) to[l] = T(lanes[l]);
    }
  }
  static void transpose(Vec (&v)[kLanes]) {
    const Vec pairs[] = {_mm256_unpacklo_pd(v[0], v[1]), _mm256_unpackhi_pd(v[0], v[1]),
                         _mm256_unpacklo_pd(v[2], v[3]), _mm256_unpackhi_pd(v[2], v[3])};
    PYLDA_UNROLL for (int l = 0; l < 2; ++l) {
      v[l] = _mm256_permute2f128_pd(pairs[l], pairs[l + 2], 0x20);
      v[l + 2] = _mm256_permute2f128_pd(pairs[l], pairs[l + 2], 0x31);
    }
  }
  static Vec add(Vec a, Vec b) { return _mm256_add_pd(a, b); }
  static Vec subtract(Vec a, Vec b) { return _mm256_sub_pd(a, b); }
  static Vec multiply(Vec a, Vec b) { return _mm256_mul_pd(a, b); }
  static Vec multiply_add(Vec sum, Vec a, Vec b) { return _mm256_fmadd_pd(a, b, sum); }
  static Vec maximum(Vec a, Vec b) { return _mm256_max_pd(a, b); }
  static Vec if_greater(Vec a, Vec b, Vec then, Vec otherwise) {
    return _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
  }
  /// The power of two whose exponent field is the lowest bits of v.
  static Vec as_exponent(Vec v) {
    return _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(v), 52));
  }
  static double total(Vec v) {
    const __m128d pair = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)));
  }
  /// Adds to what is there or, given a `start`, to that.
  static void add_to(double* out, double factor, Vec v, const double* start) {
    store(out, multiply_add(start ? broadcast(*start) : load(out), broadcast(factor), v));
  }
};

struct Singles {
  using Lane = float;
  using Vec = __m256;
  static constexpr int kLanes = 8, kTileRows = 4, kTileVectors = 3;
  static Vec zero() { return _mm256_setzero_ps(); }
  static Vec broadcast(float value) { return _mm256_set1_ps(value); }
  static Vec load(const float* from) { return _mm256_loadu_ps(from); }
  static void store(float* to, Vec v) { _mm256_storeu_ps(to, v); }
  static Vec multiply(Vec a, Vec b) { return _mm256_mul_ps(a, b); }
  static Vec multiply_add(Vec sum, Vec a, Vec b) { return _mm256_fmadd_ps(a, b, sum); }
  static Vec root(Vec v) { return _mm256_sqrt_ps(v); }
  static void add_to(double* out, double factor, Vec v, const double* start) {
    Doubles::add_to(out, factor, _mm256_cvtps_pd(_mm256_castps256_ps128(v)), start);
    Doubles::add_to(out + 4, factor, _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)), start);
  }
};

/// What the 8-bit kernels share; each adds its own load and multiply_add.
struct Integers {
  using Lane = std::uint32_t;
  using Vec = __m256i;
  static constexpr int kLanes = 8, kTileRows = 4;
  static Vec zero() { return _mm256_setzero_si256(); }
  static Vec broadcast(Lane value) { return _mm256_set1_epi32(static_cast<int>(value)); }
  static Vec load(const Lane* from) {
    return _mm256_loadu_si256(reinterpret_cast<const Vec*>(from));
  }
  static void store(Lane* to, Vec v) { _mm256_storeu_si256(reinterpret_cast<Vec*>(to), v); }
  static Vec insert(Vec v, const std::uint8_t* from, int bit) {
    const Vec wide = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
    return _mm256_or_si256(v, _mm256_slli_epi32(wide, bit));
  }
  static void add_to(double* out, double factor, Vec v, const double* start) {
    Doubles::add_to(out, factor, _mm256_cvtepi32_pd(_mm256_castsi256_si128(v)), start);
    Doubles::add_to(out + 4, factor, _mm256_cvtepi32_pd(_mm256_extracti128_si256(v, 1)), start);
  }
};

}  // namespace
}  // namespace pylda
