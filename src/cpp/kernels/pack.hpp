// Reads a block of rows once: centres it, adds it to the class sums and lays it out as a panel.
#pragma once

#include <math.h>

#include "kernels/loops.hpp"

namespace pylda {
namespace {

/// Centres in double precision (vectors D) whatever the lanes of the panel (vectors P) are.
template <class D, class P>
void pack_centred(const Block& x, const Centring& centring, const Panel& panel) {
  using Lane = typename P::Lane;
  // Copies, since vector stores may alias anything and would force these to be read again.
  const auto [codes, weights, centres, all_sums, stride] = centring;
  with_source(x, [=, codes = codes, weights = weights, centres = centres, all_sums = all_sums,
                  stride = stride](const auto* data) {
    const Index whole = x.cols - x.cols % D::kLanes;
    for (Index i = 0; i < x.rows; ++i) {
      const auto* row = data + i * x.stride;
      const Index offset = codes ? codes[i] * stride : 0;
      const double* centre = centres + offset;
      double* sums = all_sums ? all_sums + offset : nullptr;
      const double weight = weights ? weights[i] : 1.0, root = weights ? sqrt(weight) : 1.0;
      const auto weight_lanes = D::broadcast(weight), root_lanes = D::broadcast(root);
      Lane* out = static_cast<Lane*>(panel.data) + i * panel.depth_step;
      const auto place = [&](std::size_t j) {
        return out + j / P::kLanes * panel.strip_step + j % P::kLanes;
      };
      for (Index j = 0; j < whole; j += D::kLanes) {
        const auto residual = D::subtract(D::load(row + j), D::load(centre + j));
        D::store(place(j), D::multiply(residual, root_lanes));
        if (sums) D::store(sums + j, D::multiply_add(D::load(sums + j), weight_lanes, residual));
      }
      for (Index j = whole; j < x.cols; ++j) {
        const double residual = row[j] - centre[j];
        *place(j) = static_cast<Lane>(residual * root);
        if (sums) sums[j] += weight * residual;
      }
    }
  });
}

template <class D>
void add_powers(const PowerSums& given) {
  with_source(given.x, [job = given](const auto* data) {
    const Index cols = job.x.cols;
    for (Index i = 0; i < job.x.rows; ++i) {
      // A row without weight may lie so far out that its powers overflow.
      if (job.weights && job.weights[i] == 0) continue;
      const auto weight = D::broadcast(job.weights ? job.weights[i] : 1.0);
      const auto* row = data + i * job.x.stride;
      const double* mean = job.means + job.codes[i] * job.means_stride;
      double *second = job.second + job.codes[i] * cols, *third = job.third + job.codes[i] * cols;
      for_vectors<D::kLanes>(cols, [&](Index j, auto count) {
        const auto add = [&](double* sums, auto a, auto b) {
          D::store(sums + j, D::multiply_add(D::load(sums + j, count), a, b), count);
        };
        const auto moved = D::subtract(D::load(row + j, count), D::load(job.origin + j, count));
        const auto residual = D::multiply(D::subtract(moved, D::load(mean + j, count)),
                                          D::load(job.units + j, count));
        const auto square = D::multiply(residual, residual), weighted = D::multiply(weight, square);
        add(second, weight, square);
        add(third, weighted, residual);
        add(job.fourth, weighted, square);
      });
    }
  });
}

/// Adds row i of an 8-bit block, uncentred, to the sums of its class.
inline void add_bytes(const Block& x, Index i, const Centring& centring) {
  const auto* __restrict row = static_cast<const std::uint8_t*>(x.data) + i * x.stride;
  double* __restrict sums =
      centring.sums + (centring.codes ? centring.codes[i] * centring.stride : 0);
  const double weight = centring.weights ? centring.weights[i] : 1.0;
  for (Index j = 0, cols = x.cols; j < cols; ++j) sums[j] += weight * row[j];
}

/// Packs B::kRowsPerLane rows into each 32-bit lane; missing rows are zeros, which add nothing.
template <class B>
void pack_bytes(const Block& block, const Centring& centring, const Panel& panel) {
  constexpr int kBits = 32 / B::kRowsPerLane;
  const Block x = block;
  const Index whole = x.cols - x.cols % B::kLanes, strip_step = panel.strip_step;
  for (Index first = 0; first < x.rows; first += B::kRowsPerLane) {
    const auto* rows = static_cast<const std::uint8_t*>(x.data) + first * x.stride;
    const Index count = smaller(B::kRowsPerLane, x.rows - first);
    auto* out = static_cast<std::uint32_t*>(panel.data) + first / B::kRowsPerLane * B::kLanes;
    for (Index j = 0; j < whole; j += B::kLanes) {
      auto lanes = B::zero();
      for (int r = 0; r < B::kRowsPerLane; ++r) {
        if (r < count) lanes = B::insert(lanes, rows + r * x.stride + j, r * kBits);
      }
      B::store(out + j / B::kLanes * strip_step, lanes);
    }
    for (Index j = whole; j < x.cols; ++j) {
      std::uint32_t lane = 0;
      for (int r = 0; r < count; ++r) lane |= std::uint32_t{rows[r * x.stride + j]} << r * kBits;
      out[whole / B::kLanes * strip_step + j - whole] = lane;
    }
    for (int r = 0; r < count; ++r) add_bytes(x, first + r, centring);
  }
}

}  // namespace
}  // namespace pylda
