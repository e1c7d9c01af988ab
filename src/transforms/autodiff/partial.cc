// SPDX-License-Identifier: Apache-2.0
// The partial-evaluation tracer.
//
// Partial evaluation splits a function by what is known. An op whose operands are all known is
// passed on at once. An op with an unknown operand is written into a program, and its result is
// unknown too. The known values that this program reads are its residuals.
//
// Reverse mode uses this with known primals and unknown tangents. For y = sin(x), forward mode
// binds c = cos(x) and dy = dx * c. The first runs, the second is recorded, and c is the residual.
// Every recorded op is linear in the tangents, so backward.cc can transpose the program.

#include "transforms/autodiff/partial.h"

#include "passes/passes.h"
#include "transforms/autodiff/transpose.h"
#include "txpr/program.h"

namespace tenzr {

using detail::ArrayImpl;

Arrays PartialTracer::Process(const Primitive& primitive, Arrays operands) {
  const bool is_hoisting = mode_ == Mode::kHoist;
  if (is_hoisting && primitive.op == OpCode::kCall) {
    const TracerScope scope(this);
    return BindAll(*primitive.programs[0], std::move(operands));
  }
  const bool must_wait = IsOnlyTransposable(primitive) || (is_hoisting && HasEffects(primitive));
  if (!must_wait && !OwnsAny(operands)) return BindKnown(primitive, std::move(operands));
  if (!is_hoisting && !primitive.programs.empty()) {
    if (std::optional<Arrays> results = SplitControlFlow(*this, primitive, operands))
      return *std::move(results);
  }
  return Record(primitive, operands);
}

Arrays PartialTracer::BindKnown(const Primitive& primitive, Arrays operands) {
  const OpCode op = primitive.op;
  // In a program, the SupportTracer can tell a harmless constant only by seeing it made.
  const bool is_made_again =
      mode_ != Mode::kLinearize
          ? op == OpCode::kConstant || op == OpCode::kIota || op == OpCode::kBroadcast
          : op == OpCode::kBroadcast && operands[0].shape().Rank() == 0 &&
                !operands[0].IsSymbolic() && IsStaging();
  if (!is_made_again) {
    return Bind(primitive, std::move(operands));
  }
  Arrays results = Bind(primitive, operands);
  // Capture recurses through recipes, so they do not chain.
  const auto source = operands.empty() ? recipes_.end() : recipes_.find(ArrayImpl::Of(operands[0]));
  if (source == recipes_.end() || source->second.operands.empty()) {
    recipes_.try_emplace(ArrayImpl::Of(results[0]),
                         Recipe{results[0], primitive, std::move(operands)});
  }
  return results;
}

VarId PartialTracer::Capture(const Array& array) {
  const auto found = recipes_.find(ArrayImpl::Of(array));
  if (found == recipes_.end()) return StagingTracer::Capture(array);
  return VarOf(Record(found->second.primitive, found->second.operands)[0]);
}

Mask PartialTracer::Unknowns(const Arrays& arrays) const {
  Mask mask;
  for (const Array& array : arrays) mask.push_back(Owns(array));
  return mask;
}

Arrays SplitProgram::Residuals(const Arrays& known_inputs, const Arrays& known_results) const {
  Arrays residuals;
  size_t next = NumKnownResults();
  for (const int64_t source : sources)
    residuals.push_back(source == kComputed ? known_results[next++] : known_inputs[source]);
  return residuals;
}

const SplitProgram& SplitByKnown(const Program& program, const Mask& unknown, const Mask& forced,
                                 PartialTracer::Mode mode) {
  const std::string kind = Format("split {} ", static_cast<int>(mode));
  return Memo<SplitProgram>(program, MemoKey(kind, unknown, forced), [&] {
    SplitProgram split;
    const Types types = program->InputTypes();
    const auto known_half = [&](const Arrays& known) {
      PartialTracer tracer(mode);
      const Arrays results = tracer.Run(
          [&](const Arrays& rest) { return BindAll(*program, Merge(unknown, rest, known)); },
          Keep(types, unknown));
      split.results = Either(tracer.Unknowns(results), forced);
      const Staged rest = tracer.FinishStaged(Keep(results, split.results));
      split.unknown = rest.program;

      std::unordered_map<const ArrayImpl*, int64_t> positions;
      for (const Array& input : known)
        positions.try_emplace(ArrayImpl::Of(input), positions.size());
      Arrays outputs = Keep(results, Inverted(split.results));
      for (const Array& residual : rest.captured) {
        const auto found = positions.find(ArrayImpl::Of(residual));
        split.sources.push_back(found != positions.end() ? found->second : SplitProgram::kComputed);
        if (found == positions.end()) outputs.push_back(residual);
      }
      return outputs;
    };
    split.known =
        passes::EliminateDeadCode(*StageClosed(known_half, Keep(types, Inverted(unknown))));
    return split;
  });
}

}  // namespace tenzr
