// SPDX-License-Identifier: Apache-2.0
// Transposes of control flow, calls, custom rules and users' ops.

#include "ops/promotion.h"
#include "passes/footprint.h"
#include "tenzr/txpr/op_def.h"
#include "transforms/autodiff/partial.h"
#include "transforms/autodiff/transpose.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

// The inputs that the program, or one within it, indexes or slices.
const Mask& ReadInParts(const Program& program) {
  return Memo<Mask>(program, "read in parts", [&] {
    using enum OpCode;
    Mask by_var(program->Variables().size());
    for (auto it = program->Equations().rbegin(); it != program->Equations().rend(); ++it) {
      const Equation& equation = *it;
      const OpCode op = equation.op;
      if (op == kReshape && by_var[equation.outputs[0]]) by_var[equation.inputs[0]] = true;
      if (passes::IsRead(equation)) by_var[equation.inputs[0]] = true;
      if (op != kCase && !HasTrait(op, kRunsBody)) continue;
      for (const Program& inner : equation.programs) {
        const VarIds operands = Part(equation.inputs, op == kCase ? 1 : 0);
        for (const VarId var : Keep(operands, ReadInParts(inner))) by_var[var] = true;
      }
    }
    Mask by_input;
    for (const VarId var : program->InBinders()) by_input.push_back(by_var[var]);
    return by_input;
  });
}

// The sums so far of the linear operands that the programs read only in parts. The operands from
// `first` on are their inputs.
Arrays TakeSums(const Linear& eq, size_t first) {
  Arrays sums(eq.operands.size() - first);
  for (const Program& program : eq.primitive.programs) {
    const Mask& in_parts = ReadInParts(program);
    for (size_t i = 0; i < sums.size(); ++i) {
      if (in_parts[i] && eq.IsLinear(first + i) && IsNull(sums[i])) sums[i] = eq.TakeSum(first + i);
    }
  }
  return sums;
}

// The types in which the program's transpose takes the cotangents of its results.
Types CotangentTypes(const Program& program) {
  const Mask wide = KeptWide(program);
  if (Count(wide) == 0) return program->OutputTypes();
  Mask results;
  for (const int64_t origin : passes::Footprint::Of(program).result_origins())
    results.push_back(origin != passes::Footprint::kNoInput && wide[origin]);
  return WidenedWhere(results, program->OutputTypes());
}

// From the known inputs, the `nonzero` cotangents and the sums of the `summed` inputs to the
// cotangents that Derived::results marks. The program may compute anything from its known inputs
// first, as a checkpoint does.
const Derived& TransposeProgram(const Program& program, const Mask& known, const Mask& nonzero,
                                const Mask& summed) {
  return Memo<Derived>(program, MemoKey("transpose", known, Join(nonzero, summed)), [&] {
    const Mask linear = Inverted(known);
    const SplitProgram& split = SplitByKnown(program, linear, Mask(nonzero.size(), true));
    Mask results;
    const auto transposed = [&](const Arrays& inputs) {
      const auto [values, cotangents, sums] = Chop(inputs, Count(known), Count(nonzero));
      const Arrays residuals = split.Residuals(values, BindAll(*split.known, values));
      const Arrays all = Backward(split.unknown, Join(residuals, Arrays(Count(linear))),
                                  Merge(nonzero, cotangents),
                                  Join(Arrays(residuals.size()), Keep(Merge(summed, sums), linear)),
                                  KeptWide(split.unknown));
      const Arrays by_input = Merge(linear, Part(all, residuals.size()));
      results = NonNull(by_input);
      return Keep(by_input, results);
    };
    const Types types = program->InputTypes();
    Program derived =
        StageClosed(transposed, Join(Keep(types, known), Keep(CotangentTypes(program), nonzero),
                                     Keep(WidenedWhere(summed, types), summed)));
    return Derived{std::move(derived), std::move(results)};
  });
}

Arrays TransposeCall(const Linear& eq) {
  const Arrays sums = TakeSums(eq, 0);
  const Mask known = NonNull(eq.operands), nonzero = NonNull(eq.cotangents), summed = NonNull(sums);
  const Derived& transposed = TransposeProgram(eq.primitive.programs[0], known, nonzero, summed);
  const Arrays cotangents = AsTypes(Keep(eq.cotangents, nonzero),
                                    Keep(CotangentTypes(eq.primitive.programs[0]), nonzero));
  const Arrays inputs = Join(Keep(eq.operands, known), cotangents, Keep(sums, summed));
  // A custom rule belongs to the function, not to its transpose.
  if (eq.primitive.op == OpCode::kCustomDerivative)
    return Merge(transposed.results, BindAll(*transposed.program, inputs));
  return Merge(transposed.results,
               Bind({eq.primitive.op, eq.primitive.attributes, {transposed.program}}, inputs));
}

Arrays TransposeCase(const Linear& eq) {
  const Mask linear = Inverted(NonNull(eq.operands));
  const Arrays sums = TakeSums(eq, 1);
  Mask wide = NonNull(sums);
  for (const Program& branch : eq.primitive.programs) wide = Either(wide, KeptWide(branch));
  const Types types = WidenedWhere(Join(Mask(1), wide), eq.types);
  std::vector<plax::Function> branches;
  for (const Program& branch : eq.primitive.programs) {
    branches.emplace_back([&](const Arrays&) {
      const Arrays cotangents = Join(
          Arrays(1), Backward(branch, Part(eq.operands, 1), eq.cotangents, sums, KeptWide(branch)));
      return AsTypes(Keep(cotangents, linear), Keep(types, linear));
    });
  }
  return Merge(linear, plax::Case(eq.Known(0), branches, {}));
}

// Runs the other way, carrying the carry's cotangent and a running sum for each captured value, to
// which each step adds. The whole carry is linear: a known initial value is a zero. The sums have
// at least 32 bits.
Arrays TransposeScan(const Linear& eq) {
  const auto& attrs = eq.primitive.As<ScanAttrs>();
  const Program& body = eq.primitive.programs[0];
  const auto [captured, carry, xs] = Chop(eq.operands, attrs.num_captured, attrs.num_carry);
  const auto [g_carry, g_ys] = Chop(eq.cotangents, attrs.num_carry);
  const Mask linear = Inverted(NonNull(Join(captured, Arrays(carry.size()), xs)));
  const Mask summed = Part(linear, 0, captured.size());
  const Mask wide = KeptWide(body);
  const Types types = Keep(WidenedWhere(summed, WidenedWhere(wide, body->InputTypes())), linear);
  const Mask known_xs = NonNull(xs);
  const Mask nonzero_ys = NonNull(g_ys);
  Arrays first_sums;
  for (size_t i = 0; i < summed.size(); ++i) {
    if (summed[i]) first_sums.push_back(eq.TakeSum(i));
  }

  const auto step = [&](const Arrays& in) {
    const auto [sums, g_next, slices, g_slices] =
        Chop(in, first_sums.size(), carry.size(), Count(known_xs));
    const Arrays cotangents =
        Backward(body, Join(captured, Arrays(carry.size()), Merge(known_xs, slices)),
                 Join(g_next, Merge(nonzero_ys, g_slices)), Merge(summed, sums), wide);
    return AsTypes(Keep(cotangents, linear), types);
  };
  return Merge(linear, plax::Scan(step, AsTypes(Join(first_sums, g_carry), types),
                                  Join(Keep(xs, known_xs), Keep(g_ys, nonzero_ys)), attrs.length,
                                  !attrs.reverse));
}

Arrays TransposeCustomLinear(const Linear& eq) {
  const size_t num_residuals = eq.primitive.As<CustomLinearAttrs>().num_residuals;
  const Txpr& backward = *eq.primitive.programs[0];
  for (size_t i = 0; i < num_residuals; ++i) eq.Known(i);
  const Arrays inputs =
      Instantiated(Join(Part(eq.operands, 0, num_residuals), eq.cotangents), backward.InputTypes());
  return Join(Arrays(num_residuals), BindAll(backward, inputs));
}

// A linear op's Jvp step applies the op itself to a tangent. Its Vjp step is then its transpose.
Arrays TransposeUserOp(const Linear& eq) {
  const OpDef& def = *eq.primitive.As<UserOpAttrs>().def;
  if (!def.vjp)
    Fail("{}: a rule applies the op to a tangent, so reverse mode needs its Vjp step", def.name);
  Arrays cotangents = def.vjp(Instantiated(eq.operands, eq.types), eq.cotangent());
  if (cotangents.size() != eq.types.size() ||
      TypesOf(Instantiated(cotangents, eq.types)) != eq.types) {
    Fail("{}: the Vjp step must return {}", def.name, eq.types);
  }
  return cotangents;
}

}  // namespace

void AddControlTransposes(TransposeRules& rules) {
  using enum OpCode;
  rules.Add({kCall, kCheckpoint, kCustomDerivative}, TransposeCall);
  rules.Add(kCase, TransposeCase);
  rules.Add(kScan, TransposeScan);
  rules.Add(kCustomLinear, TransposeCustomLinear);
  rules.Add({kMap, kUserOp}, TransposeUserOp);
}

}  // namespace tenzr
