// Dropping weight v of a row x of class k, with r = x − mₖ and s = nₖ/(nₖ − v), takes v·s·rrᵀ from
// Sw and leaves x at s·r from its class mean. Sherman–Morrison then gives every held-out distance
// from the fit to all the rows.
#pragma once

#include "covariance/rules.hpp"
#include "evaluation/removals.hpp"

namespace pylda {

/// Scores rows as held out, in a basis of the frame where Σ is diagonal.
class HeldOut {
 public:
  /// `divisor` is what made Sw a covariance.
  HeldOut(const Statistics& statistics, const LabelledRows& rows, const Frame& frame,
          double divisor, const Vector& priors, Matrix basis, const Removals& removals);

  /// Some rows less their class means, in that basis.
  RowMatrix residuals(const Indices& members) const;

  /// Their log posteriors, up to a constant per row, for Σ⁻¹ = diag(precision). A row that spans
  /// a direction alone gets NaN.
  RowMatrix scores(const Indices& members, const RowMatrix& residuals, const Shrinkage& shrinkage,
                   const Vector& precision) const;

 private:
  /// The effect of removing some samples from one class.
  struct Downdate {
    bool empties_class;
    /// s, and the factor on rrᵀ that Σ loses.
    double stretch, pull;
    /// What the divisor of Sw loses.
    double divisor_loss;
  };
  Downdate compute_downdate(ClassRemoval removal, const Shrinkage& shrinkage) const;

  /// One row of `scores`, for a sample whose copies are removed from several classes. `position`
  /// is the sample in the basis, with the origin of `means_`.
  Eigen::RowVectorXd score_mixed_sample(const Eigen::RowVectorXd& position,
                                        const std::vector<ClassRemoval>& removals,
                                        const Shrinkage& shrinkage, const Vector& precision,
                                        const Vector& offsets) const;

  const Statistics& statistics_;
  const LabelledRows& rows_;
  const Frame& frame_;
  double divisor_;
  const Removals& removals_;
  Vector log_priors_;
  Matrix basis_;
  RowMatrix means_, origin_means_;
};

/// All the rows, in blocks. They interleave, so that each is a fair sample however rows are sorted.
std::vector<Indices> interleaved_blocks(Index rows);

// Up to this many rows, each can be given a fit of its own.
constexpr Index kMostRefits = 100;

/// The closed form keeps the features' scales, in which the held-out row has a share. On wide noise
/// that alone gives 90% accuracy. Where it matters, these are the groups of rows that are each to
/// be scored in scales drawn from the others; and otherwise there are none.
/// Copies share a group.
std::vector<Indices> groups_for_scales(const ShrinkageRule& rule, const Statistics& statistics,
                                       const LabelledRows& rows, const Removals& removals);

/// Rows of which some have lost their weight, with their statistics.
class Remainder {
 public:
  /// Without `with_scatter`, the statistics serve for a rule's scale alone.
  Remainder(const LabelledRows& rows, double size, const Indices& left_out, bool with_scatter);
  Remainder(const Remainder&) = delete;

  Statistics statistics() const;

 private:
  Vector weights_;
  LabelledRows rows_;
  double size_;
  Moments moments_;
  std::optional<Census> census_;
};

Vector scale_without(const Indices& group, const Statistics& statistics, const LabelledRows& rows,
                     const CovarianceOptions& options);

/// The threads for `count` fits side by side. Large ones go in turn, each on all the threads.
int threads_for_fits(const Rows& x, Index count);

}  // namespace pylda
