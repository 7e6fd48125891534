#include "scatter/census.hpp"

#include <algorithm>
#include <cstring>

#include "platform/host.hpp"

namespace pylda {
namespace {

using Entries = std::vector<std::pair<Fingerprint, Code>>;

// Rows that differ nearly always do so in this many adjacent features.
constexpr Index kGlanceCols = 64;
// The values that are converted to doubles at a time: they stay in L1.
constexpr Index kCells = 2048;

/// The finaliser of SplitMix64.
Fingerprint mixed(Fingerprint bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Adding 0 turns −0 into 0. Folding gives whole numbers, whose low bits are all 0, some there.
Fingerprint folded_bits(double value) {
  Fingerprint bits;
  value += 0.0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits ^ bits >> 32;
}

/// Sorts the entries from `sorted` on into those before, and drops repeats.
void make_distinct(Entries& entries, std::size_t sorted) {
  if (!std::is_sorted(entries.begin() + sorted, entries.end()))
    std::sort(entries.begin() + sorted, entries.end());
  std::inplace_merge(entries.begin(), entries.begin() + sorted, entries.end());
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
}

/// The distinct rows that have weight, until there are `enough`. If `firsts` is given, it gets a
/// row for each.
Entries distinct_entries(const LabelledRows& rows, const Rows& x, Index enough,
                         Indices* firsts = nullptr) {
  Entries entries;
  for (Index first = 0, count; first < x.rows && Index(entries.size()) < enough; first += count) {
    check_interrupt();
    count = smaller(x.rows - first, first == 0 ? enough : larger(enough / 8, 256));
    const auto prints = fingerprints(x.part(first, count, 0, x.cols));
    const std::size_t known = entries.size();
    for (Index i = first; i < first + count; ++i) {
      const std::pair entry(prints[i - first], rows.codes[i]);
      if (rows.weight(i) == 0 ||
          std::binary_search(entries.begin(), entries.begin() + known, entry))
        continue;
      entries.push_back(entry);
      if (firsts) firsts->push_back(i);
    }
    make_distinct(entries, known);
  }
  return entries;
}

Rows glance_at(const Rows& x) {
  const Index cols = smaller(kGlanceCols, x.cols);
  return x.part(0, x.rows, (x.cols - cols) / 2, cols);
}

Index plenty(const Moments& moments) {
  return Index(kPlentifulFreedom) * moments.features() + (moments.counts.array() > 0).count();
}

Entries two_per_class(const Entries& entries, Index classes) {
  Entries kept;
  Indices found(classes);
  for (const auto& entry : entries) {
    if (found[entry.second]++ < 2) kept.push_back(entry);
  }
  return kept;
}

/// The same from rows, of which it reads as few as it can.
Entries two_per_class(const LabelledRows& rows, Index seen_classes) {
  Entries kept;
  Indices found(rows.classes);
  // Each round takes the next rows of the classes that still lack two, twice as many as the last.
  for (Index quota = 2, done = 0; Index(kept.size()) < 2 * seen_classes; done = quota, quota *= 2) {
    Indices chosen, passed(rows.classes);
    const Index most = (quota - done) * (2 * seen_classes - kept.size()) / (done == 0 ? 2 : 1);
    for (Index i = 0; i < rows.x.rows && Index(chosen.size()) < most; ++i) {
      const Code k = rows.codes[i];
      if (found[k] == 2 || rows.weight(i) == 0) continue;
      if (++passed[k] > done && passed[k] <= quota) chosen.push_back(i);
    }
    if (chosen.empty()) break;
    const auto prints = fingerprints(rows.x.subset(chosen));
    const std::size_t known = kept.size();
    for (std::size_t i = 0; i < chosen.size(); ++i)
      kept.emplace_back(prints[i], rows.codes[chosen[i]]);
    make_distinct(kept, known);
    kept = two_per_class(kept, rows.classes);
    std::fill(found.begin(), found.end(), 0);
    for (const auto& entry : kept) ++found[entry.second];
  }
  return kept;
}

Census census_of_distinct(const LabelledRows& rows, Index enough) {
  Census census;
  Indices firsts;
  census.rows = distinct_entries(rows, rows.x, enough, &firsts);
  if (rows.x.cols > kMostGridFeatures) return census;
  RowMatrix values(firsts.size(), rows.x.cols);
  if (values.size() > 0) read_doubles(rows.x.subset(firsts), 0, 0, values);
  for (Code j = 0; j < values.cols(); ++j) {
    for (const double value : values.col(j))
      census.levels.emplace_back(mixed(folded_bits(value)), j);
  }
  make_distinct(census.levels, 0);
  return census;
}

}  // namespace

std::vector<Fingerprint> fingerprints(const Rows& x) {
  std::vector<Fingerprint> keys(x.cols), prints(x.rows);
  for (Index j = 0; j < x.cols; ++j) keys[j] = mixed(j + 1) | 1;
  const Index width = smaller(x.cols, kCells / 8), step = kCells / width;
  parallel_for(divide_up(x.rows, step), threads_for(16.0 * x.rows * x.cols), [&](Index task) {
    const Index first = task * step, rows = smaller(step, x.rows - first);
    RowMatrix block(rows, width);
    for (Index col = 0; col < x.cols; col += width) {
      const Index cols = smaller(width, x.cols - col);
      read_doubles(x, first, col, block.leftCols(cols));
      for (Index i = 0; i < rows; ++i) {
        Fingerprint sum = 0;
        for (Index j = 0; j < cols; ++j) sum += folded_bits(block(i, j)) * keys[col + j];
        prints[first + i] += sum;
      }
    }
  });
  return prints;
}

Census take_census(const LabelledRows& rows, const Moments& moments, bool is_plentiful) {
  const Index enough = plenty(moments);
  if (!is_plentiful && rows.x.rows >= enough) {
    const Rows glance = glance_at(rows.x.part(0, smaller(rows.x.rows, 2 * enough), 0, rows.x.cols));
    is_plentiful = Index(distinct_entries(rows, glance, enough).size()) >= enough;
  }
  if (!is_plentiful) {
    Census census = census_of_distinct(rows, enough);
    if (Index(census.rows.size()) < enough) {
      census.powers = sum_powers(rows, moments);
      return census;
    }
  }
  return {two_per_class(rows, (moments.counts.array() > 0).count()), {}, {}};
}

Census count_distinct(const LabelledRows& rows) {
  const Index n = rows.x.rows;
  if (rows.x.cols > kGlanceCols) {
    Entries entries = distinct_entries(rows, glance_at(rows.x), n);
    const auto shared = std::adjacent_find(entries.begin(), entries.end(),
                                           [](auto a, auto b) { return a.first == b.first; });
    if (Index(entries.size()) == n && shared == entries.end()) return {std::move(entries), {}, {}};
  }
  return census_of_distinct(rows, n);
}

Census merge(const CensusPart& a, const CensusPart& b, const Moments& merged) {
  Census out;
  for (const CensusPart* part : {&a, &b}) {
    const std::size_t known = out.rows.size();
    for (const auto& [print, k] : part->census.rows) out.rows.emplace_back(print, part->places[k]);
    make_distinct(out.rows, known);
    out.levels.insert(out.levels.end(), part->census.levels.begin(), part->census.levels.end());
  }
  if (a.census.is_plentiful() || b.census.is_plentiful() ||
      Index(out.rows.size()) >= plenty(merged)) {
    return {two_per_class(out.rows, merged.classes()), {}, {}};
  }
  make_distinct(out.levels, 0);
  out.powers = zero_powers(merged.classes(), merged.features());
  for (const CensusPart* part : {&a, &b}) {
    add_powers(part->census.powers, part->moments, part->places, merged, out.powers);
  }
  return out;
}

Vector distinct_rows(const Census& census, Index classes) {
  Vector sizes = Vector::Zero(classes);
  for (const auto& entry : census.rows) ++sizes[entry.second];
  return sizes;
}

bool is_table_of_counts(const Census& census) {
  const Entries& rows = census.rows;
  std::size_t cells = 0, shared = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_new = i == 0 || rows[i - 1].first != rows[i].first;
    cells += is_new;
    shared += !is_new || (i + 1 < rows.size() && rows[i + 1].first == rows[i].first);
  }
  // A few rows under two labels are only mistakes.
  if (5 * shared >= rows.size()) return true;
  Eigen::Array<double, kMostGridFeatures, 1> levels = decltype(levels)::Zero();
  for (const auto& level : census.levels) ++levels[level.second % kMostGridFeatures];
  return !census.levels.empty() && levels.max(1.0).prod() <= 2 * cells;
}

}  // namespace pylda
