#pragma once

namespace pylda {

/// The instruction sets that both this CPU and its operating system support.
struct CpuFeatures {
  bool avx2 = false;
  bool avx_vnni = false;
  bool avx512 = false;
  bool avx512_vnni = false;
};

CpuFeatures cpu_features();

}  // namespace pylda
