#pragma once

#include <string>
#include <vector>

#include "kernels/kernels.hpp"

namespace pylda {

struct Kernels {
  const char* name;
  const FloatKernels& floats;
  const Multiplier& bytes;
};

/// The kernels that this CPU can run, slowest first.
const std::vector<Kernels>& supported_kernels();

/// The kernels in use: the fastest, unless others were chosen.
const Kernels& kernels();

void use_kernels(const std::string& name);

}  // namespace pylda
