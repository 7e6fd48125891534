#pragma once

#include "linalg/factorisations.hpp"

namespace pylda {

/// The `count` largest eigenpairs of a symmetric tridiagonal matrix whose norm is near 1.
EigenPairs tridiagonal_eigh(Vector diagonal, const Vector& subdiagonal, Index count);

}  // namespace pylda
