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
    // The same, for moving work out of a loop: control flow stays whole, and effects stay unknown.
    kHoist,
  };

  explicit PartialTracer(Mode mode) : mode_(mode) {}

  Arrays Process(const Primitive& primitive, Arrays operands) override;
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

// Splits control flow or a call with some unknown operands. Nothing for any other primitive.
std::optional<Arrays> SplitControlFlow(PartialTracer& tracer, const Primitive& primitive,
                                       const Arrays& operands);

}  // namespace tenzr
