// SPDX-License-Identifier: Apache-2.0
// Moves what is the same in every step of a loop in front of it.

#include <algorithm>

#include "common/lists.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "txpr/collectives.h"
#include "txpr/counted_loop.h"
#include "txpr/program.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// These cost nothing inside the loop, where they fuse, and memory outside it.
bool IsFree(OpCode op) {
  return HasTrait(op, kRearranging) || op == kConstant || op == kIota || op == kPad ||
         op == kConvert || op == kUninitialized;
}

// Whether it only computes its results. A barrier is there to keep a recomputation in its place.
bool IsPure(const Equation& equation) {
  const auto is_pure = [](const Program& program) {
    return !HasOp(*program, kUserOp) && CollectivesOf(*program).empty();
  };
  return !HasEffects(equation) && equation.op != kBarrier && equation.op != kUserOp &&
         !IsCollective(equation.op) && std::ranges::all_of(equation.programs, is_pure);
}

class Hoisting {
 public:
  Hoisting(Txpr& out, const Equation& loop, bool takes_a_step)
      : out_(out),
        loop_(loop),
        takes_a_step_(takes_a_step),
        body_(*loop.programs[1]),
        num_captured_(loop.As<WhileAttrs>().num_captured),
        outside_(body_.Variables().size(), kVaries),
        source_bytes_(outside_.size()) {
    for (size_t i = 0; i < num_captured_; ++i) {
      outside_[body_.InBinders()[i]] = loop.inputs[i];
      source_bytes_[body_.InBinders()[i]] = body_.TypeOf(body_.InBinders()[i]).NumBytes();
    }
  }

  std::optional<VarIds> Run() {
    for (const Equation& equation : body_.Equations()) TryOutside(equation);
    if (hoisted_.empty()) return std::nullopt;
    const auto [captured, state] = Chop(loop_.inputs, num_captured_);
    VarIds added;
    for (const VarId var : hoisted_) added.push_back(outside_[var]);
    return out_.Append({kWhile,
                        WhileAttrs{std::ssize(captured) + std::ssize(added)},
                        {WithInputs(*loop_.programs[0], {}), WithInputs(body_, hoisted_)}},
                       Join(captured, added, state));
  }

 private:
  static constexpr VarId kVaries = -1;

  // Writes each invariant equation in front of the loop. Dead-code removal takes back the copies
  // that nothing uses, there and in the body.
  void TryOutside(const Equation& equation) {
    // An inner loop might never end, so it must not run unless the outer one would have run it.
    if (!equation.programs.empty() && !takes_a_step_) return;
    VarIds inputs;
    int64_t source_bytes = 0;
    for (const VarId var : equation.inputs) {
      if (outside_[var] == kVaries) return;
      inputs.push_back(outside_[var]);
      source_bytes = std::max(source_bytes, source_bytes_[var]);
    }
    if (!IsPure(equation)) return;
    const ScopePath loop = out_.scope();
    out_.set_scope(loop.Then(equation.scope));
    const VarIds results = out_.Append(equation, inputs);
    out_.set_scope(loop);
    for (size_t i = 0; i < results.size(); ++i) {
      const VarId var = equation.outputs[i];
      outside_[var] = results[i];
      // Reading an array that is larger than what it is made from may cost more than making it.
      const int64_t bytes = body_.TypeOf(var).NumBytes();
      const bool is_fused =
          IsFree(equation.op) || (IsElementwise(equation.op) && bytes > source_bytes);
      source_bytes_[var] = is_fused ? source_bytes : bytes;
      if (!is_fused) hoisted_.push_back(var);
    }
  }

  // The program with a captured input for each hoisted value, which `replaced` then stands for.
  Txpr WithInputs(const Txpr& program, const VarIds& replaced) const {
    Txpr result;
    VarIds renamed(program.Variables().size(), kVaries);
    const auto [captured, state] = Chop(program.InBinders(), num_captured_);
    for (const VarId var : captured) renamed[var] = result.AddInput(program.TypeOf(var));
    for (size_t i = 0; i < hoisted_.size(); ++i) {
      const VarId input = result.AddInput(body_.TypeOf(hoisted_[i]));
      if (!replaced.empty()) renamed[replaced[i]] = input;
    }
    for (const VarId var : state) renamed[var] = result.AddInput(program.TypeOf(var));
    for (const Equation& equation : program.Equations()) {
      VarIds inputs = equation.inputs;
      for (VarId& var : inputs) var = renamed[var];
      result.set_scope(equation.scope);
      const VarIds outputs = result.Append(equation, inputs);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (renamed[equation.outputs[i]] == kVaries) renamed[equation.outputs[i]] = outputs[i];
      }
    }
    for (const VarId var : program.OutBinders()) result.MarkOutput(renamed[var]);
    return result;
  }

  Txpr& out_;
  const Equation& loop_;
  bool takes_a_step_;
  const Txpr& body_;
  size_t num_captured_;
  // By variable of the body: its copy in front of the loop, and the largest array it is made from.
  VarIds outside_;
  Ints source_bytes_;
  VarIds hoisted_;
};

}  // namespace

Txpr HoistInvariants(const Txpr& txpr) {
  if (!HasOp(txpr, kWhile)) return txpr;
  const Uses uses(txpr);
  const auto hoist = [&](Rewriter& rewriter, const Equation& loop) -> std::optional<VarIds> {
    if (loop.op != kWhile) return std::nullopt;
    const bool is_counted = CountedLoop::Of(uses, rewriter.original()).has_value();
    return Hoisting(rewriter.out(), loop, is_counted).Run();
  };
  return EliminateDeadCode(Rewriter::Run(txpr, HoistInvariants, hoist));
}

}  // namespace tenzr::passes
