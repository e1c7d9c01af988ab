// SPDX-License-Identifier: Apache-2.0
// Vmap. A batched value always has the batch on its first axis, which keeps every rule short.
#pragma once

#include "transforms/derived.h"

namespace tenzr {

// Values of which some have the batch axis, and the others are the same for every example.
struct Batch {
  Arrays values;
  Mask batched;
  int64_t size;

  // With the batch axis, by broadcasting if need be.
  Array Batched(size_t i) const;
  Arrays AllBatched() const { return BatchedWhere(Mask(values.size(), true)); }
  Arrays BatchedWhere(const Mask& wanted) const;
  // The shape of one example.
  Ints ExampleDims(size_t i) const { return Part(values[i].shape().Dims(), batched[i] ? 1 : 0); }
  Batch From(size_t first) const { return {Part(values, first), Part(batched, first), size}; }
};

// A rule is called when some operand is batched, with operands whose types have been checked.
using BatchRules = RuleTable<Batch(const Primitive&, const Batch&)>;
const BatchRules& AllBatchRules();

void AddSimpleBatchRules(BatchRules& rules);
void AddIndexingBatchRules(BatchRules& rules);
void AddLinalgBatchRules(BatchRules& rules);
void AddControlBatchRules(BatchRules& rules);

// For a rule whose results are all batched.
BatchRules::Rule AlwaysBatched(std::function<Arrays(const Primitive&, const Batch&)> rule);

// Each axis, moved past the batch axis.
Ints Shifted(Ints axes);
inline Ints Prepended(int64_t value, const Ints& list) { return Inserted(list, 0, value); }

Batch RunBatched(const FlatFn& f, const Arrays& values, const Mask& batched, int64_t size);

// The program over a batch. Derived::results marks the batched results, the `forced` among them.
const Derived& BatchProgram(const Program& program, const Mask& batched, const Mask& forced,
                            int64_t size);

}  // namespace tenzr
