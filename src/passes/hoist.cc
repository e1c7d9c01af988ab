// SPDX-License-Identifier: Apache-2.0
// Moves what is the same in every step of a loop in front of it.

#include <algorithm>

#include "common/lists.h"
#include "passes/constants.h"
#include "passes/footprint.h"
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

// Work on fewer elements is not worth a test.
constexpr int64_t kMinGuardedElements = 1 << 16;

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
      outside_[body_.InBinders()[i]] = prelude_.AddInput(out.TypeOf(loop.inputs[i]));
      source_bytes_[body_.InBinders()[i]] = body_.TypeOf(body_.InBinders()[i]).NumBytes();
    }
  }

  // If it is told which captured values are constants, it may put the work under the loop's test.
  std::optional<VarIds> Run(const std::optional<Ints>& constants) {
    for (const Equation& equation : body_.Equations()) TryOutside(equation);
    if (hoisted_.empty()) return std::nullopt;
    const auto [captured, state] = Chop(loop_.inputs, num_captured_);
    for (const VarId var : hoisted_) prelude_.MarkOutput(outside_[var]);
    VarIds added = Builder(out_).Inline(prelude_, captured);
    if (constants && IsWorthGuarding()) {
      // What is made from constants stays where it can be folded.
      const Mask is_constant = ConstantVariables(prelude_, *constants);
      const VarIds guarded = GuardedPrelude(captured);
      for (size_t i = 0; i < added.size(); ++i) {
        if (!is_constant[prelude_.OutBinders()[i]]) added[i] = guarded[i];
      }
    }
    return out_.Append({kWhile,
                        WhileAttrs{std::ssize(captured) + std::ssize(added)},
                        {WithInputs(*loop_.programs[0], {}), WithInputs(body_, hoisted_)}},
                       Join(captured, added, state));
  }

 private:
  static constexpr VarId kVaries = -1;

  bool IsWorthGuarding() const {
    const auto is_large = [&](const Equation& equation) {
      const auto has_many = [&](VarId var) {
        return prelude_.ShapeOf(var).NumElements() >= kMinGuardedElements;
      };
      return !IsFree(equation.op) && !IsRead(equation) &&
             std::ranges::any_of(Join(equation.inputs, equation.outputs), has_many);
    };
    return !takes_a_step_ && std::ranges::any_of(prelude_.Equations(), is_large) &&
           std::ranges::all_of(loop_.programs[0]->Equations(), IsPure);
  }

  // The hoisted values, from a loop of one step if the first test holds, and otherwise of none.
  // Unlike a branch, that leaves their memory untouched when it skips the work.
  VarIds GuardedPrelude(const VarIds& captured) {
    Builder b(out_);
    VarIds operands = Join(captured, b.Inline(*loop_.programs[0], loop_.inputs));
    for (const ArrayType& type : prelude_.OutputTypes())
      operands.push_back(b.Op(kUninitialized, {}, IotaAttrs{type}));
    Txpr test;
    for (const ArrayType& type : out_.TypesOf(operands)) test.AddInput(type);
    Txpr once = test;
    test.MarkOutput(test.InBinders()[num_captured_]);
    once.MarkOutput(Builder(once).Full({{}, DType::kBool}, false));
    for (const VarId var : Builder(once).Inline(prelude_, Part(once.InBinders(), 0, num_captured_)))
      once.MarkOutput(var);
    const WhileAttrs attrs{std::ssize(captured)};
    return Part(out_.Append({kWhile, attrs, {std::move(test), std::move(once)}}, operands), 1);
  }

  // Writes each invariant equation into the prelude. Dead-code removal takes back the copies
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
    prelude_.set_scope(equation.scope);
    const VarIds results = prelude_.Append(equation, inputs);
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
  Txpr prelude_;  // From the captured values to the hoisted ones.
  // By variable of the body: its copy in the prelude, and the largest array it is made from.
  VarIds outside_;
  Ints source_bytes_;
  VarIds hoisted_;
};

// Within another loop the work is not guarded, which would keep it from moving further out.
Txpr Hoisted(const Txpr& txpr, bool is_in_loop) {
  if (!HasOp(txpr, kWhile)) return txpr;
  const Uses uses(txpr);
  const Mask is_constant = ConstantVariables(txpr);
  const auto hoist = [&](Rewriter& rewriter, Equation equation) -> std::optional<VarIds> {
    if (equation.programs.empty() || HasTrait(equation.op, kOpaque)) return std::nullopt;
    for (Program& program : equation.programs)
      program = Hoisted(*program, is_in_loop || equation.op == kWhile);
    if (equation.op == kWhile) {
      const Equation& original = rewriter.original();
      Ints constants = Range(equation.As<WhileAttrs>().num_captured);
      std::erase_if(constants, [&](int64_t i) { return !is_constant[original.inputs[i]]; });
      Hoisting hoisting(rewriter.out(), equation, CountedLoop::Of(uses, original).has_value());
      if (auto state = hoisting.Run(is_in_loop ? std::nullopt : std::optional(constants)))
        return state;
    }
    return rewriter.out().Append(equation, equation.inputs);
  };
  return EliminateDeadCode(Rewriter::Run(txpr, nullptr, hoist));
}

}  // namespace

Txpr HoistInvariants(const Txpr& txpr) { return Hoisted(txpr, false); }

}  // namespace tenzr::passes
