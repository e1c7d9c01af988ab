// SPDX-License-Identifier: Apache-2.0
// The order of the passes.

#include "passes/passes.h"

namespace tenzr::passes {

Txpr Simplify(const Txpr& txpr, const Folding& folding) {
  Txpr result = Expand(txpr);
  result = FoldConstants(result, folding);
  result = SimplifyAlgebra(result);
  result = EliminateCommonSubexpressions(result);
  return EliminateDeadCode(result);
}

}  // namespace tenzr::passes
