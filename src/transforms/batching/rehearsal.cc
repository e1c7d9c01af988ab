// SPDX-License-Identifier: Apache-2.0
// The answers of a rehearsal, and the run that follows it.

#include "transforms/batching/rehearsal.h"

#include "common/format.h"
#include "frontend/bind.h"
#include "frontend/paths/explorer.h"
#include "passes/rewriter.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

Txpr WithoutPrints(const Txpr& txpr) {
  return passes::Rewriter::Run(
      txpr, WithoutPrints, [](passes::Rewriter&, const Equation& equation) {
        return equation.op == OpCode::kDebugPrint ? std::optional(VarIds()) : std::nullopt;
      });
}

}  // namespace

bool Rehearsal::GuessOf(const Array& test) const {
  return true_tests_.contains(detail::ArrayImpl::Of(test));
}

bool Rehearsal::Guess(const Primitive& primitive, const Arrays& operands) const {
  // clang-format off
  switch (primitive.op) {
    case OpCode::kNe: return true;
    case OpCode::kNot: return !GuessOf(operands[0]);
    case OpCode::kAnd: return GuessOf(operands[0]) && GuessOf(operands[1]);
    case OpCode::kOr: return GuessOf(operands[0]) || GuessOf(operands[1]);
    case OpCode::kReshape: return GuessOf(operands[0]);
    default: return false;
  }
  // clang-format on
}

void Rehearsal::Note(const Primitive& primitive, const Arrays& results, bool guess) {
  if (!has_branched() && HasEffects(primitive)) ++num_effects_;
  if (guess && results[0].dtype() == DType::kBool && results[0].shape().NumElements() == 1)
    true_tests_.emplace(detail::ArrayImpl::Of(results[0]), results[0]);
}

bool Rehearsal::Decide(const Array& test) {
  if (++num_branches_ > paths::kMaxPaths) Fail("Vmap: the function branches without end");
  return GuessOf(test);
}

Arrays Rehearsal::RunAllPaths(const FlatFn& f) const {
  const auto [program, captured] = Stage(f, {});
  int64_t num_done = num_effects_;
  const auto silence = [&](passes::Rewriter& rewriter, Equation equation) -> std::optional<VarIds> {
    if (!HasEffects(equation) || num_done-- <= 0) return std::nullopt;
    if (equation.op == OpCode::kDebugPrint) return VarIds();
    for (Program& inner : equation.programs) inner = WithoutPrints(*inner);
    return rewriter.out().Append(equation, equation.inputs);
  };
  return BindAll(passes::Rewriter::Run(*program, nullptr, silence), captured);
}

}  // namespace tenzr
