#include "evaluation/removals.hpp"

#include <algorithm>

namespace pylda {

Removals::Removals(const LabelledRows& rows, Indices first_copy, double weight_unit,
                   bool weights_are_counts)
    : first_copy_(std::move(first_copy)) {
  if (!has_copies() && weights_are_counts) return;
  const Index n = rows.x.rows;
  for (Index i = 0; i < n; ++i) {
    if (rows.codes[i] != rows.codes[get_first_copy(i)]) mixed_removals_[get_first_copy(i)];
  }
  Vector totals = Vector::Zero(n);
  // The count of sample i's class among its copies.
  const auto get_total = [&](Index i) -> double& {
    const auto mixed = mixed_removals_.find(get_first_copy(i));
    if (mixed == mixed_removals_.end()) return totals[get_first_copy(i)];
    std::vector<ClassRemoval>& removal = mixed->second;
    const auto entry = std::find_if(removal.begin(), removal.end(),
                                    [&](ClassRemoval r) { return r.code == rows.codes[i]; });
    if (entry != removal.end()) return entry->count;
    return removal.emplace_back(ClassRemoval{rows.codes[i], 0}).count;
  };
  for (Index i = 0; i < n; ++i) get_total(i) += weight_unit * rows.weight(i);
  counts_.resize(n);
  for (Index i = 0; i < n; ++i) counts_[i] = get_total(i);
}

const std::vector<ClassRemoval>* Removals::find_mixed_removal(Index sample) const {
  const auto mixed = mixed_removals_.find(get_first_copy(sample));
  return mixed == mixed_removals_.end() ? nullptr : &mixed->second;
}

Indices Removals::list_copies(Index sample) const {
  if (!has_copies()) return {sample};
  Indices copies;
  for (Index i = first_copy_[sample]; i < Index(first_copy_.size()); ++i) {
    if (first_copy_[i] == first_copy_[sample]) copies.push_back(i);
  }
  return copies;
}

}  // namespace pylda
