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
#include "transforms/autodiff/loop_transpose.h"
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

// The forward and backward sweeps of a loop, at given values of its known operands.
class Sweeps {
 public:
  Sweeps(const LinearLoop& linear, const SplitProgram& test, const SplitProgram& body,
         const Arrays& known)
      : attrs_(linear.loop.As<WhileAttrs>()),
        test_(test),
        body_(body),
        num_sums_(Count(Part(linear.operands, 0, attrs_.num_captured))),
        captured_(Part(known, 0, attrs_.num_captured - num_sums_)),
        start_(Part(known, captured_.size())),
        step_(body, captured_),
        checkpointing_(ChooseCheckpointing(attrs_.checkpoints, Keep(TypesOf(start_), step_.saved()),
                                           step_.VaryingResiduals())) {}

  Arrays Run() const {
    return plax::While(KnownHalf(test_), KnownHalf(body_), start_, attrs_.checkpoints);
  }

  std::pair<Arrays, Tape> RunWithTape() const {
    return checkpointing_.Forward(KnownHalf(test_), KnownHalf(body_), start_, step_.saved());
  }

  // The carry is a sum of at least 32 bits for each captured value, and the state's cotangent.
  Arrays Transposed(const Tape& tape, const Arrays& cotangents) const {
    const size_t num_residuals = body_.sources.size();
    const Types types = Part(body_.unknown->InputTypes(), num_residuals);
    const Mask wide = KeptWide(body_.unknown);
    const Types carry_types =
        WidenedWhere(Mask(num_sums_, true), WidenedWhere(Part(wide, num_residuals), types));
    const auto retreat = [&](const Arrays& residuals, const Arrays& carry) {
      const auto [sums, later] = Chop(carry, num_sums_);
      const Arrays earlier = Backward(body_.unknown, Join(residuals, Arrays(carry.size())), later,
                                      Join(Arrays(num_residuals), sums), wide);
      return AsTypes(Part(earlier, num_residuals), carry_types);
    };
    const Arrays last = AsTypes(Join(Arrays(num_sums_), cotangents), carry_types);
    return AsTypes(checkpointing_.Backward(tape, step_.StepsFor(retreat), last), types);
  }

 private:
  FlatFn KnownHalf(const SplitProgram& split) const {
    return [this, program = KnownResultsOnly(split)](const Arrays& state) {
      return BindAll(*program, Join(captured_, state));
    };
  }

  WhileAttrs attrs_;
  const SplitProgram &test_, &body_;
  size_t num_sums_;
  Arrays captured_, start_;
  KnownStep step_;
  Checkpointing checkpointing_;
};

}  // namespace

Arrays SplitCheckpointedLoop(PartialTracer& tracer, const Primitive& loop, const Arrays& operands,
                             const Mask& unknown, const SplitProgram& test,
                             const SplitProgram& body) {
  const LinearLoop linear = {loop, unknown, body.results};
  const Arrays known = Keep(operands, Inverted(unknown)), tangents = Keep(operands, unknown);
  const Sweeps sweeps(linear, test, body, known);
  // Within another loop a tape would be kept for each of its steps, and another reverse pass would
  // go through the loops that make it. In both cases it is made when needed.
  const bool is_reversed_again = IsReversedAgain(tracer, linear, body);
  const bool is_taped_now =
      !is_reversed_again && tracer.InnerMode() != PartialTracer::Mode::kSplitStep;
  const std::pair<Arrays, Tape> forward =
      is_taped_now ? sweeps.RunWithTape() : std::pair{sweeps.Run(), Tape()};

  const auto from_start = [&](const Arrays& inputs) {
    const Sweeps again(linear, test, body, Part(inputs, 0, known.size()));
    return again.Transposed(again.RunWithTape().second, Part(inputs, known.size()));
  };
  const auto transposed = [&](const Arrays& cotangents) {
    if (is_taped_now) return sweeps.Transposed(forward.second, cotangents);
    const Arrays inputs = Join(known, cotangents);
    return is_reversed_again
               ? BindLoopTranspose(linear, StageClosed(from_start, TypesOf(inputs)), inputs)
               : from_start(inputs);
  };
  const auto map = [&](const Arrays& seeds) { return linear.Apply(known, seeds); };
  const LinearCall call("While", map, transposed, TypesOf(tangents));
  return Merge(body.results, tracer.Record(call.primitive, Join(call.residuals, tangents)),
               forward.first);
}

}  // namespace tenzr
