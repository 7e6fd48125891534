#include "linalg/products.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/panels.hpp"
#include "platform/blas.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// Reading a value from memory costs about this many multiply-adds.
constexpr double kReadWork = 16;

/// A product in progress. Tiles do not overlap, so the result does not depend on which thread takes
/// which.
class Product {
 public:
  Product(const Multiplier& m, const ProductPlan& plan, const ProductShape& shape, const Operand& a,
          const Operand& b, const Runs& runs, Eigen::Ref<Matrix> out)
      : m_(m),
        plan_(plan),
        shape_(shape),
        a_(a),
        b_(b),
        runs_(runs),
        out_(out),
        others_(plan.shares - 1) {}

  void run() {
    if (shape_.rows == 0 || plan_.tiles.empty()) return;
    if (plan_.shares == plan_.threads) {
      parallel_for(plan_.shares, plan_.threads, [&](Index share) { run_shares(share, 1, 1); });
    } else {
      run_shares(0, plan_.shares, plan_.threads);
    }
    if (others_.empty()) return;
    parallel_for(a_.cols, threads_for(kReadWork * others_.size() * out_.size()), [&](Index j) {
      for (const Matrix& other : others_) out_.col(j).head(j + 1) += other.col(j).head(j + 1);
    });
  }

 private:
  Index begin_of(Index share) const {
    return smaller(round_up(shape_.rows * share / plan_.shares, m_.rows_per_lane), shape_.rows);
  }

  void run_shares(Index first_share, Index count, int threads) {
    const Index step = plan_.panel_rows, group = plan_.group,
                longest = round_up(divide_up(shape_.rows, plan_.shares), m_.rows_per_lane);
    const Panels a(m_, count * group, smaller(step, longest), a_.cols, m_.uses_blas),
        own_b(m_, shape_.is_gram ? 0 : count * group, smaller(step, longest), b_.cols,
              m_.uses_blas);
    const Panels& b = shape_.is_gram ? a : own_b;
    parallel_for(count, threads, [&](Index k) {
      if (first_share + k > 0)
        others_[first_share + k - 1] = allocate_zeros<Matrix>(b_.cols, a_.cols);
    });
    for (Index done = 0; done < longest; done += group * step) {
      if (done > 0) check_interrupt();
      // Calls use(share, panel, first row, rows) for this round's panels of the k-th share.
      const auto for_panels = [&](Index k, const auto& use) {
        const Index share = first_share + k, end = begin_of(share + 1);
        for (Index p = 0, row = begin_of(share) + done; p < group && row < end; ++p, row += step) {
          use(int(share), k * group + p, row, smaller(step, end - row));
        }
      };
      parallel_for(count * plan_.slices, threads, [&](Index task) {
        for_panels(task % count, [&](int share, Index panel, Index row, Index rows) {
          pack(a_, a, task / count, share, panel, row, rows);
          if (!shape_.is_gram) pack(b_, b, task / count, share, panel, row, rows);
        });
      });
      parallel_for(count * plan_.tiles.size(), m_.uses_blas ? 1 : threads, [&](Index task) {
        for_panels(task % count, [&](int share, Index panel, Index row, Index rows) {
          multiply(plan_.tiles[task / count], a, b, panel, row, rows,
                   share == 0 ? out_ : Eigen::Ref<Matrix>(others_[share - 1]));
        });
      });
    }
  }

  void pack(const Operand& operand, const Panels& into, Index slice, int share, Index panel,
            Index row, Index rows) const {
    const Index width = round_up(divide_up(operand.cols, plan_.slices), m_.lanes);
    const Index col = slice * width, cols = smaller(width, operand.cols - col);
    if (cols > 0) operand.pack({row, rows, col, cols, into.at(panel, col), share});
  }

  void multiply(const ProductPlan::Tile& tile, const Panels& a, const Panels& b, Index panel,
                Index row, Index rows, Eigen::Ref<Matrix> out) const {
    const Index j = tile.b_col, block = plan_.block;
    const auto first_run = std::partition_point(runs_.begin(), runs_.end(),
                                                [&](const Run& run) { return run.end <= row; });
    for (Index i = tile.first; i < tile.end; i += block) {
      auto run = first_run;
      for (Index done = 0, end; done < rows; done = end, ++run) {
        end = smaller(run->end - row, rows);
        m_.multiply({a.at(panel, i, done), b.at(panel, j, done), smaller(block, a_.cols - i),
                     smaller(block, b_.cols - j), divide_up(end - done, m_.rows_per_lane),
                     shape_.blocks == Blocks::upper && i == j, run->factor, &out(j, i),
                     out.outerStride()});
      }
    }
  }

  const Multiplier& m_;
  const ProductPlan& plan_;
  const ProductShape shape_;
  const Operand &a_, &b_;
  const Runs& runs_;
  Eigen::Ref<Matrix> out_;
  /// The outputs of all shares but the first.
  std::vector<Matrix> others_;
};

void add_blocks(const Multiplier& m, Index rows, const Operand& a, const Operand& b, Blocks blocks,
                double factor, Eigen::Ref<Matrix> out) {
  const ProductShape shape{rows, a.cols, b.cols, false, blocks};
  Product(m, ProductPlan(m, shape), shape, a, b, {{rows, factor}}, out).run();
}

ProductShape gram_shape(Index rows, Index cols, Index extra = 0) {
  return {rows, cols, cols, true, Blocks::upper, extra};
}

}  // namespace

Operand operand_of(const Multiplier& doubles, const Eigen::Ref<const RowMatrix>& matrix) {
  const double* data = matrix.data();
  const Index cols = matrix.cols(), stride = matrix.outerStride();
  return {cols, [&doubles, data, stride, zeros = Vector::Zero(cols).eval()](const Part& p) {
            const Block block{Dtype::f8, data + p.first_row * stride + p.first_col, stride, p.rows,
                              p.cols};
            doubles.pack(block, {nullptr, nullptr, zeros.data(), nullptr, 0}, p.panel);
          }};
}

ProductPlan plan_gram(const Multiplier& multiplier, Index rows, Index cols, Index extra) {
  return {multiplier, gram_shape(rows, cols, extra)};
}

void add_gram(const Multiplier& multiplier, const Runs& runs, const Operand& a,
              const ProductPlan& plan, Matrix& out) {
  Product(multiplier, plan, gram_shape(runs.back().end, a.cols), a, a, runs, out).run();
}

void add_gram(const RowMatrix& a, double factor, Matrix& out) {
  const Multiplier& doubles = kernels().floats.doubles;
  add_gram(doubles, {{a.rows(), factor}}, operand_of(doubles, a),
           plan_gram(doubles, a.rows(), a.cols()), out);
}

void add_product(const Multiplier& multiplier, Index rows, const Operand& a, const Operand& b,
                 bool upper, double factor, Eigen::Ref<Matrix> out) {
  add_blocks(multiplier, rows, a, b, upper ? Blocks::upper : Blocks::all, factor, out);
}

void add_packed_product(double factor, const dense::View& a, const dense::View& b,
                        const dense::View& c, dense::Region region) {
  const Multiplier& doubles = kernels().floats.doubles;
  const auto operand = [&](const dense::View& x) {
    return Operand{x.cols, [&doubles, x](const Part& p) {
                     doubles.copy({x.block(p.first_row, p.first_col, p.rows, p.cols).strided(),
                                   nullptr, nullptr, p.panel, false});
                   }};
  };
  const Blocks blocks = region == dense::Region::whole   ? Blocks::all
                        : region == dense::Region::upper ? Blocks::above_diagonal
                                                         : Blocks::below_diagonal;
  Eigen::Map<Matrix, 0, Eigen::OuterStride<>> out(c.data, c.rows, c.cols, {c.col_step});
  add_blocks(doubles, a.cols, operand(b), operand(a.transposed()), blocks, factor, out);
}

void mirror_upper(Eigen::Ref<Matrix> matrix) {
  constexpr Index kBand = 8;  // One cache line of each column at a time.
  const Index order = matrix.rows();
  parallel_for(divide_up(order, kBand), threads_for(kReadWork * order * order), [&](Index band) {
    const Index first = band * kBand;
    for (Index i = first + 1; i < order; ++i) {
      for (Index j = first; j < smaller(first + kBand, i); ++j) matrix(i, j) = matrix(j, i);
    }
  });
}

Matrix scaled_copy(double factor, const MatrixView& a) {
  Matrix out = allocate<Matrix>(a.rows(), a.cols());
  const Index parts = threads_for(kReadWork * a.size());
  parallel_for(parts, parts, [&](Index part) {
    const Index first = a.cols() * part / parts, cols = a.cols() * (part + 1) / parts - first;
    out.middleCols(first, cols) = factor * a.middleCols(first, cols);
  });
  return out;
}

Matrix times_transpose(const MatrixView& a, const MatrixView& b) {
  require_doubles(1.0 * a.rows() * b.rows(), "a product");
  Matrix out = allocate_zeros<Matrix>(a.rows(), b.rows());
  out.noalias() += a * b.transpose();
  return out;
}

Matrix gram(const RowMatrix& a) {
  require_doubles(1.0 * a.cols() * a.cols(), "a square matrix");
  Matrix out = allocate_zeros<Matrix>(a.cols(), a.cols());
  add_gram(a, 1, out);
  mirror_upper(out);
  return out;
}

}  // namespace pylda
