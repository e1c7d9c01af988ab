// SPDX-License-Identifier: Apache-2.0
// Traces bodies and branches into sub-programs, with what they capture as leading operands.

#include "tenzr/plax/control.h"

#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/staging.h"
#include "passes/passes.h"
#include "txpr/builder.h"

namespace tenzr::plax {
namespace {

Staged Localized(Staged staged, size_t num_invariant) {
  if (std::optional<Txpr> local = passes::Localize(*staged.program, num_invariant)) {
    staged.program = *std::move(local);
  }
  return staged;
}

// A loop computes once what it makes from its captured values.
Staged StageStep(const Function& body, const Types& types) {
  const Staged staged = Stage(body, types);
  return Localized(staged, staged.captured.size());
}

}  // namespace

Arrays Scan(const Function& body, const ArrayList& carry, const ArrayList& xs, Int length,
            bool reverse) {
  Types types = TypesOf(carry);
  for (const Array& x : xs) {
    if (x.shape().Rank() == 0) Fail("Scan: cannot slice {}, which has no axis", x.type());
    types.push_back({Part(x.shape().Dims(), 1), x.dtype()});
  }
  const auto [program, captured] = StageStep(body, types);
  // A carry that the body hands on untouched, such as a model's parameters, is as good as captured.
  const int64_t first = std::ssize(captured), last = first + std::ssize(carry);
  Ints fixed, varying;
  for (int64_t i = 0; i < std::min(std::ssize(carry), std::ssize(program->OutBinders())); ++i) {
    if (program->OutBinders()[i] == program->InBinders()[first + i]) {
      fixed.push_back(first + i);
    } else {
      varying.push_back(i);
    }
  }
  const Arrays operands = Join(captured, carry, xs);
  const ScanAttrs attrs{length, first + std::ssize(fixed), last - first - std::ssize(fixed),
                        reverse};
  if (fixed.empty()) return Bind({OpCode::kScan, attrs, {program}}, operands);
  const Ints leading = Join(Range(first), fixed);
  const Ints order = AxesFirst(std::ssize(operands), leading);
  const Ints outputs = Join(varying, Range(std::ssize(carry), std::ssize(program->OutBinders())));
  const Arrays results =
      Bind({OpCode::kScan, attrs, {Rearranged(*program, order, outputs)}}, Pick(operands, order));
  Arrays last_carry = carry;
  for (size_t i = 0; i < varying.size(); ++i) last_carry[varying[i]] = results[i];
  return Join(last_carry, Part(results, varying.size()));
}

Arrays While(const Function& test, const Function& body, const ArrayList& state, Int checkpoints) {
  if (checkpoints < 0 || checkpoints > 1 << 24)
    Fail("While: checkpoints must be from 0 to {}, got {}", 1 << 24, checkpoints);
  const Types types = TypesOf(state);
  Primitive loop{OpCode::kWhile};
  const Arrays captured =
      ShareCaptured({Stage(test, types), StageStep(body, types)}, loop.programs);
  loop.attributes = WhileAttrs{std::ssize(captured), checkpoints};
  return Bind(loop, Join(captured, state));
}

Arrays Case(const Array& index, const std::vector<Function>& branches, const ArrayList& operands) {
  std::vector<Staged> staged;
  for (const Function& branch : branches)
    staged.push_back(Localized(Stage(branch, TypesOf(operands)), 0));
  Primitive choice{OpCode::kCase};
  const Arrays captured = ShareCaptured(staged, choice.programs);
  return Bind(choice, Join(Arrays{index}, captured, operands));
}

Arrays Checkpoint(const Function& f, const ArrayList& operands) {
  const auto [program, captured] = Localized(Stage(f, TypesOf(operands)), 0);
  return Bind({OpCode::kCheckpoint, CheckpointAttrs{}, {program}}, Join(captured, operands));
}

}  // namespace tenzr::plax
