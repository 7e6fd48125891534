// Fills the tables of kernels.hpp from the templates, given the vector types of an instruction set.
#pragma once

#include "kernels/band.hpp"
#include "kernels/copy.hpp"
#include "kernels/dense.hpp"
#include "kernels/dots.hpp"
#include "kernels/filters.hpp"
#include "kernels/pack.hpp"
#include "kernels/posteriors.hpp"
#include "kernels/sparse.hpp"
#include "kernels/tiles.hpp"
#include "kernels/vector_product.hpp"

namespace pylda {
namespace {

using Multiply = void (*)(const Multiplication&);

template <class D, class P>
constexpr Multiplier float_multiplier(Multiply multiply, bool uses_blas) {
  return {P::kLanes,
          sizeof(typename P::Lane),
          1,
          0,
          0,
          uses_blas,
          pack_centred<D, P>,
          multiply,
          multiply_plain_rows<P>,
          copy_any<D, P>,
          add_squares<P>,
          to_odds<D, P>};
}

template <class D, class S>
constexpr FloatKernels float_kernels(Multiply doubles = multiply_panels<D>,
                                     Multiply singles = multiply_panels<S>,
                                     bool uses_blas = false) {
  return {float_multiplier<D, D>(doubles, uses_blas),
          float_multiplier<D, S>(singles, uses_blas),
          copy_from<D, PlainBytes, std::uint8_t>,
          add_powers<D>,
          centred_dots<D>,
          multiply_sparse<D>,
          find_leaders<D>,
          find_magnitudes<D>,
          multiply_dense<D, D>,
          substitute<D>,
          multiply_vector<D>,
          band_forms<D>,
          multiply_small<S>,
          wave_magnitudes<S>};
}

template <class B>
constexpr Multiplier byte_multiplier() {
  return {B::kLanes,     4,       B::kRowsPerLane, 0,
          B::kRightBias, false,   pack_bytes<B>,   multiply_panels<B>,
          nullptr,       nullptr, nullptr,         nullptr};
}

}  // namespace
}  // namespace pylda
