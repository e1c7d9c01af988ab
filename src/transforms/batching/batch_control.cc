// SPDX-License-Identifier: Apache-2.0
// Batching of control flow, calls, custom rules and users' ops.

#include "backend/backend.h"
#include "passes/footprint.h"
#include "tenzr/txpr/op_def.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/batching/batch.h"
#include "transforms/batching/divergence.h"
#include "transforms/batching/sizes.h"
#include "transforms/each_result.h"

namespace tenzr {
namespace {

LoopMasks Settle(const Program& body, const Batch& in, size_t first_carry, size_t num_carry) {
  return SettleLoop(*body, in.batched, first_carry, num_carry,
                    [&](const Mask& inputs, const Mask& forced) {
                      return BatchProgram(body, inputs, forced, in).results;
                    });
}

Batch BatchCall(const Primitive& call, const Batch& in) {
  const Derived mapped =
      BatchProgram(call.programs[0], in.batched, EachResult(call.programs[0], false), in);
  // On cpu, the sizes share their code.
  if (const auto* attrs = call.op == OpCode::kCall ? &call.As<CallAttrs>() : nullptr;
      attrs != nullptr &&
      (attrs->backend.empty() ? backend::DefaultName() : attrs->backend) != "cpu") {
    WarnOfManySizes(call.programs[0]);
  }
  return {Bind({call.op, call.attributes, {mapped.program}}, in.values), mapped.results, in.size};
}

Batch BatchCaseByExample(const Primitive& choice, const Batch& in) {
  const Batch operands = in.From(1);
  const Ints updated = UpdatedInputs(choice.programs);
  Arrays results;
  for (const auto& [shape, dtype] : choice.programs[0]->OutputTypes()) {
    const int64_t input = updated[results.size()];
    results.push_back(input == passes::Footprint::kNoInput
                          ? Array::Zeros(Prepended(in.size, shape.Dims()), dtype)
                          : operands.Batched(input));
  }
  const Array& index = in.values[0];
  const int64_t last = std::ssize(choice.programs) - 1;
  for (int64_t i = 0; i <= last && in.size > 0; ++i) {
    const Array chosen = i < last ? index == i : (index < 0) | (index >= last);
    const auto skip = [](const Arrays& so_far) { return so_far; };
    const auto run = [&](const Arrays& so_far) {
      return RunWhere(chosen, choice.programs[i], operands, so_far, updated);
    };
    results = plax::Case(Astype(Any(chosen), DType::kInt32), {skip, run}, results);
  }
  return {results, EachResult(choice.programs[0], true), in.size};
}

Batch BatchCase(const Primitive& choice, const Batch& in) {
  if (in.batched[0]) return BatchCaseByExample(choice, in);
  const Mask batched = Part(in.batched, 1);
  const Mask none = EachResult(choice.programs[0], false);
  Mask results = none;
  for (const Program& branch : choice.programs)
    results = Either(results, BatchProgram(branch, batched, none, in).results);
  Primitive mapped = choice;
  for (Program& branch : mapped.programs)
    branch = Program(BatchProgram(branch, batched, results, in).program);
  return {Bind(mapped, in.values), results, in.size};
}

// With a batched test the loop goes on while any example does, and finished ones keep their state.
Batch BatchWhile(const Primitive& loop, const Batch& in) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  const Program& test = loop.programs[0];
  const Program& body = loop.programs[1];
  const LoopMasks masks = Settle(body, in, num_captured, in.values.size() - num_captured);
  const Derived shared_test = BatchProgram(test, masks.inputs, {false}, in);
  if (!shared_test.results[0]) {
    const Derived mapped = BatchProgram(body, masks.inputs, masks.forced, in);
    return {Bind({loop.op, loop.attributes, {shared_test.program, mapped.program}},
                 in.BatchedWhere(masks.inputs)),
            mapped.results, in.size};
  }
  const Batch captured =
      in.With(Part(in.values, 0, num_captured), Part(in.batched, 0, num_captured));
  const auto with = [&](const Arrays& state) {
    return in.With(Join(captured.values, state), Join(captured.batched, EachResult(body, true)));
  };
  const auto with_test = [&](const Arrays& state) {
    Batch all = with(state);
    all.naming.has_diverged = true;
    return Join(RunBatched(AsFunction(test), all).AllBatched(), state);
  };
  const auto any_running = [](const Arrays& carried) { return Arrays{Any(carried[0])}; };
  const auto step = [&](const Arrays& carried) {
    const Arrays state = Part(carried, 1);
    const Ints updated = Range(std::ssize(captured.values), std::ssize(in.values));
    if (in.size == 0) return carried;
    Arrays next = with_test(RunWhere(carried[0], body, with(state), state, updated));
    // It changes nothing, but shows a back end that an example which is done stays so.
    next[0] = plax::Select(carried[0], next[0], carried[0]);
    return next;
  };
  const Arrays start = with_test(in.From(num_captured).AllBatched());
  return {Part(plax::While(any_running, step, start, loop.As<WhileAttrs>().checkpoints), 1),
          EachResult(body, true), in.size};
}

// The sliced and stacked arrays have the steps first, and the batch second.
Batch BatchScan(const Primitive& scan, const Batch& in) {
  const auto& attrs = scan.As<ScanAttrs>();
  const auto swap_axes = [](Arrays arrays, const Mask& batched, size_t first) {
    for (size_t i = first; i < arrays.size(); ++i) {
      if (batched[i]) arrays[i] = SwapAxes(arrays[i], 0, 1);
    }
    return arrays;
  };
  const LoopMasks masks = Settle(scan.programs[0], in, attrs.num_captured, attrs.num_carry);
  const Derived mapped = BatchProgram(scan.programs[0], masks.inputs, masks.forced, in);
  const Arrays operands =
      swap_axes(in.BatchedWhere(masks.inputs), masks.inputs, attrs.num_captured + attrs.num_carry);
  return {swap_axes(Bind({scan.op, scan.attributes, {mapped.program}}, operands), mapped.results,
                    attrs.num_carry),
          mapped.results, in.size};
}

Arrays BatchCustomDerivative(const Primitive& call, const Batch& in) {
  CustomDerivativeAttrs attrs = call.As<CustomDerivativeAttrs>();
  const auto mapped_rule = [rule = attrs.rule, batched = in.batched, first = attrs.num_captured,
                            axis = in.With({}, {})](const Arrays& x, const Arrays& dx) {
    const Mask nonzero = NonNull(dx);
    const auto flat = [&](const Arrays& both) {
      const auto [y, dy] = rule->jvp(Part(both, 0, x.size()), Merge(nonzero, Part(both, x.size())));
      return Join(y, Instantiated(dy, TypesOf(y)));
    };
    const Batch operands =
        axis.With(Join(x, Keep(dx, nonzero)), Join(batched, Keep(Part(batched, first), nonzero)));
    const Arrays both = RunBatched(flat, operands).AllBatched();
    return std::pair{Part(both, 0, both.size() / 2), Part(both, both.size() / 2)};
  };
  if (attrs.rule) {
    attrs.rule = std::make_shared<detail::CustomRule>(
        detail::CustomRule{mapped_rule, attrs.rule->takes_zeros});
  }
  const Derived mapped =
      BatchProgram(call.programs[0], in.batched, EachResult(call.programs[0], true), in);
  return Bind({call.op, std::move(attrs), {mapped.program}}, in.values);
}

// Broadcasting a shared tangent here makes the transpose sum its cotangents.
Arrays BatchCustomLinear(const Primitive& linear, const Batch& in) {
  const size_t num_residuals = linear.As<CustomLinearAttrs>().num_residuals;
  const auto batched_among = [&](size_t count) {
    return Join(Part(in.batched, 0, num_residuals), Mask(count - num_residuals, true));
  };
  Primitive mapped = linear;
  for (Program& program : mapped.programs) {
    const Mask inputs = batched_among(program->InBinders().size());
    program = BatchProgram(program, inputs, EachResult(program, true), in).program;
  }
  return Bind(mapped, in.BatchedWhere(batched_among(in.values.size())));
}

// For what is defined one example after another: printing, and XLA's stream of bits.
Arrays BatchInTurn(const Primitive& primitive, const Batch& in) {
  const Arrays shared = Keep(in.values, Inverted(in.batched));
  const auto one = [&](const Arrays& slices) {
    return Bind(primitive, Merge(in.batched, slices, shared));
  };
  return plax::Scan(one, {}, Keep(in.values, in.batched), in.size);
}

Batch BatchUserOp(const Primitive& primitive, const Batch& in) {
  const OpDef& def = *primitive.As<UserOpAttrs>().def;
  if (!def.batch) {
    if (def.expand) return {BatchInTurn(primitive, in), {true}, in.size};
    if (def.category == OpCategory::kOther)
      Fail("{}: Vmap needs the op's Batch or Category step", def.name);
    return {Bind(primitive, in.AllBatched()), {true}, in.size};
  }
  std::vector<BatchAxis> axes;
  for (const bool batched : in.batched) axes.push_back(batched ? BatchAxis(0) : kNoAxis);
  const auto [result, axis] = def.batch(in.values, axes);
  if (!axis) return {{result}, {false}, in.size};
  const int64_t rank = result.shape().Rank();
  if (*axis < -rank || *axis >= rank || result.shape().Dim(*axis) != in.size) {
    Fail("{}: the Batch step returned {}, whose axis {} is not the batch of {}", def.name,
         result.type(), *axis, in.size);
  }
  return {{MoveAxis(result, *axis, 0)}, {true}, in.size};
}

}  // namespace

void AddControlBatchRules(BatchRules& rules) {
  using enum OpCode;
  rules.Add({kCall, kCheckpoint}, BatchCall);
  rules.Add(kCase, BatchCase);
  rules.Add(kWhile, BatchWhile);
  rules.Add(kScan, BatchScan);
  rules.Add(kCustomDerivative, AlwaysBatched(BatchCustomDerivative));
  rules.Add(kCustomLinear, AlwaysBatched(BatchCustomLinear));
  rules.Add({kDebugPrint, kRngBitGenerator}, AlwaysBatched(BatchInTurn));
  rules.Add(kUserOp, BatchUserOp);
}

}  // namespace tenzr
