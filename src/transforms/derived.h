// SPDX-License-Identifier: Apache-2.0
// What the transformations share: rule tables, derived programs and symbolic zeros.
#pragma once

#include <array>

#include "common/format.h"
#include "common/lists.h"
#include "common/mask.h"
#include "frontend/bind.h"
#include "frontend/staging.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/control.h"
#include "tenzr/plax/plax.h"

namespace tenzr {

// A rule, or nothing, for each op.
template <class Signature>
class RuleTable {
 public:
  using Rule = std::function<Signature>;

  void Add(std::initializer_list<OpCode> ops, const Rule& rule) {
    for (const OpCode op : ops) Add(op, rule);
  }
  void Add(OpCode op, const Rule& rule) { rules_[static_cast<int>(op)] = rule; }
  const Rule& operator[](OpCode op) const { return rules_[static_cast<int>(op)]; }

 private:
  std::array<Rule, kNumOps> rules_;
};

// A transformed sub-program, and which of the original's results are affected: have a tangent, are
// batched, and so on.
struct Derived {
  Program program;
  Mask results;
};

// The key under which a derived program is kept on its source.
std::string MemoKey(std::string kind, const Mask& inputs, const Mask& results);

// Maps the affected inputs of a body, and the results that must count as affected, to those that
// are.
using Propagation = std::function<Mask(const Mask& inputs, const Mask& forced)>;

// What is affected in a loop once no further step changes it.
struct LoopMasks {
  Mask inputs;
  Mask forced;  // The affected carry, then false for the other results.
};
LoopMasks SettleLoop(const Txpr& body, Mask inputs, size_t first_carry, size_t num_carry,
                     const Propagation& propagate);

// The program as a function.
FlatFn AsFunction(const Program& program);

Mask NonNull(const Arrays& arrays);
// Whether a tangent of this type can be anything but zero.
bool HasTangent(const ArrayType& type);
// Array() as zeros of the type; anything else as it is.
Array Instantiated(const Array& array, const ArrayType& type);
Arrays Instantiated(Arrays arrays, const Types& types);
// The sum, where Array() is zero.
Array Plus(const Array& a, const Array& b);

}  // namespace tenzr
