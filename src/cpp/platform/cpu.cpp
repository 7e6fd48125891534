#include "platform/cpu.hpp"

#ifdef PYLDA_X86
#include <array>
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

namespace pylda {
namespace {

enum Register { eax, ebx, ecx, edx };

std::array<unsigned, 4> cpuid(int leaf, int subleaf) {
  std::array<unsigned, 4> r{};
#ifdef _MSC_VER
  __cpuidex(reinterpret_cast<int*>(r.data()), leaf, subleaf);
#else
  __cpuid_count(leaf, subleaf, r[eax], r[ebx], r[ecx], r[edx]);
#endif
  return r;
}

/// XCR0: the registers that the operating system saves when it switches threads.
unsigned saved_registers() {
#ifdef _MSC_VER
  return static_cast<unsigned>(_xgetbv(0));
#else
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool bit(unsigned value, int position) { return (value >> position) & 1; }

}  // namespace

CpuFeatures cpu_features() {
  const unsigned basic = cpuid(1, 0)[ecx];
  const bool has_fma = bit(basic, 12), has_xgetbv = bit(basic, 27), has_avx = bit(basic, 28);
  const bool has_f16c = bit(basic, 29);
  if (cpuid(0, 0)[eax] < 7 || !has_f16c || !has_fma || !has_xgetbv || !has_avx) return {};
  const unsigned saved = saved_registers();
  const auto extended = cpuid(7, 0);
  CpuFeatures cpu;
  cpu.avx2 = (saved & 0x06) == 0x06 && bit(extended[ebx], 5);
  cpu.avx_vnni = cpu.avx2 && extended[eax] >= 1 && bit(cpuid(7, 1)[eax], 4);
  constexpr unsigned kAvx512 = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;  // F, DQ, BW and VL.
  cpu.avx512 = cpu.avx2 && (saved & 0xe0) == 0xe0 && (extended[ebx] & kAvx512) == kAvx512;
  cpu.avx512_vnni = cpu.avx512 && bit(extended[ecx], 11);
  return cpu;
}

}  // namespace pylda
#else
pylda::CpuFeatures pylda::cpu_features() { return {}; }
#endif
