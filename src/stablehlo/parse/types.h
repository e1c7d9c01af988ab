// SPDX-License-Identifier: Apache-2.0
// Reads tensor types.
#pragma once

#include "stablehlo/parse/lexer.h"

namespace tenzr::stablehlo {

// A type as the text gives it, in which some sizes may be `?`.
struct DeclaredType {
  static constexpr int64_t kUnknown = -1;

  bool IsStatic() const;
  // Throws unless it is that.
  ArrayType Static() const;
  bool Admits(const ArrayType& type) const;
  std::string ToString() const;
  friend bool operator==(const DeclaredType&, const DeclaredType&) = default;

  Ints dims;
  DType dtype;
};
using DeclaredTypes = std::vector<DeclaredType>;

// Refuses by name what Txpr has no type for: unknown ranks, tuples, tokens, other element types.
DeclaredType ParseType(Lexer& lexer);

}  // namespace tenzr::stablehlo
