// SPDX-License-Identifier: Apache-2.0
// Reverse mode through a while loop.
//
// A scan's known half stacks the residuals of every step. A while loop has no bound on its steps,
// so its known half leaves a tape of a few states instead. What is recorded is one custom_linear.
// Its map is the original loop, and its transpose goes back along the tape, computing residuals
// again as it needs them.

#include "passes/dead_code.h"
#include "transforms/autodiff/checkpoints.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/partial.h"
#include "transforms/autodiff/transpose.h"

namespace tenzr {
namespace {

// The known half of a body, as a function of only the part of the state that its residuals need.
class KnownStep {
 public:
  KnownStep(const SplitProgram& body, const Arrays& captured)
      : num_captured_(captured.size()), captured_(captured), saved_(body.NumKnownResults()) {
    Txpr all = *body.known;
    for (const int64_t source : body.sources) {
      if (source != SplitProgram::kComputed) all.MarkOutput(all.InBinders()[source]);
    }
    for (const int64_t source : body.sources)
      is_input_.push_back(source != SplitProgram::kComputed);
    // An array is saved if a residual needs it, in this step or in a later one.
    const Mask residuals(body.sources.size(), true);
    for (Mask before; before != saved_;) {
      before = saved_;
      saved_ =
          Either(saved_, Part(passes::NeededInputs(all, Join(saved_, residuals)), num_captured_));
    }
    const Mask inputs = Join(Mask(num_captured_, true), saved_);
    advance_ = passes::Prune(all, inputs, Join(saved_, Inverted(residuals)));
    // The residuals that are the same in every step are computed once.
    record_ = passes::Prune(all, inputs, Join(saved_, residuals));
    const Mask state(Count(saved_), true);
    hoisted_ = &SplitByKnown(record_, Join(Mask(num_captured_), state),
                             Join(state, Inverted(residuals)), PartialTracer::Mode::kHoist);
  }

  const Mask& saved() const { return saved_; }
  Types VaryingResiduals() const { return Part(hoisted_->unknown->OutputTypes(), Count(saved_)); }

  // `retreat` gets the residuals in the order of the body's unknown half.
  Checkpointing::Steps StepsFor(std::function<Arrays(const Arrays&, const Arrays&)> retreat) const {
    const Arrays invariant = BindAll(*hoisted_->known, captured_);
    const Arrays needed = hoisted_->Residuals(captured_, invariant);
    const Mask varies = Part(hoisted_->results, Count(saved_));
    return {
        [this](const Arrays& state) { return BindAll(*advance_, Join(captured_, state)); },
        [=, this](const Arrays& state) { return BindAll(*hoisted_->unknown, Join(needed, state)); },
        VaryingResiduals(),
        [=, this](const Arrays& varying, const Arrays& carry) {
          const auto [computed, inputs] =
              Chop(Merge(varies, varying, invariant), Count(Inverted(is_input_)));
          return retreat(Merge(is_input_, inputs, computed), carry);
        }};
  }

 private:
  size_t num_captured_;
  Arrays captured_;
  Mask saved_;
  Mask is_input_;  // By residual.
  Program advance_, record_;
  const SplitProgram* hoisted_;
};

}  // namespace

Arrays SplitCheckpointedLoop(PartialTracer& tracer, const Primitive& loop, const Arrays& operands,
                             const Mask& unknown, const SplitProgram& test,
                             const SplitProgram& body) {
  const WhileAttrs& attrs = loop.As<WhileAttrs>();
  const Mask is_summed = Part(unknown, 0, attrs.num_captured);
  const Arrays known = Keep(operands, Inverted(unknown)), linear = Keep(operands, unknown);
  const Arrays captured = Part(known, 0, Count(Inverted(is_summed)));
  const Arrays start = Part(known, captured.size());
  const auto with_captured = [&](const SplitProgram& split) -> FlatFn {
    return [&, program = KnownResultsOnly(split)](const Arrays& state) {
      return BindAll(*program, Join(captured, state));
    };
  };
  const FlatFn goes_on = with_captured(test), next = with_captured(body);
  const KnownStep step(body, captured);
  const Checkpointing checkpointing = ChooseCheckpointing(
      attrs.checkpoints, Keep(TypesOf(start), step.saved()), step.VaryingResiduals());
  const auto run_with_tape = [&] {
    return checkpointing.Forward(goes_on, next, start, step.saved());
  };

  // Within another loop a tape would be kept for each of its steps, so it is made when needed.
  const bool is_taped_now = tracer.InnerMode() != PartialTracer::Mode::kSplitStep;
  const std::pair<Arrays, Tape> forward =
      is_taped_now ? run_with_tape()
                   : std::pair{plax::While(goes_on, next, start, attrs.checkpoints), Tape()};

  // The carry is a sum of at least 32 bits for each captured value, and the state's cotangent.
  const Types types = TypesOf(linear);
  const size_t num_sums = Count(is_summed);
  const Mask wide = KeptWide(body.unknown);
  const Types carry_types =
      WidenedWhere(Mask(num_sums, true), WidenedWhere(Part(wide, body.sources.size()), types));
  const auto retreat = [&](const Arrays& residuals, const Arrays& carry) {
    const auto [sums, cotangents] = Chop(carry, num_sums);
    const Arrays earlier = Backward(body.unknown, Join(residuals, Arrays(carry.size())), cotangents,
                                    Join(Arrays(residuals.size()), sums), wide);
    return AsTypes(Part(earlier, residuals.size()), carry_types);
  };
  const auto transposed = [&](const Arrays& cotangents) {
    const Arrays carry = checkpointing.Backward(
        is_taped_now ? forward.second : run_with_tape().second, step.StepsFor(retreat),
        AsTypes(Join(Arrays(num_sums), cotangents), carry_types));
    return AsTypes(carry, types);
  };
  const auto map = [&](const Arrays& tangents) {
    return Keep(Bind(loop, Merge(unknown, tangents, known)), body.results);
  };
  const LinearCall call("While", map, transposed, types);
  return Merge(body.results, tracer.Record(call.primitive, Join(call.residuals, linear)),
               forward.first);
}

}  // namespace tenzr
