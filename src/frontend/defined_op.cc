// SPDX-License-Identifier: Apache-2.0
// Fills in the steps of an OpDef that follow from its others.

#include "frontend/defined_op.h"

#include "common/format.h"
#include "frontend/staging.h"
#include "passes/passes.h"
#include "stablehlo/user_op.h"

namespace tenzr {

Primitive PrimitiveOf(OpDef given) {
  const auto def = std::make_shared<OpDef>(std::move(given));
  const bool is_elementwise = def->category != OpCategory::kOther;
  if (def->slope && !is_elementwise)
    Fail("{}: a Slope step needs an elementwise Category", def->name);
  if (def->expand) {
    def->expansion = [expand = def->expand](const Types& operands) {
      return passes::Simplify(
          *StageClosed([&](const Arrays& x) { return Arrays{expand(x)}; }, operands));
    };
    if (!def->infer && !is_elementwise)
      def->infer = [expansion = def->expansion](const Types& operands) {
        return expansion(operands).OutputTypes()[0];
      };
  } else if (def->HasStablehlo()) {
    def->expansion = [bare = std::make_shared<const OpDef>(*def)](const Types& operands) {
      return stablehlo::UserOpProgram(
          *bare, operands, InferTypes({OpCode::kUserOp, UserOpAttrs{bare}}, operands)[0]);
    };
  }
  const bool maps = is_elementwise && def->expansion && (def->expand || !def->HasStablehlo());
  return {maps ? OpCode::kMap : OpCode::kUserOp, UserOpAttrs{def}};
}

}  // namespace tenzr
