#pragma once

#include <optional>

#include "platform/types.hpp"

namespace pylda {

/// How Σ is shrunk. rules.cpp has a function for each.
enum class Rule {
  /// The default solver's: by separation where rows are few, and otherwise only if asked.
  standard,
  /// Towards each feature's own variance, by the oracle-approximating formula.
  oas,
  /// Towards the mean variance, in the features' own units.
  identity,
  /// By adding a diagonal that α has already been applied to.
  given_diagonal,
};

/// Whose conventions decide which directions of an unshrunk Σ count.
enum class Solver { standard, svd, lsqr, eigen };

constexpr double kDefaultTol = 1e-4;

struct CovarianceOptions {
  Rule rule = Rule::standard;
  Solver solver = Solver::standard;
  /// α. Without one, the rule chooses it.
  std::optional<double> shrinkage;
  /// For Rule::given_diagonal.
  Vector added;
  /// Divides Sw by n − c instead of n.
  bool unbiased = false;
  /// Standardised residuals with a singular value up to this count as flat.
  double tol = kDefaultTol;
  /// Multiplies a shrunk Σ, which softens the posteriors.
  double temperature = 1;
};

}  // namespace pylda
