#pragma once

#include "platform/types.hpp"

namespace pylda {

/// Coordinates L of rows with Gram matrix G = L Lᵀ, given by its upper triangle.
struct Span {
  /// Row p belongs to row order[p] of G. Column q is zero above row basis[q].
  Matrix coordinates;
  Indices order;
  /// The rows p that brought a new direction, and the squared sine at which each did.
  Indices basis;
  std::vector<double> pivots;
};

/// A pivoted Cholesky factorisation that finishes with each stage of rows before the next, so that
/// the rows of a stage have exact zeros in the directions that later ones bring.
Span span_in_stages(const Matrix& gram, const std::vector<Indices>& stages);

}  // namespace pylda
