#include "kernels/dispatch.hpp"

#include <atomic>
#include <stdexcept>

#include "platform/cpu.hpp"

namespace pylda {
namespace {

std::atomic<const Kernels*> chosen{nullptr};

}  // namespace

const std::vector<Kernels>& supported_kernels() {
  // Never destroyed, since a daemon thread may still be at work as the process ends.
  static const auto* const supported = new auto([] {
    std::vector<Kernels> found{{"portable", kPortableFloats, kPortableBytes}};
#ifdef PYLDA_X86
    const CpuFeatures cpu = cpu_features();
    if (cpu.avx2) found.push_back({"avx2", kAvx2Floats, kAvx2Bytes});
    if (cpu.avx_vnni) found.push_back({"avx_vnni", kAvx2Floats, kAvxVnniBytes});
    if (cpu.avx512) found.push_back({"avx512", kAvx512Floats, kAvx2Bytes});
    if (cpu.avx512_vnni) found.push_back({"avx512_vnni", kAvx512Floats, kAvx512VnniBytes});
#endif
    return found;
  }());
  return *supported;
}

const Kernels& kernels() {
  const Kernels* current = chosen;
  return current ? *current : supported_kernels().back();
}

void use_kernels(const std::string& name) {
  std::string names;
  for (const Kernels& candidate : supported_kernels()) {
    if (name == candidate.name) {
      chosen = &candidate;
      return;
    }
    names += (names.empty() ? "" : ", ") + std::string(candidate.name);
  }
  throw std::invalid_argument("This CPU has no kernel '" + name + "'. Choose from: " + names + ".");
}

}  // namespace pylda
