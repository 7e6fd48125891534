// The vectors that every CPU of the target has, such as NEON's or SSE2's, through Eigen's packets.
#pragma once

// Eigen's packet types carry an attribute that templates drop, harmlessly.
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif

#include <cstring>

#include "kernels/kernels.hpp"
#include "platform/types.hpp"

namespace pylda {
namespace {

namespace packet = Eigen::internal;

template <class T>
struct Vectors {
  using Lane = T;
  using Vec = typename packet::packet_traits<T>::type;
  static constexpr bool kManyRegisters = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32;
  static constexpr int kLanes = packet::packet_traits<T>::size;
  static constexpr int kTileRows = kManyRegisters ? 8 : 4, kTileVectors = 3;
  static constexpr int kDotRows = kManyRegisters ? 4 : 3, kDotCount = kManyRegisters ? 6 : 4;

  static Vec zero() { return broadcast(0); }
  static Vec broadcast(T value) { return packet::pset1<Vec>(value); }
  /// The first `count` lanes, and zeros after them.
  template <class From>
  static Vec load(const From* from, Index count = kLanes) {
    T lanes[kLanes];
    for (Index l = 0; l < kLanes; ++l) lanes[l] = l < count ? T(from[l]) : 0;
    return packet::ploadu<Vec>(lanes);
  }
  template <class To>
  static void store(To* to, Vec v, Index count = kLanes) {
    T lanes[kLanes];
    packet::pstoreu(lanes, v);
    for (Index l = 0; l < smaller(count, kLanes); ++l) to[l] = To(lanes[l]);
  }
  static void transpose(Vec (&v)[kLanes]) {
    packet::PacketBlock<Vec, kLanes> block;
    for (int l = 0; l < kLanes; ++l) block.packet[l] = v[l];
    packet::ptranspose(block);
    for (int l = 0; l < kLanes; ++l) v[l] = block.packet[l];
  }
  static Vec add(Vec a, Vec b) { return packet::padd(a, b); }
  static Vec subtract(Vec a, Vec b) { return packet::psub(a, b); }
  static Vec multiply(Vec a, Vec b) { return packet::pmul(a, b); }
  static Vec multiply_add(Vec sum, Vec a, Vec b) { return packet::pmadd(a, b, sum); }
  static Vec root(Vec v) { return packet::psqrt(v); }
  static Vec maximum(Vec a, Vec b) { return packet::pmax(a, b); }
  static Vec if_greater(Vec a, Vec b, Vec then, Vec otherwise) {
    return packet::pselect(packet::pcmp_lt(b, a), then, otherwise);
  }
  /// The power of two whose exponent field is the lowest bits of v.
  static Vec as_exponent(Vec v) {
    std::uint64_t bits[kLanes];
    std::memcpy(bits, &v, sizeof v);
    for (std::uint64_t& lane : bits) lane <<= 52;
    std::memcpy(&v, bits, sizeof v);
    return v;
  }
  static double total(Vec v) { return packet::predux(v); }
  /// Adds to what is there or, given a `start`, to that.
  static void add_to(double* out, double factor, Vec v, const double* start) {
    double lanes[kLanes];
    store(lanes, v);
    for (int l = 0; l < kLanes; ++l) out[l] = (start ? *start : out[l]) + factor * lanes[l];
  }
};

using Doubles = Vectors<double>;
using Singles = Vectors<float>;

}  // namespace
}  // namespace pylda
