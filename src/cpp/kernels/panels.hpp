#pragma once

#include <algorithm>
#include <memory>

#include "kernels/kernels.hpp"
#include "platform/host.hpp"

namespace pylda {

// A strip of 256 vectors takes 16 kB, and stays in L1 while the others stream past it.
// At four pixels a lane that is 1024 rows, whose products fit 32 bits with room to spare.
constexpr Index kPanelDepth = 256;
// The most rows of 8-bit products that float32 sums exactly.
constexpr Index kBlasPanelDepth = 1024;
// A multiple of every tile's width; that many columns of a panel stay in L2.
constexpr Index kBlockCols = 192;

/// Room for `count` panels of `rows` × `cols`, in strips or, for BLAS, as `plain` rows.
class Panels {
 public:
  Panels(const Multiplier& m, Index count, Index rows, Index cols, bool plain) : m_(m) {
    const Index depth = divide_up(rows, m.rows_per_lane);
    // An odd number of vectors per strip keeps strips out of each other's cache sets.
    strip_step_ = plain ? m.lanes : (depth | 1) * m.lanes;
    depth_step_ = plain ? cols : m.lanes;
    strips_ = divide_up(cols, m.lanes);
    bytes_ = (plain ? depth * cols : strips_ * strip_step_) * m.lane_bytes;
    storage_.reset(new char[count * bytes_ + kCacheLine]);
    prefer_large_pages(storage_.get(), count * bytes_);
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.get());
    start_ = storage_.get() + (kCacheLine - address % kCacheLine);
    // Packing leaves the lanes past the last column alone.
    for (Index panel = 0; panel < count && !plain && cols % m.lanes != 0; ++panel) {
      char* last_strip = static_cast<char*>(at(panel, cols - 1).data);
      std::fill_n(last_strip, strip_step_ * m.lane_bytes, 0);
    }
  }

  Panel at(Index panel, Index col, Index row = 0) const {
    const Index lane = col / m_.lanes * strip_step_ + row / m_.rows_per_lane * depth_step_;
    return {start_ + panel * bytes_ + lane * m_.lane_bytes, strip_step_, depth_step_};
  }

 private:
  static constexpr Index kCacheLine = 64;

  const Multiplier& m_;
  Index strip_step_, depth_step_, strips_, bytes_;
  std::unique_ptr<char[]> storage_;
  char* start_;
};

}  // namespace pylda
