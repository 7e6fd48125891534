#include "covariance/box_m.hpp"

#include <cmath>

#include "linalg/factorisations.hpp"
#include "platform/host.hpp"
#include "scatter/moments.hpp"

namespace pylda {
namespace {

// Below this, a variance on a unit diagonal may be no more than the rounding of float32 rows.
constexpr double kLeastVariance = 1e-12;

/// ν log|scatter / ν|, or NaN if the scatter is singular.
double weighted_log_determinant(Matrix scatter, double freedom) {
  const Vector diagonal = scatter.diagonal();
  if (!(diagonal.minCoeff() > 0 && cholesky(scatter) &&
        smallest_scaled_eigenvalue(scatter, diagonal) > kLeastVariance)) {
    return std::nan("");
  }
  return 2 * freedom * (scatter.diagonal().array() / std::sqrt(freedom)).log().sum();
}

}  // namespace

std::optional<double> box_m(const LabelledRows& rows) {
  const Index d = rows.x.cols;
  std::vector<Indices> classes(rows.classes);
  for (Index i = 0; i < rows.x.rows; ++i) classes[rows.codes[i]].push_back(i);
  for (const Indices& members : classes) {
    if (Index(members.size()) <= d) return {};
  }
  require_doubles(3.0 * d * d, "Box's M");
  Matrix pooled = Matrix::Zero(d, d);
  double separate = 0;
  for (const Indices& members : classes) {
    check_interrupt();
    const std::vector<Code> one_class(members.size(), 0);
    const Matrix scatter =
        accumulate({rows.x.subset(members), one_class.data(), nullptr, 1}).within;
    separate += weighted_log_determinant(scatter, members.size() - 1.0);
    if (std::isnan(separate)) return {};
    pooled += scatter;
  }
  const double m = weighted_log_determinant(pooled, rows.x.rows - rows.classes) - separate;
  return std::isnan(m) ? std::nullopt : std::optional(std::fmax(m, 0.0));
}

}  // namespace pylda
