// SPDX-License-Identifier: Apache-2.0
// Vmap. A batched value always has the batch on its first axis, which keeps every rule short.
#pragma once

#include "transforms/derived.h"

namespace tenzr {

// How collectives see the batch axis.
struct AxisNaming {
  std::string name;           // Empty if they cannot refer to it.
  bool has_diverged = false;  // In a branch or loop that only some examples may be running.
};

// Values of which some have the batch axis, and the others are the same for every example.
struct Batch {
  Arrays values;
  Mask batched;
  int64_t size;
  AxisNaming naming = {};

  // With the batch axis, by broadcasting if need be.
  Array Batched(size_t i) const;
  Arrays AllBatched() const { return BatchedWhere(Mask(values.size(), true)); }
  Arrays BatchedWhere(const Mask& wanted) const;
  // The shape of one example.
  Ints ExampleDims(size_t i) const { return Part(values[i].shape().Dims(), batched[i] ? 1 : 0); }
  Batch From(size_t first) const {
    return {Part(values, first), Part(batched, first), size, naming};
  }
  // Other values over the same axis.
  Batch With(Arrays others, Mask are_batched) const {
    return {std::move(others), std::move(are_batched), size, naming};
  }
};

// A rule is called when some operand is batched or it may use the axis, with operands whose types
// have been checked.
using BatchRules = RuleTable<Batch(const Primitive&, const Batch&)>;
const BatchRules& AllBatchRules();

void AddSimpleBatchRules(BatchRules& rules);
void AddIndexingBatchRules(BatchRules& rules);
void AddLinalgBatchRules(BatchRules& rules);
void AddCollectiveBatchRules(BatchRules& rules);
void AddControlBatchRules(BatchRules& rules);

// For a rule whose results are all batched.
BatchRules::Rule AlwaysBatched(std::function<Arrays(const Primitive&, const Batch&)> rule);

// Each axis, moved past the batch axis.
Ints Shifted(Ints axes);
inline Ints Prepended(int64_t value, const Ints& list) { return Inserted(list, 0, value); }

// Whether the primitive may be, or hold, a collective over the axis with this name.
bool MayUseAxis(const Primitive& primitive, const std::string& name);

Batch RunBatched(const FlatFn& f, const Batch& in);
// The same for `chunk` examples at a time, with every result batched.
Arrays RunInChunks(const FlatFn& f, const Batch& in, int64_t chunk);

// The program over the axis of `like`. Derived::results marks the batched results, the `forced`
// among them.
Derived BatchProgram(const Program& program, const Mask& batched, const Mask& forced,
                     const Batch& like);

// The arguments' leaves, each mapped one with its axis first. Errors name `transformation`.
Batch MappedArguments(const char* transformation, const std::vector<detail::TreeRef>& arguments,
                      const std::vector<std::optional<int64_t>>& in_axes,
                      const std::string& axis_name);

}  // namespace tenzr
