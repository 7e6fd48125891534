#include "evaluation/crossnobis.hpp"

#include <cmath>

#include "covariance/covariance.hpp"
#include "evaluation/held_out.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

/// Points in coordinates where the Σ of the rows is the identity: none, if those are all the same.
RowMatrix whitened(const RowMatrix& points, const LabelledRows& rows) {
  const bool is_wide = rows.x.rows < rows.x.cols;
  const Moments moments = is_wide ? accumulate_columns(rows) : accumulate(rows);
  const Statistics statistics{moments, is_wide ? &rows : nullptr, double(rows.x.rows)};
  const Index varying = Spread(statistics).varying();
  if (varying == 0) return RowMatrix(points.rows(), 0);
  // The rule for few rows would look at the very gaps that are being measured.
  CovarianceOptions options;
  options.rule = Rule::oas, options.solver = Solver::svd, options.unbiased = true;
  if (statistics.freedom() >= kPlentifulFreedom * varying) options.shrinkage = 0;
  const Covariance covariance(statistics, options);
  const Index q = covariance.whitening.size();
  return points * covariance.frame.lift(covariance.whitening.directions(Matrix::Identity(q, q)));
}

}  // namespace

RowMatrix crossnobis(const Problems& problems, const Code* codes, Index classes, const Code* groups,
                     Index group_count, const Code* noise_codes, Index noise_count) {
  require_doubles(1.0 * classes * (problems.size() * classes + group_count), "the distances");
  // Each class within each group is a cell, numbered among those that have rows.
  std::vector<Code> cell_of(classes * group_count, -1), cell_of_row(problems[0].rows);
  Code count = 0;
  for (std::size_t i = 0; i < cell_of_row.size(); ++i) {
    Code& cell = cell_of[codes[i] * group_count + groups[i]];
    if (cell < 0) cell = count++;
    cell_of_row[i] = cell;
  }
  RowMatrix out = RowMatrix::Zero(problems.size(), classes * classes);
  parallel_for(problems.size(), threads_for_fits(problems[0], problems.size()), [&](Index t) {
    const Moments of_cells = accumulate_columns({problems[t], cell_of_row.data(), nullptr, count});
    const RowMatrix means =
        whitened(of_cells.means, {problems[t], noise_codes, nullptr, noise_count});
    parallel_for(classes, threads_for(4.0 * classes * means.size()), [&](Index j) {
      Eigen::RowVectorXd gap, sum(means.cols());
      for (Index k = 0; k < j; ++k) {
        // The products of different groups are the square of the sum, less the groups' own squares.
        double shared = 0, squares = 0;
        sum.setZero();
        for (Index a = j * group_count, b = k * group_count; b < (k + 1) * group_count; ++a, ++b) {
          if (cell_of[a] < 0 || cell_of[b] < 0) continue;
          gap = means.row(cell_of[a]) - means.row(cell_of[b]);
          sum += gap, squares += gap.squaredNorm(), ++shared;
        }
        out(t, j * classes + k) = out(t, k * classes + j) =
            shared > 1 ? (sum.squaredNorm() - squares) / (shared * (shared - 1)) : std::nan("");
      }
    });
  });
  return out;
}

}  // namespace pylda
