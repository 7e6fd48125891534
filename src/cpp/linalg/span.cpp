#include "linalg/span.hpp"

#include <algorithm>

#include "linalg/factorisations.hpp"
#include "linalg/products.hpp"
#include "platform/host.hpp"

namespace pylda {

Span span_in_stages(const Matrix& gram, const std::vector<Indices>& stages) {
  Span span;
  for (const Indices& stage : stages)
    span.order.insert(span.order.end(), stage.begin(), stage.end());
  const Index n = span.order.size();
  const Vector unit = inverse_roots(gram.diagonal());
  const auto cosine = [&](Index p, Index q) {
    const auto [a, b] = std::minmax(span.order[p], span.order[q]);
    return gram(a, b) * unit[a] * unit[b];
  };
  // A pivot below the rounding in G is no evidence of a new direction.
  const double tolerance = 1e-13 + 4 * n * kEpsilon;
  Matrix& l = span.coordinates;
  l = allocate<Matrix>(n, n);
  Index begin = 0, rank = 0;
  for (const Indices& stage : stages) {
    const Index size = stage.size(), end = begin + size;
    auto schur = l.block(begin, rank, size, size);
    parallel_for(size, threads_for(16.0 * size * size), [&](Index q) {
      for (Index p = 0; p <= q; ++p) schur(p, q) = cosine(begin + p, begin + q);
    });
    mirror_upper(schur);
    if (rank > 0 && size > 0) {
      schur.selfadjointView<Eigen::Lower>().rankUpdate(l.block(begin, 0, size, rank), -1);
    }
    const Pivots pivots = pivoted_cholesky(schur, tolerance);
    const Index found = pivots.rank;
    l.block(begin, 0, size, rank) = l.block(begin, 0, size, rank)(pivots.order, Eigen::all).eval();
    for (Index p = 0; p < size; ++p) span.order[begin + p] = stage[pivots.order[p]];

    auto later = l.block(end, rank, n - end, found);
    for (Index q = 0; q < found; ++q) {
      for (Index p = end; p < n; ++p) later(p - end, q) = cosine(p, begin + q);
      span.basis.push_back(begin + q);
      span.pivots.push_back(schur(q, q) * schur(q, q));
    }
    if (later.size() > 0) {
      later.noalias() -=
          l.block(end, 0, n - end, rank) * l.block(begin, 0, found, rank).transpose();
      const auto diagonal_block = schur.topLeftCorner(found, found);
      diagonal_block.triangularView<Eigen::Lower>().transpose().solveInPlace<Eigen::OnTheRight>(
          later);
    }
    begin = end;
    rank += found;
  }
  l.conservativeResize(n, rank);
  const Vector lengths = gram.diagonal()(span.order).cwiseSqrt();
  parallel_for(rank, threads_for(8.0 * n * rank), [&](Index q) {
    const Index above = span.basis[q];
    l.col(q).head(above).setZero();
    l.col(q).tail(n - above).array() *= lengths.tail(n - above).array();
  });
  return span;
}

}  // namespace pylda
