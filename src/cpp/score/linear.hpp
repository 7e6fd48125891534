#pragma once

#include "score/sparse.hpp"

namespace pylda {

enum class Output { values, probabilities, log_probabilities };

/// Writes the n × count outputs. T is float or double. X and Map are Rows and LinearMap, or
/// SparseRows and SparseMap.
template <class T, class X, class Map>
void apply(const X& x, const Map& map, Output output, T* out);

/// Writes the label, of `size` bytes, of each row's largest output, with no n × count temporary.
template <class X, class Map>
void classify(const X& x, const Map& map, const char* labels, Index size, char* out);

/// (X − centre) · axes.
RowMatrix project(const Rows& x, const Vector& centre, const Matrix& axes);

/// Turns each row of scores into probabilities, in place.
void softmax(RowMatrix& scores);

/// The k × d pseudo-inverse of axes: it maps scores to the nearest point that has them.
RowMatrix pseudo_inverse(const Matrix& axes);

}  // namespace pylda
