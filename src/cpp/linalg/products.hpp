// Runs a multiplier over operands too large for a cache, on as many threads as they deserve.
#pragma once

#include <functional>

#include "kernels/kernels.hpp"
#include "linalg/dense.hpp"
#include "linalg/product_plan.hpp"
#include "platform/types.hpp"

namespace pylda {

/// A part of an operand, to be packed into `panel`. Parts with different `share` may be packed at
/// the same time; so may parts with different columns.
struct Part {
  Index first_row, rows, first_col, cols;
  Panel panel;
  int share;
};

/// An operand of `cols` columns that is produced a part at a time, never held whole.
struct Operand {
  Index cols;
  std::function<void(const Part&)> pack;
};

/// Consecutive rows, up to `end`, whose products count `factor` times. All but the last run end
/// with a whole lane.
struct Run {
  Index end;
  double factor;
};
using Runs = std::vector<Run>;

/// A matrix already in memory, as an operand for the double-precision multiplier.
Operand operand_of(const Multiplier& doubles, const Eigen::Ref<const RowMatrix>& matrix);

/// For AᵀA, where packing needs `extra` doubles for each of the plan's shares.
ProductPlan plan_gram(const Multiplier& multiplier, Index rows, Index cols, Index extra = 0);

/// Adds AᵀA, with each run's factor, to the upper triangle of `out`, and anything to the rest.
/// There must be a run.
void add_gram(const Multiplier& multiplier, const Runs& runs, const Operand& a,
              const ProductPlan& plan, Matrix& out);
void add_gram(const RowMatrix& a, double factor, Matrix& out);

/// Adds factor · BᵀA to `out`, or with `upper` to its upper triangle and anything to the rest.
void add_product(const Multiplier& multiplier, Index rows, const Operand& a, const Operand& b,
                 bool upper, double factor, Eigen::Ref<Matrix> out);

/// C += factor · A B for a column-major C, with both operands packed. Of a triangle, the blocks of
/// kBlockCols on the diagonal are left out. Not for multipliers that use BLAS.
void add_packed_product(double factor, const dense::View& a, const dense::View& b,
                        const dense::View& c, dense::Region region);

/// Completes a symmetric matrix from its upper triangle.
void mirror_upper(Eigen::Ref<Matrix> matrix);

/// factor · A. Most of a large copy's time goes to the first touch of its pages, which threads
/// share.
Matrix scaled_copy(double factor, const MatrixView& a);

/// A Bᵀ.
Matrix times_transpose(const MatrixView& a, const MatrixView& b);

/// AᵀA, whole.
Matrix gram(const RowMatrix& a);

}  // namespace pylda
