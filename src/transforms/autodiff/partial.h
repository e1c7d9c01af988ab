// SPDX-License-Identifier: Apache-2.0
// Partial evaluation: run what is known now, and write down what depends on the unknown.
#pragma once

#include "transforms/derived.h"

namespace tenzr {

// Its own values are the unknown ones. With tangents unknown, what it records is the linear part of
// a derivative, and what it captures are the residuals.
class PartialTracer : public StagingTracer {
 public:
  enum class Mode : uint8_t {
    kLinearize,
    // For a sub-program, whose residuals cost memory: constants and broadcasts are made again.
    kSplit,
    // The same, within a loop, which keeps each step's: a while loop leaves only its first state.
    kSplitStep,
    // The same, for moving work out of a loop: control flow stays whole, and effects stay unknown.
    kHoist,
  };

  explicit PartialTracer(Mode mode) : mode_(mode) {}

  Arrays Process(const Primitive& primitive, Arrays operands) override;
  bool RecordsAll() const override { return false; }
  // For the sub-program of a call or branch that it meets.
  Mode InnerMode() const { return mode_ == Mode::kSplitStep ? mode_ : Mode::kSplit; }
  Mask Unknowns(const Arrays& arrays) const;

 private:
  struct Recipe {
    Array result;
    Primitive primitive;
    Arrays operands;
  };

  VarId Capture(const Array& array) override;
  Arrays BindKnown(const Primitive& primitive, Arrays operands);

  Mode mode_;
  std::unordered_map<const detail::ArrayImpl*, Recipe> recipes_;
};

// A program in two halves.
struct SplitProgram {
  static constexpr int64_t kComputed = -1;

  // The residuals, given the known inputs and the results of `known`.
  Arrays Residuals(const Arrays& known_inputs, const Arrays& known_results) const;
  size_t NumKnownResults() const { return results.size() - Count(results); }

  Program known;    // Known inputs to known results, then the computed residuals.
  Program unknown;  // Residuals and unknown inputs to unknown results.
  Mask results;     // Which results are unknown.
  Ints sources;     // For each residual, the known input that it is, or kComputed.
};

// The `forced` results count as unknown whatever they depend on.
const SplitProgram& SplitByKnown(const Program& program, const Mask& unknown, const Mask& forced,
                                 PartialTracer::Mode mode = PartialTracer::Mode::kSplit);

// The known half without its residuals.
Program KnownResultsOnly(const SplitProgram& split);

// checkpointed_loop.cc: takes a while loop whose test is known, with the halves of its programs.
Arrays SplitCheckpointedLoop(PartialTracer& tracer, const Primitive& loop, const Arrays& operands,
                             const Mask& unknown, const SplitProgram& test,
                             const SplitProgram& body);

// Splits control flow or a call with some unknown operands. Nothing for any other primitive.
std::optional<Arrays> SplitControlFlow(PartialTracer& tracer, const Primitive& primitive,
                                       const Arrays& operands);

}  // namespace tenzr
