// SPDX-License-Identifier: Apache-2.0
// Products with weights that have a scale for each group of terms, as a language model's do.

#pragma once

#include "backend/cpu/ir/target.h"
#include "backend/cpu/narrow/quantized.h"

namespace tenzr::backend::cpu {

// x[rows, groups, terms] times weights[columns, groups, terms]. The terms fill whole words.
struct Plane {
  // Whether the two have their groups in common, as the two halves of bytes of 4-bit weights do.
  bool SharesGroupsWith(const Plane& other) const;

  Value x;
  Quantized weights;
};

// Their sum, as [rows, columns]. `x` is rounded to 8 bits, with a scale for each group too.
Value GroupedProduct(passes::Rewriter& rewriter, Packing packing, const std::vector<Plane>& planes,
                     const Target& target);

}  // namespace tenzr::backend::cpu
