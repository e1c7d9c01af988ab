// SPDX-License-Identifier: Apache-2.0
// Removes what no result or effect depends on.

#include "passes/dead_code.h"

#include "common/lists.h"
#include "common/mask.h"
#include "passes/passes.h"
#include "txpr/op_table.h"
#include "txpr/program.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// The operands and results that an equation with sub-programs has to keep.
struct Needs {
  Mask inputs;
  Mask outputs;
};

// Remembered, or nested loops would take time exponential in their depth.
const Mask& InputsFor(const Program& program, const Mask& wanted) {
  return Memo<Mask>(program, "needed" + std::string(wanted.begin(), wanted.end()),
                    [&] { return NeededInputs(*program, wanted); });
}

// A carry is needed if it is wanted, or if anything needed reads it in a later step.
Needs NeedsOfLoop(const Program& body, Mask wanted, Mask inputs, size_t first_carry,
                  size_t num_carry) {
  while (true) {
    for (size_t i = 0; i < num_carry; ++i) {
      inputs[first_carry + i] = wanted[i] = wanted[i] || inputs[first_carry + i];
    }
    Mask next = Either(inputs, InputsFor(body, wanted));
    if (next == inputs) return {std::move(inputs), std::move(wanted)};
    inputs = std::move(next);
  }
}

Needs NeedsOf(const Equation& equation, const Mask& wanted) {
  const std::vector<Program>& programs = equation.programs;
  const size_t num_inputs = equation.inputs.size();
  if (HasTrait(equation.op, kOpaque)) return {Mask(num_inputs, true), Mask(wanted.size(), true)};
  switch (equation.op) {
    case kCall:
    case kCheckpoint:
      return {InputsFor(programs[0], wanted), wanted};
    case kCase: {
      Mask inputs(num_inputs - 1);
      for (const Program& branch : programs) inputs = Either(inputs, InputsFor(branch, wanted));
      return {Join(Mask{true}, inputs), wanted};
    }
    case kWhile:
      return NeedsOfLoop(programs[1], wanted, InputsFor(programs[0], {true}),
                         equation.As<WhileAttrs>().num_captured, wanted.size());
    case kScan: {
      const auto& attrs = equation.As<ScanAttrs>();
      return NeedsOfLoop(programs[0], wanted, Mask(num_inputs), attrs.num_captured,
                         attrs.num_carry);
    }
    default:
      return {Mask(num_inputs, true), Mask(wanted.size(), true)};
  }
}

Primitive Pruned(const Equation& equation, const Needs& needs) {
  Primitive pruned = equation;
  if (HasTrait(equation.op, kOpaque)) return pruned;
  for (size_t i = 0; i < pruned.programs.size(); ++i) {
    const Txpr& program = *equation.programs[i];
    if (equation.op == kCase) {
      pruned.programs[i] = Prune(program, Part(needs.inputs, 1), needs.outputs);
    } else if (equation.op == kWhile && i == 0) {
      pruned.programs[i] = Prune(program, needs.inputs, {true});
    } else if (HasTrait(equation.op, kRunsBody)) {
      pruned.programs[i] = Prune(program, needs.inputs, needs.outputs);
    } else {
      pruned.programs[i] = EliminateDeadCode(program);
    }
  }
  if (equation.op == kWhile) {
    pruned.attributes = WhileAttrs{Count(needs.inputs) - Count(needs.outputs),
                                   equation.As<WhileAttrs>().checkpoints};
  } else if (equation.op == kScan) {
    ScanAttrs attrs = equation.As<ScanAttrs>();
    attrs.num_captured = Count(Part(needs.inputs, 0, attrs.num_captured));
    attrs.num_carry = Count(Part(needs.outputs, 0, attrs.num_carry));
    pruned.attributes = attrs;
  }
  return pruned;
}

// Calls `visit` on each live equation from last to first, and returns the live variables.
template <class Visit>
Mask WalkLive(const Txpr& txpr, const Mask& wanted, const Visit& visit) {
  Mask live(txpr.Variables().size());
  for (const VarId var : Keep(txpr.OutBinders(), wanted)) live[var] = true;
  for (auto it = txpr.Equations().rbegin(); it != txpr.Equations().rend(); ++it) {
    const auto is_live = [&](VarId var) -> bool { return live[var]; };
    if (std::ranges::none_of(it->outputs, is_live) && !HasEffects(*it)) continue;
    if (it->programs.empty()) {
      for (const VarId var : it->inputs) live[var] = true;
      visit(*it, {});
      continue;
    }
    Mask used;
    for (const VarId var : it->outputs) used.push_back(live[var]);
    Needs needs = NeedsOf(*it, used);
    for (const VarId var : Keep(it->inputs, needs.inputs)) live[var] = true;
    visit(*it, std::move(needs));
  }
  return live;
}

}  // namespace

Mask NeededInputs(const Txpr& txpr, const Mask& wanted) {
  const Mask live = WalkLive(txpr, wanted, [](const Equation&, const Needs&) {});
  Mask needed;
  for (const VarId var : txpr.InBinders()) needed.push_back(live[var]);
  return needed;
}

Txpr Prune(const Txpr& txpr, const Mask& inputs, const Mask& results) {
  std::vector<std::pair<const Equation*, Needs>> kept;
  WalkLive(txpr, results, [&](const Equation& equation, Needs needs) {
    kept.emplace_back(&equation, std::move(needs));
  });
  Txpr out;
  VarIds renamed(txpr.Variables().size(), -1);
  for (const VarId var : Keep(txpr.InBinders(), inputs))
    renamed[var] = out.AddInput(txpr.TypeOf(var));
  for (auto it = kept.rbegin(); it != kept.rend(); ++it) {
    const auto& [equation, needs] = *it;
    const bool is_whole = equation->programs.empty();
    VarIds operands = is_whole ? equation->inputs : Keep(equation->inputs, needs.inputs);
    VarIds outputs = is_whole ? equation->outputs : Keep(equation->outputs, needs.outputs);
    for (VarId& var : operands) var = renamed[var];
    for (VarId& var : outputs) var = renamed[var] = out.AddVar(txpr.TypeOf(var));
    Primitive pruned = Pruned(*equation, needs);
    out.set_scope(equation->scope);
    out.AppendMultiOutInstruction(pruned.op, std::move(operands), std::move(outputs),
                                  std::move(pruned.attributes), std::move(pruned.programs));
  }
  for (const VarId var : Keep(txpr.OutBinders(), results)) out.MarkOutput(renamed[var]);
  return out;
}

Txpr EliminateDeadCode(const Txpr& txpr) {
  return Prune(txpr, Mask(txpr.InBinders().size(), true), Mask(txpr.OutBinders().size(), true));
}

}  // namespace tenzr::passes
