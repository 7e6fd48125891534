#include "kernels/x86/vectors512.hpp"

#include "kernels/tables.hpp"

namespace pylda {

const FloatKernels kAvx512Floats = float_kernels<Doubles, Singles>();

}  // namespace pylda
