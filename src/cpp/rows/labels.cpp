#include "rows/labels.hpp"

#include <cstring>
#include <stdexcept>

namespace pylda {
namespace {

/// `Size` is a constant for the common widths, which turns hashing and comparing into one load.
template <class Size>
Indices number_labels_of_size(const char* labels, Index count, Size size, Code* codes) {
  Indices firsts;
  std::vector<char> distinct;
  int bits = 8;
  std::vector<Code> slots(std::size_t{1} << bits, -1);
  const auto slot_of = [&](const char* label) -> Code& {
    std::uint64_t hash = 0;
    for (Index at = 0; at < size; at += 8) {
      std::uint64_t word = 0;
      if (at + 8 <= size) {
        std::memcpy(&word, label + at, 8);
      } else {
        std::memcpy(&word, label + at, size - at);
      }
      hash = (hash ^ word ^ word >> 32) * 0x9e3779b97f4a7c15;  // 2⁶⁴ over the golden ratio
    }
    std::size_t slot = hash >> (64 - bits);
    while (slots[slot] >= 0 && std::memcmp(&distinct[slots[slot] * size], label, size) != 0) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    return slots[slot];
  };
  for (Index i = 0; i < count; ++i) {
    const char* label = labels + i * size;
    Code& code = slot_of(label);
    if (code >= 0) {
      codes[i] = code;
      continue;
    }
    if (firsts.size() >> 30) throw std::invalid_argument("y has more than 2³⁰ distinct labels.");
    codes[i] = code = static_cast<Code>(firsts.size());
    firsts.push_back(i);
    distinct.insert(distinct.end(), label, label + size);
    if (4 * firsts.size() > slots.size()) {
      slots.assign(std::size_t{1} << ++bits, -1);
      for (Code k = 0; k < Index(firsts.size()); ++k) slot_of(&distinct[k * size]) = k;
    }
  }
  return firsts;
}

template <Index kSize>
constexpr std::integral_constant<Index, kSize> kBytes;

}  // namespace

Indices number_labels(const char* labels, Index count, Index size, Code* codes) {
  if (size == 1) return number_labels_of_size(labels, count, kBytes<1>, codes);
  if (size == 4) return number_labels_of_size(labels, count, kBytes<4>, codes);
  if (size == 8) return number_labels_of_size(labels, count, kBytes<8>, codes);
  return number_labels_of_size(labels, count, size, codes);
}

void renumber(Code* codes, Index count, const Index* order, Index classes) {
  std::vector<Code> position(classes);
  for (Code k = 0; k < classes; ++k) position.at(order[k]) = k;
  for (Index i = 0; i < count; ++i) codes[i] = position[codes[i]];
}

}  // namespace pylda
