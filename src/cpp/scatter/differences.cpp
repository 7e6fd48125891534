#include "scatter/differences.hpp"

#include "kernels/dispatch.hpp"
#include "platform/host.hpp"
#include "scatter/byte_gram.hpp"

namespace pylda {

Differences::Differences(const Rows& x, const Anchors& anchors, std::vector<Code> parents)
    : x_(x), anchors_(anchors), parents_(std::move(parents)) {}

RowMatrix Differences::parent_rows(Index first_col, Index cols) const {
  RowMatrix rows = anchors_.read(x_, first_col, cols);
  rows.conservativeResize(rows.rows() + 1, cols);
  rows.bottomRows(1).setZero();
  return rows;
}

Operand Differences::transposed_operand(const Vector& scale) const {
  static constexpr Index kRows = 32;
  return {x_.rows, [this, &scale](const Part& part) {
            const Multiplier& doubles = kernels().floats.doubles;
            const Index feature = part.first_row, depth = part.rows;
            const RowMatrix centres = parent_rows(feature, depth);
            RowMatrix rows(kRows, depth);
            BlockReader reader(x_);
            for (Index lane = 0; lane < part.cols; lane += kRows) {
              const Index row = part.first_col + lane, count = smaller(kRows, part.cols - lane);
              doubles.pack(reader.read(row, count, feature, depth),
                           {&parents_[row], nullptr, centres.data(), nullptr, depth},
                           {rows.data(), doubles.lanes, depth});
              Panel to = part.panel;
              to.data = static_cast<double*>(to.data) + lane / doubles.lanes * to.strip_step;
              doubles.copy(
                  {transposed(view_of(rows.topRows(count))), nullptr, &scale[feature], to, false});
            }
          }};
}

Matrix Differences::gram(const Vector& scale) const {
  if (const auto weights = whole_weights(x_, scale)) {
    return of_differences(byte_gram(x_, *weights), weights->unit);
  }
  const Index n = x_.rows, d = x_.cols;
  const Multiplier& doubles = kernels().floats.doubles;
  Matrix out = allocate_zeros<Matrix>(n, n);
  add_gram(doubles, {{d, 1}}, transposed_operand(scale), plan_gram(doubles, d, n), out);
  return out;
}

Matrix Differences::of_differences(Matrix gram, double unit) const {
  const Index n = gram.rows(), classes = anchors_.rows.size();
  const int threads = threads_for(8.0 * n * n);
  // Column k holds each row's product with anchor k, and the last is for rows without a parent.
  Matrix with_anchor = allocate_zeros<Matrix>(n, classes + 1);
  parallel_for(classes, threads, [&](Index k) {
    const Index anchor = anchors_.rows[k];
    if (anchor < 0) return;
    with_anchor.col(k) << gram.col(anchor).head(anchor),
        gram.row(anchor).tail(n - anchor).transpose();
  });
  parallel_for(n, threads, [&](Index j) {
    const double* with_parent = &with_anchor(0, parents_[j]);
    Vector with_difference = with_anchor.row(j);
    for (Index k = 0; k < classes; ++k) {
      if (anchors_.rows[k] >= 0) with_difference[k] -= with_parent[anchors_.rows[k]];
    }
    for (Index i = 0; i <= j; ++i) {
      gram(i, j) = unit * (gram(i, j) - with_parent[i] - with_difference[parents_[i]]);
    }
  });
  return gram;
}

RowMatrix Differences::times(const RowMatrix& directions) const {
  const Multiplier& doubles = kernels().floats.doubles;
  const Vector ones = Vector::Ones(x_.cols);
  Matrix out = allocate_zeros<Matrix>(directions.cols(), x_.rows);
  add_product(doubles, x_.cols, transposed_operand(ones), operand_of(doubles, directions), false, 1,
              out);
  return out.transpose();
}

Matrix Differences::combine(const RowMatrix& coefficients, const Vector& scale) const {
  constexpr Index kCols = 384;  // A panel this wide stays in L2.
  const Index n = x_.rows, d = x_.cols, k = coefficients.cols();
  require_doubles(1.0 * d * k, "the axes");
  const Multiplier& doubles = kernels().floats.doubles;
  const Operand left = operand_of(doubles, coefficients);
  Matrix out = allocate<Matrix>(d, k);
  const int threads = doubles.uses_blas ? 1 : threads_for((k + 16.0) * n * d);
  parallel_for(divide_up(d, kCols), threads, [&](Index task) {
    const Index first = task * kCols, cols = smaller(kCols, d - first);
    const RowMatrix centres = parent_rows(first, cols);
    const Operand right{
        cols, [&](const Part& part) {
          BlockReader reader(x_);
          doubles.pack(
              reader.read(part.first_row, part.rows, first + part.first_col, part.cols),
              {&parents_[part.first_row], nullptr, &centres(0, part.first_col), nullptr, cols},
              part.panel);
        }};
    auto block = out.middleRows(first, cols);
    block.setZero();
    add_product(doubles, n, left, right, false, 1, block);
    block.array().colwise() *= scale.segment(first, cols).array();
  });
  return out;
}

}  // namespace pylda
