// SPDX-License-Identifier: Apache-2.0
// The library's own elementwise ops, each from one formula.

#pragma once

#include "ops/promotion.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansions/maths.h"

namespace tenzr {

// f(operands), which it gets in one real floating type of at least 32 bits. The result goes back to
// the operands' own floating type. Errors name `op`.
Array InReals(const char* op, const std::vector<Operand>& operands,
              const std::function<Array(const std::vector<Array>&)>& f);

// What DefineOp makes of an Expand step, with the formula in the language of expansions. The result
// has the type of the last operand. A slope that is missing, or Array(), is derived from the
// formula.
class ElementOp {
 public:
  using Formula = expansions::Value (*)(const expansions::Values&);
  ElementOp(const char* name, Formula formula, decltype(OpDef::slope) slope = nullptr);

  // The operands broadcast, and promote as for InReals.
  Array operator()(const std::vector<Operand>& operands) const;
  // They only broadcast.
  Array Apply(std::vector<Array> operands) const;

 private:
  const char* name_;
  const Primitive* primitive_;  // Never freed, since a static object's destructor may use it.
};

}  // namespace tenzr
