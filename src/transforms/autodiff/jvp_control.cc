// SPDX-License-Identifier: Apache-2.0
// Derivatives of control flow, calls and custom rules.

#include "ops/kinks.h"
#include "passes/calls.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/each_result.h"
#include "txpr/cannot_run.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

// Primals followed by the tangents that `nonzero` marks, and back.
Arrays Packed(const Arrays& x, const Arrays& dx, const Mask& nonzero) {
  return Join(x, Instantiated(Keep(dx, nonzero), Keep(TypesOf(x), nonzero)));
}

Duals Unpacked(const Arrays& packed, const Mask& nonzero) {
  const auto [x, dx] = Chop(packed, nonzero.size());
  return {x, Merge(nonzero, dx)};
}

Duals Concatenated(const Duals& a, const Duals& b) {
  return {Join(a.primals, b.primals), Join(a.tangents, b.tangents)};
}

Duals RunDerived(const Derived& jvp, const Duals& in) {
  return Unpacked(BindAll(*jvp.program, Packed(in.primals, in.tangents, NonNull(in.tangents))),
                  jvp.results);
}

LoopMasks Settle(const Program& body, const Arrays& dx, size_t first_carry, size_t num_carry) {
  return SettleLoop(*body, NonNull(dx), first_carry, num_carry,
                    [&](const Mask& inputs, const Mask& forced) {
                      return JvpProgram(body, inputs, forced).results;
                    });
}

// Nested calls are inlined first. Otherwise each level would pass on the residuals of all below it.
Duals CallJvp(const Primitive& call, const Arrays& x, const Arrays& dx) {
  const Program& flat = Memo<Program>(call.programs[0], "flat", [&] {
    std::optional<Txpr> inlined = passes::InlineSingleCalls(*call.programs[0]);
    return inlined ? Program(*std::move(inlined)) : Program();
  });
  const Program& program = flat ? flat : call.programs[0];
  const Derived& jvp = JvpProgram(program, NonNull(dx), EachResult(program, false));
  return Unpacked(Bind({call.op, call.attributes, {jvp.program}}, Packed(x, dx, NonNull(dx))),
                  jvp.results);
}

Duals CaseJvp(const Primitive& choice, const Arrays& x, const Arrays& dx) {
  const Mask nonzero = NonNull(Part(dx, 1));
  const Mask none = EachResult(choice.programs[0], false);
  Mask results = none;
  for (const Program& branch : choice.programs)
    results = Either(results, JvpProgram(branch, nonzero, none).results);
  Primitive derived = choice;
  for (Program& branch : derived.programs)
    branch = Program(JvpProgram(branch, nonzero, results).program);
  return Unpacked(Bind(derived, Packed(x, dx, NonNull(dx))), results);
}

Duals WhileJvp(const Primitive& loop, const Arrays& x, const Arrays& dx) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  const LoopMasks masks = Settle(loop.programs[1], dx, num_captured, x.size() - num_captured);
  const Derived& jvp = JvpProgram(loop.programs[1], masks.inputs, masks.forced);
  const Duals captured{Part(x, 0, num_captured), Part(dx, 0, num_captured)};
  const auto test = [&](const Arrays& state) {
    return BindAll(*loop.programs[0], Join(captured.primals, Unpacked(state, jvp.results).primals));
  };
  const auto body = [&](const Arrays& state) {
    const auto [y, dy] = RunDerived(jvp, Concatenated(captured, Unpacked(state, jvp.results)));
    return Packed(y, dy, jvp.results);
  };
  return Unpacked(
      plax::While(test, body, Packed(Part(x, num_captured), Part(dx, num_captured), jvp.results),
                  loop.As<WhileAttrs>().checkpoints),
      jvp.results);
}

Duals ScanJvp(const Primitive& scan, const Arrays& x, const Arrays& dx) {
  const auto& attrs = scan.As<ScanAttrs>();
  const LoopMasks masks = Settle(scan.programs[0], dx, attrs.num_captured, attrs.num_carry);
  const Derived& jvp = JvpProgram(scan.programs[0], masks.inputs, masks.forced);
  const auto [captured, carry, xs] = Chop(x, attrs.num_captured, attrs.num_carry);
  const auto [d_captured, d_carry, d_xs] = Chop(dx, attrs.num_captured, attrs.num_carry);
  const auto [carry_mask, ys_mask] = Chop(jvp.results, attrs.num_carry);
  const Arrays init = Packed(carry, d_carry, carry_mask);
  const auto unpack = [&](const Arrays& packed, const Mask& rest_mask) {
    return Concatenated(Unpacked(Part(packed, 0, init.size()), carry_mask),
                        Unpacked(Part(packed, init.size()), rest_mask));
  };
  const auto body = [&](const Arrays& in) {
    const auto [y, dy] =
        RunDerived(jvp, Concatenated({captured, d_captured}, unpack(in, NonNull(d_xs))));
    const auto [next, ys] = Chop(y, attrs.num_carry);
    const auto [d_next, d_ys] = Chop(dy, attrs.num_carry);
    return Join(Packed(next, d_next, carry_mask), Packed(ys, d_ys, ys_mask));
  };
  return unpack(
      plax::Scan(body, init, Packed(xs, d_xs, NonNull(d_xs)), attrs.length, attrs.reverse),
      ys_mask);
}

Duals CustomDerivativeJvp(const Primitive& call, const Arrays& x, const Arrays& dx) {
  const auto& [name, num_captured, rule, is_shortcut] = call.As<CustomDerivativeAttrs>();
  if (!rule) {
    if (const std::optional<Array> slope = SlopeOfKink(name, x))
      return {{x[0]}, {IsNull(dx[0]) ? Array() : dx[0] * *slope}};
    Fail(
        "{}: its derivative comes from a rule, which StableHLO text does not keep; export the "
        "derivative itself, or give the imported function a rule with CustomJvp",
        name);
  }
  for (int64_t i = 0; i < num_captured; ++i) {
    if (IsNull(dx[i])) continue;
    Fail(
        "{}: the custom rule captured a traced {} and cannot be differentiated for it; pass the "
        "value as an argument",
        name, x[i].type());
  }
  if (rule->takes_zeros) {
    auto [y, dy] = rule->jvp(x, dx);
    return {std::move(y), std::move(dy)};
  }
  Duals out = ApplyCustomRule(name, rule->jvp, x, dx, num_captured);
  if (TypesOf(out.primals) != call.programs[0]->OutputTypes()) {
    Fail("{}: the function returns {}, but its rule returns {}", name,
         call.programs[0]->OutputTypes(), TypesOf(out.primals));
  }
  return out;
}

}  // namespace

void AddControlJvps(JvpRules& rules) {
  using enum OpCode;
  rules.Add({kCall, kCheckpoint}, CallJvp);
  rules.Add(kCase, CaseJvp);
  rules.Add(kWhile, WhileJvp);
  rules.Add(kScan, ScanJvp);
  rules.Add(kCustomDerivative, CustomDerivativeJvp);
  rules.Add(kCustomLinear, [](const Primitive& linear, const Arrays& x, const Arrays& dx) {
    return RunJvp(AsFunction(ForwardOf(linear)), x, dx);
  });
}

}  // namespace tenzr
