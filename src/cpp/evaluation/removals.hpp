// What leave-one-out removes from the training set together with each sample.
#pragma once

#include <unordered_map>

#include "rows/rows.hpp"

namespace pylda {

/// The number of samples that are removed from a class.
struct ClassRemoval {
  Code code;
  double count;
};

class Removals {
 public:
  /// Each sample is removed with all that share its `first_copy`, and with their whole weight. If
  /// `first_copy` is empty, each is removed alone: one unit of its weight if `weights_are_counts`,
  /// else all of it. `weight_unit` converts weights into sample counts.
  Removals(const LabelledRows& rows, Indices first_copy, double weight_unit = 1,
           bool weights_are_counts = true);

  bool has_copies() const { return !first_copy_.empty(); }
  Index get_first_copy(Index sample) const { return has_copies() ? first_copy_[sample] : sample; }
  /// The count removed from the sample's own class.
  double get_count(Index sample) const { return counts_.size() > 0 ? counts_[sample] : 1; }
  /// The counts by class if the sample's copies have several labels, else null.
  const std::vector<ClassRemoval>* find_mixed_removal(Index sample) const;
  /// The indices of the sample and of its copies, in linear time.
  Indices list_copies(Index sample) const;

 private:
  Indices first_copy_;
  Vector counts_;
  /// By first copy.
  std::unordered_map<Index, std::vector<ClassRemoval>> mixed_removals_;
};

}  // namespace pylda
