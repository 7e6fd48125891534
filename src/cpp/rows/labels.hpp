#pragma once

#include "platform/types.hpp"

namespace pylda {

/// Numbers `count` labels of `size` bytes each by first appearance, in one pass and no sort.
/// Returns the row at which each distinct label first appears.
Indices number_labels(const char* labels, Index count, Index size, Code* codes);

/// Renumbers codes in place, so that code order[k] becomes k.
void renumber(Code* codes, Index count, const Index* order, Index classes);

}  // namespace pylda
