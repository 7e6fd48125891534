// The innermost loops, as tables of functions with one instance per instruction set.
// This header and the templates beside it use no library code: an inline function compiled
// for AVX-512 could otherwise be the copy that the linker keeps for everyone.
#pragma once

#include "platform/index.hpp"

#ifdef __GNUC__
#define PYLDA_UNROLL _Pragma("GCC unroll 16")
#define PYLDA_INLINE inline __attribute__((always_inline, flatten))
#else
#define PYLDA_UNROLL
#define PYLDA_INLINE __forceinline
#endif

// GCC keeps two copies of each accumulator that an integer intrinsic adds to, spills them and
// halves the speed. The 8-bit kernels give it that one instruction in assembly.
#if defined(__GNUC__) && !defined(__clang__)
#define PYLDA_GCC
#endif

namespace pylda {

enum class Dtype { f8, f4, f2, u1, u2, u4, u8, i1, i2, i4, i8 };

// Every vector's width divides this.
constexpr Index kWidestVector = 16;

/// The room that `count` values need if a kernel reads or writes them in whole vectors.
static constexpr Index padded(Index count) { return round_up(count, kWidestVector); }

/// A matrix of any numeric type and layout. Steps count bytes.
struct Strided {
  const char* data;
  Dtype dtype;
  Index rows, cols, row_step, col_step;
};

/// Rows of f8, f4, f2 or u1 with adjacent columns. `stride` counts elements.
struct Block {
  Dtype dtype;
  const void* data;
  Index stride, rows, cols;
};

/// A block laid out for multiplication, in strips one vector of W lanes wide: entry (k, j) is
/// lane j % W at (j / W) · strip_step + k · depth_step.
struct Panel {
  void* data;
  Index strip_step, depth_step;
};

/// Row i of class k = codes[i] is packed as √wᵢ (x − centreₖ), and adds wᵢ (x − centreₖ) to sumsₖ.
/// Null codes mean class 0, null weights mean 1, and null sums are not kept.
struct Centring {
  const Code* codes;
  const double* weights;
  const double* centres;
  double* sums;
  Index stride;
};

/// to(k, j) = (from(k, j) − centres[k]) · scales[k], where null means 0 and 1. `from` is aligned,
/// and has adjacent rows or adjacent columns.
struct Copy {
  Strided from;
  const double *centres, *scales;
  Panel to;
  /// Write rows of f8 one after another, for when `to` rather than `from` is outside the caches.
  bool in_row_order;
};

/// out[i · stride + j] += factor · Σₖ left(k, i) · right(k, j).
/// With `lower`, left and right start at the same column, and entries with j > i mean nothing.
struct Multiplication {
  Panel left, right;
  Index rows, cols, depth;
  bool lower;
  double factor;
  double* out;
  Index stride;
  /// For `multiply_rows`: if set, row i is added to starts[i], and what `out` held is lost.
  const double* starts = nullptr;
};

/// out[i · stride + j] += factor · Σₖ left(i, k) · right(k, j), for operands as they lie in memory.
/// Only entries with lowest ≤ j − i ≤ highest are touched. `right` is such as a Copy reads.
struct DenseProduct {
  Strided left, right;
  double factor;
  double* out;
  Index stride, lowest, highest;
};

/// The largest order of a Substitution. That many rows of a tile's width stay in L1.
constexpr Index kSubstitutionOrder = 128;

/// Overwrites B with T⁻¹ B, for a triangular T. Both hold f8, and B is such as a Copy reads.
struct Substitution {
  Strided t, b;
  bool lower, unit_diagonal;
};

/// y += factor · M x, where M is made of a column-major A, whose columns lie `stride` apart.
struct VectorProduct {
  /// M is A, or Aᵀ, or the symmetric matrix of order `rows` whose lower triangle begins with the
  /// columns of A and is zero after them.
  enum Form { plain, transposed, symmetric } form;
  const double* a;
  Index stride, rows, cols;
  double factor;
  const double* x;
  double* y;
  /// Starts with the last columns, which a product before this one may have left in the cache.
  bool backwards = false;
};

/// Output j of row i is data[j · stride + i]. The stride is at least padded(rows).
struct Scores {
  double* data;
  Index stride, rows, count;
};

struct Multiplier {
  Index lanes;
  Index lane_bytes;
  /// The rows of a block that share one lane: the integer instructions take two or four at once.
  Index rows_per_lane;
  /// 8-bit kernels ignore the centres, weight only the sums, and multiply (x − left_bias) by (x −
  /// right_bias).
  double left_bias, right_bias;
  /// `multiply` is BLAS for all but small panels. It takes plain rows and brings its own threads
  /// and blocking.
  bool uses_blas;
  void (*pack)(const Block&, const Centring&, const Panel&);
  void (*multiply)(const Multiplication&);
  /// The same for `cols` in whole vectors, and with left(k, i) at i · strip_step + k · depth_step.
  /// Never BLAS. This and those below are null for 8-bit kernels.
  void (*multiply_rows)(const Multiplication&);
  void (*copy)(const Copy&);
  /// Adds the squared length of each of a panel's columns.
  void (*add_squares)(const Panel&, Index depth, Index cols, double* squares);
  /// Turns scores into odds against each row's top, or their logarithms, and sums the odds of all
  /// but the leader, to the precision of a lane.
  void (*to_odds)(const Scores&, const double* tops, bool logarithms, double* others);
};

/// For each row: its largest score, the next largest, and the first output that has the largest.
struct Leaders {
  double *top, *second, *best;
};

/// Adds (xᵢ − centre) · weightsⱼ to output j of row i.
struct Dots {
  Block x;
  /// Whether it is the rows of x that are adjacent, and its columns that lie a stride apart.
  bool by_columns;
  const double* centre;
  const double* weights;
  Index weight_stride;
  Scores out;
  /// If set, output j is added to starts[j], and what `out` held is lost.
  const double* starts;
};

/// out[i · out_stride + j] = offsets[j] + Σₖ values[k] · weights[columns[k] · stride + j], for j
/// below `stride` rounded up to whole vectors. Row i has the next starts[i + 1] − starts[i]
/// entries.
struct SparseProduct {
  const std::int64_t* starts;
  const std::int32_t* columns;
  Block values;
  Index rows, features;
  const double *weights, *offsets;
  Index stride;
  double* out;
  Index out_stride;
};

/// out = left · right. Rows of `right` and `out` are adjacent, and `cols` is in whole vectors.
struct SmallProduct {
  const float *left, *right;
  Index left_stride, rows, depth, cols;
  float* out;
};

/// A picture filtered by cos and sin down its columns, and each by cos and sin along its rows:
/// `parts` is [cc cs; sc ss], in blocks of `rows` × `cols`, with `cols` in whole vectors. These
/// give its responses to a complex wave, cc − ss + i(sc + cs), and to that wave's mirror image,
/// cc + ss + i(sc − cs). Their magnitudes are written, after `mean` · `blurred` is taken from cc.
struct WaveParts {
  const float *parts, *blurred;
  float mean;
  Index rows, cols;
  float *out, *mirrored_out;
  Index out_stride;
};

/// Row i of class k = codes[i] adds wᵢ times the powers of (x − origin − meansₖ) · units to
/// secondₖ, thirdₖ and `fourth`. Null weights mean 1.
struct PowerSums {
  Block x;
  const Code* codes;
  const double *weights, *origin, *means, *units;
  Index means_stride;
  /// Rows of x.cols values.
  double *second, *third, *fourth;
};

/// The right-hand sides that share each entry of a banded factor as it is read.
constexpr int kBandSides = 8;

/// Adds uᵀHu and uᵀH²u for `count` vectors u, padded to kBandSides, and several matrices H⁻¹ = L D
/// Lᵀ. Entry k of column j has its `shifts` values, in whole vectors, at (j · width + k) · shifts.
/// It is 1/Dⱼⱼ for k = 0, and then L(j + k, j).
struct BandForms {
  const double *factor, *sides;
  Index count, order, width, shifts;
  /// Of order · kBandSides vectors.
  double* workspace;
  double *first, *second;
};

struct FloatKernels {
  Multiplier doubles, singles;
  /// From u1 to plain rows of u1.
  void (*copy_bytes)(const Copy&);
  void (*add_powers)(const PowerSums&);
  void (*dots)(const Dots&);
  /// False if a column is not one of the features.
  bool (*multiply_sparse)(const SparseProduct&);
  void (*find_leaders)(const Scores&, const Leaders&);
  /// Writes the largest finite magnitude among each row's scores.
  void (*find_magnitudes)(const Scores&, double* largest);
  /// These three are for f8, and use neither the heap nor BLAS.
  void (*multiply_dense)(const DenseProduct&);
  void (*substitute)(const Substitution&);
  void (*multiply_vector)(const VectorProduct&);
  void (*band_forms)(const BandForms&);
  void (*multiply_small)(const SmallProduct&);
  void (*wave_magnitudes)(const WaveParts&);
};

extern const FloatKernels kPortableFloats, kAvx2Floats, kAvx512Floats;
extern const Multiplier kPortableBytes, kAvx2Bytes, kAvxVnniBytes, kAvx512VnniBytes;

}  // namespace pylda
