#pragma once

// Hidden, so that a BLAS routine which linalg/eigen_blas.cpp does not serve fails at link time.
#ifdef __GNUC__
#pragma GCC visibility push(hidden)
#endif
#include <Eigen/src/misc/blas.h>
#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#include <Eigen/Core>
#include <limits>
#include <vector>

#include "platform/index.hpp"

namespace pylda {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using VectorView = Eigen::Map<const Vector>;
using RowMatrixView = Eigen::Map<const RowMatrix>;
using MatrixView = Eigen::Ref<const Matrix>;
using Indices = std::vector<Index>;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The positions of the entries above zero.
inline Indices positive_entries(const Vector& values) {
  Indices found;
  found.reserve(values.size());
  for (Index i = 0; i < values.size(); ++i) {
    if (values[i] > 0) found.push_back(i);
  }
  return found;
}

/// 1/√v, and 0 where v is 0: scaling by it drops those entries.
inline Vector inverse_roots(const Vector& values) {
  return (values.array() > 0).select(values.array().sqrt().inverse(), 0.0);
}

}  // namespace pylda
