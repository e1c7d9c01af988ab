// SPDX-License-Identifier: Apache-2.0
// Splits each control-flow primitive into one that runs now and one that is recorded.
//
// A loop or branch with both known and unknown operands cannot simply run or wait, since later
// known work may need its known results. So its sub-program is itself partially evaluated, into a
// known half that also returns residuals, and an unknown half that takes them. Each half goes back
// into the same kind of primitive. A scan's known half thus stacks the residuals of all its steps.

#include <deque>
#include <map>

#include "passes/dead_code.h"
#include "passes/footprint.h"
#include "transforms/autodiff/partial.h"
#include "transforms/each_result.h"
#include "txpr/builder.h"

namespace tenzr {
namespace {

// The operands of one primitive, divided.
struct Operands {
  Operands(const PartialTracer& tracer, const Arrays& operands, Mask unknown_mask = {})
      : mask(unknown_mask.empty() ? tracer.Unknowns(operands) : std::move(unknown_mask)),
        known(Keep(operands, Inverted(mask))),
        unknown(Keep(operands, mask)) {}

  Mask mask;
  Arrays known;
  Arrays unknown;
};

const SplitProgram& SplitStep(const Program& body, const Mask& unknown, const Mask& forced) {
  return SplitByKnown(body, unknown, forced, PartialTracer::Mode::kSplitStep);
}

LoopMasks Settle(const Program& body, const Mask& unknown, size_t first_carry, size_t num_carry) {
  return SettleLoop(*body, unknown, first_carry, num_carry,
                    [&](const Mask& inputs, const Mask& forced) {
                      return SplitStep(body, inputs, forced).results;
                    });
}

Arrays SplitCall(PartialTracer& tracer, const Primitive& call, const Arrays& operands) {
  const Operands in(tracer, operands);
  const SplitProgram& split = SplitByKnown(call.programs[0], in.mask,
                                           EachResult(call.programs[0], false), tracer.InnerMode());
  const Arrays known = Bind({call.op, call.attributes, {split.known}}, in.known);
  return Merge(split.results,
               tracer.Record({call.op, call.attributes, {split.unknown}},
                             Join(split.Residuals(in.known, known), in.unknown)),
               known);
}

// To start again from an array that the program updates in parts, each run would keep a copy of it.
// Whether those copies are larger than the residuals that they stand in for.
bool KeepsMoreThanItSaves(const Program& program, const Mask& unknown, PartialTracer::Mode mode) {
  const Mask is_known = Inverted(unknown);
  Mask copied = Keep(passes::Footprint::Of(program).handed_on(), is_known);
  if (Count(copied) == 0) return false;
  const SplitProgram& split = SplitByKnown(program, unknown, EachResult(program, false), mode);
  const Mask needed = Keep(passes::NeededInputs(*program, split.results), is_known);
  for (const int64_t source : split.sources) {
    if (source != SplitProgram::kComputed) copied[source] = false;
  }
  const Types inputs = split.known->InputTypes();
  int64_t excess = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (copied[i] && needed[i]) excess += inputs[i].NumBytes();
  }
  for (const ArrayType& residual : Part(split.known->OutputTypes(), split.NumKnownResults()))
    excess -= residual.NumBytes();
  return excess > 0;
}

// No residual is kept: the recorded half starts again from the inputs.
Arrays SplitCheckpoint(PartialTracer& tracer, const Primitive& checkpoint, const Arrays& operands) {
  const Program& program = checkpoint.programs[0];
  const Operands in(tracer, operands);
  if (KeepsMoreThanItSaves(program, in.mask, tracer.InnerMode())) {
    const TracerScope scope(&tracer);
    return BindAll(*program, operands);
  }
  const SplitProgram& split = SplitByKnown(program, in.mask, EachResult(program, false));
  Arrays known = BindAll(*KnownResultsOnly(split), in.known);
  if (Count(split.results) == 0) return known;
  const Mask needed = passes::NeededInputs(*program, split.results);
  const Primitive again{
      OpCode::kCheckpoint, CheckpointAttrs{true}, {passes::Prune(*program, needed, split.results)}};
  return Merge(split.results, tracer.Record(again, Keep(operands, needed)), known);
}

// A position in `slots` for each of the types. Slots are added where too few have that type.
Ints AssignSlots(const Types& types, Types& slots) {
  std::map<std::pair<DType, Ints>, std::deque<int64_t>> unused;
  for (int64_t i = 0; i < std::ssize(slots); ++i)
    unused[{slots[i].dtype, slots[i].shape.Dims()}].push_back(i);
  Ints positions;
  for (const ArrayType& type : types) {
    std::deque<int64_t>& alike = unused[{type.dtype, type.shape.Dims()}];
    positions.push_back(alike.empty() ? std::ssize(slots) : alike.front());
    alike.empty() ? slots.push_back(type) : alike.pop_front();
  }
  return positions;
}

// The known case also returns the residuals of the branch that it takes. The branches share the
// slots for those, and fill the ones that they do not need with zeros.
Arrays SplitCase(PartialTracer& tracer, const Primitive& choice, const Arrays& operands) {
  const Operands in(tracer, Part(operands, 1));
  const Mask none = EachResult(choice.programs[0], false);
  Mask results = none;
  for (const Program& branch : choice.programs)
    results = Either(results, SplitByKnown(branch, in.mask, none, tracer.InnerMode()).results);
  const size_t num_known = results.size() - Count(results);

  std::vector<const SplitProgram*> splits;
  Types slots;
  std::vector<Ints> positions;
  for (const Program& branch : choice.programs) {
    splits.push_back(&SplitByKnown(branch, in.mask, results, tracer.InnerMode()));
    positions.push_back(AssignSlots(Part(splits.back()->known->OutputTypes(), num_known), slots));
  }

  std::vector<plax::Function> branches;
  for (size_t i = 0; i < splits.size(); ++i) {
    branches.emplace_back([&, i](const Arrays& inputs) {
      const auto [values, residuals] = Chop(BindAll(*splits[i]->known, inputs), num_known);
      Arrays filled(slots.size());
      for (size_t k = 0; k < residuals.size(); ++k) filled[positions[i][k]] = residuals[k];
      return Join(values, Instantiated(filled, slots));
    });
  }
  const Arrays known = plax::Case(operands[0], branches, in.known);

  Primitive recorded{OpCode::kCase};
  std::vector<Staged> halves;
  for (size_t i = 0; i < splits.size(); ++i) {
    const Arrays own = Join(Part(known, 0, num_known), Pick(Part(known, num_known), positions[i]));
    halves.push_back({splits[i]->unknown, splits[i]->Residuals(in.known, own)});
  }
  const Arrays residuals = ShareCaptured(halves, recorded.programs);
  return Merge(results, tracer.Record(recorded, Join(Arrays{operands[0]}, residuals, in.unknown)),
               known);
}

Arrays SplitWhile(PartialTracer& tracer, const Primitive& loop, const Arrays& operands) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  const LoopMasks masks = Settle(loop.programs[1], tracer.Unknowns(operands), num_captured,
                                 operands.size() - num_captured);
  const SplitProgram& test = SplitByKnown(loop.programs[0], masks.inputs, {false});
  if (test.results[0]) return tracer.Record(loop, operands);
  return SplitCheckpointedLoop(tracer, loop, operands, masks.inputs, test,
                               SplitStep(loop.programs[1], masks.inputs, masks.forced));
}

// A value of a scan's body at every step.
struct PerStep {
  Array values;
  bool is_stacked;  // Otherwise it is the same at each step.
};

// Runs a scan and gives each of `body`'s results after the carry. From `first_optional` on, those
// that do not change between steps are computed once, outside the loop, and not stacked.
std::pair<Arrays, std::vector<PerStep>> ScanWithHoisting(const Program& body,
                                                         const ScanAttrs& attrs,
                                                         const Arrays& operands,
                                                         size_t first_optional) {
  const auto [captured, varying] = Chop(operands, attrs.num_captured);
  Mask forced(first_optional, true);
  forced.resize(body->OutBinders().size());
  const SplitProgram& split =
      SplitByKnown(body, Join(Mask(captured.size()), Mask(varying.size(), true)), forced,
                   PartialTracer::Mode::kHoist);
  const Arrays invariant = BindAll(*split.known, captured);
  const Arrays needed = split.Residuals(captured, invariant);
  const ScanAttrs inner{attrs.length, std::ssize(needed), attrs.num_carry, attrs.reverse};
  const Arrays results =
      Merge(split.results, Bind({OpCode::kScan, inner, {split.unknown}}, Join(needed, varying)),
            invariant);
  std::vector<PerStep> rest;
  for (size_t i = attrs.num_carry; i < results.size(); ++i)
    rest.push_back({results[i], split.results[i]});
  return {Part(results, 0, attrs.num_carry), std::move(rest)};
}

// Runs the known half of a scan. Returns its known results and the residuals.
std::pair<Arrays, std::vector<PerStep>> RunKnownScan(const SplitProgram& split,
                                                     const ScanAttrs& attrs,
                                                     const Arrays& operands) {
  const auto is_carry = [&](int64_t input) {
    return input >= attrs.num_captured && input < attrs.num_captured + attrs.num_carry;
  };
  // A residual that is a captured value or a slice is at hand already, but the carry must be
  // stacked.
  Txpr body = *split.known;
  for (const int64_t source : split.sources) {
    if (is_carry(source)) body.MarkOutput(body.InBinders()[source]);
  }
  auto [results, rest] =
      ScanWithHoisting(std::move(body), attrs, operands, split.NumKnownResults());
  size_t next_computed = split.NumKnownResults() - attrs.num_carry;
  size_t next_carry = split.known->OutBinders().size() - attrs.num_carry;
  for (size_t i = 0; i < next_computed; ++i) results.push_back(rest[i].values);
  std::vector<PerStep> residuals;
  for (const int64_t source : split.sources) {
    residuals.push_back(source == SplitProgram::kComputed ? rest[next_computed++]
                        : is_carry(source)
                            ? rest[next_carry++]
                            : PerStep{operands[source], source >= attrs.num_captured});
  }
  return {std::move(results), std::move(residuals)};
}

// Whether the body indexes something other than one of its inputs.
bool IndexesComputedValue(const Txpr& body) {
  Mask is_computed(body.Variables().size(), true);
  for (const VarId var : body.InBinders()) is_computed[var] = false;
  return std::ranges::any_of(body.Equations(), [&](const Equation& equation) {
    return (equation.op == OpCode::kDynamicSlice || equation.op == OpCode::kGather) &&
           is_computed[equation.inputs[0]];
  });
}

// In (2 * x)[i], the product moves out of the loop. Its transpose would otherwise pass over all of
// x in each step.
Arrays RecordScan(PartialTracer& tracer, const Program& body, ScanAttrs attrs,
                  const Arrays& operands) {
  if (!IndexesComputedValue(*body)) return tracer.Record({OpCode::kScan, attrs, {body}}, operands);
  const auto [captured, varying] = Chop(operands, attrs.num_captured);
  const SplitProgram& split =
      SplitByKnown(body, Join(Mask(captured.size()), Mask(varying.size(), true)),
                   EachResult(body, true), PartialTracer::Mode::kHoist);
  const auto hoisted = [&, &captured = captured] {
    const TracerScope scope(&tracer);
    return BindAll(*split.known, captured);
  };
  const Arrays needed = split.Residuals(captured, hoisted());
  attrs.num_captured = std::ssize(needed);
  return tracer.Record({OpCode::kScan, attrs, {split.unknown}}, Join(needed, varying));
}

Arrays SplitScan(PartialTracer& tracer, const Primitive& scan, const Arrays& operands) {
  const auto& [length, num_captured, num_carry, reverse] = scan.As<ScanAttrs>();
  const LoopMasks masks =
      Settle(scan.programs[0], tracer.Unknowns(operands), num_captured, num_carry);
  const SplitProgram& split = SplitStep(scan.programs[0], masks.inputs, masks.forced);
  const Operands in(tracer, operands, masks.inputs);
  const int64_t unknown_captured = Count(Part(in.mask, 0, num_captured));
  const int64_t unknown_carry = Count(masks.forced);
  const auto [known, residuals] = RunKnownScan(
      split, {length, num_captured - unknown_captured, num_carry - unknown_carry, reverse},
      in.known);

  // The recorded scan captures the invariant residuals, and slices the stacked ones.
  Arrays inputs;
  Ints invariant, stacked;
  for (const auto& [values, is_stacked] : residuals) {
    (is_stacked ? stacked : invariant).push_back(std::ssize(inputs));
    inputs.push_back(values);
  }
  inputs = Join(std::move(inputs), in.unknown);
  const Ints order = Join(invariant, Range(std::ssize(residuals), std::ssize(inputs)), stacked);
  const ScanAttrs attrs{length, std::ssize(invariant) + unknown_captured, unknown_carry, reverse};
  const Program body = Rearranged(*split.unknown, order, Range(Count(split.results)));
  return Merge(split.results, RecordScan(tracer, body, attrs, Pick(inputs, order)), known);
}

}  // namespace

Program KnownResultsOnly(const SplitProgram& split) {
  Mask wanted(split.NumKnownResults(), true);
  wanted.resize(split.known->OutBinders().size());
  return passes::Prune(*split.known, Mask(split.known->InBinders().size(), true), wanted);
}

std::optional<Arrays> SplitControlFlow(PartialTracer& tracer, const Primitive& primitive,
                                       const Arrays& operands) {
  switch (primitive.op) {
    case OpCode::kCall:
      return SplitCall(tracer, primitive, operands);
    case OpCode::kCheckpoint:
      return SplitCheckpoint(tracer, primitive, operands);
    case OpCode::kCase:
      if (tracer.Owns(operands[0])) return std::nullopt;
      return SplitCase(tracer, primitive, operands);
    case OpCode::kWhile:
      return SplitWhile(tracer, primitive, operands);
    case OpCode::kScan:
      return SplitScan(tracer, primitive, operands);
    default:
      return std::nullopt;
  }
}

}  // namespace tenzr
