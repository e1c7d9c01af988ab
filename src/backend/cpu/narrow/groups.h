// SPDX-License-Identifier: Apache-2.0
// Products with weights that have a scale for each group of terms, as a language model's do.

#pragma once

#include "backend/cpu/ir/target.h"
#include "backend/cpu/narrow/quantized.h"

namespace tenzr::backend::cpu {

// x[rows, groups, terms] times weights[columns, groups, terms] gives [rows, columns]. The terms of
// a group fill whole words. `x` is rounded to 8 bits, with a scale for each group too.
Value GroupedProduct(passes::Rewriter& rewriter, Packing packing, const Value& x,
                     const Quantized& weights, const Target& target);

}  // namespace tenzr::backend::cpu
