// SPDX-License-Identifier: Apache-2.0
// Questions about loop nests, and changes to their loops.
#pragma once

#include "backend/cpu/plan.h"

namespace tenzr::backend::cpu {

// Calls f(buffer, offset, store) for each load, with a null store, and then for each store.
template <class F>
void ForEachAccess(const Nest& nest, const F& f) {
  for (const Expr& expr : nest.exprs) {
    if (expr.kind != Expr::kLoad) continue;
    f(static_cast<BufferId>(expr.value), expr.args[0], static_cast<const Store*>(nullptr));
  }
  for (const Store& store : nest.stores) f(store.buffer, store.offset, &store);
}

// The buffers of a nest, each once, in order of first access.
BufferIds BuffersOf(const Nest& nest);

bool Has(const BufferIds& buffers, BufferId buffer);
bool Overlap(const BufferIds& a, const BufferIds& b);
// Whether the two steps must keep their order.
bool Conflict(const Step& a, const Step& b);

Step KernelOf(Nest nest);
// Adds what the nest reads and writes to the kernel's lists.
void NoteAccesses(const Nest& nest, Step& kernel);

// The time of one iteration, in additions.
int64_t IterationCost(const Nest& nest);
bool HasScan(const Nest& nest);
// What a total starts from. For a sum that is -0, which leaves even -0 unchanged.
Scalar NeutralOf(Combiner combiner, DType dtype);

// Whether step i of the first axis touches only row i of `buffer`, taken as that many equal rows.
bool StaysInRow(const Nest& nest, BufferId buffer, int64_t size);

// Adds the stores of `from` to `to`, and what they need, with `axes` in place of its axes. A load
// for which `forward` gives an expression is replaced by it.
void Import(const Nest& from, const ExprIds& axes, Nest& to,
            const std::function<ExprId(const Expr& load, ExprId offset)>& forward = nullptr);

// The expression of each axis.
ExprIds AxesOf(Nest& nest);

// Each of these also drops expressions that no store needs.
Nest Compacted(const Nest& nest);
Nest WithAxisFirst(const Nest& nest, int64_t axis);
// The axis becomes two, of which the second has this size.
Nest Split(const Nest& nest, int64_t axis, int64_t size);
// Replaces the loops from `first` on by copies of the body.
Nest Unrolled(const Nest& nest, int64_t first);
// Turns a tiny nest into scalar code, and short last axes that would idle the lanes into stores.
Nest UnrollShortAxes(const Nest& nest);
// From axis `first` on, splits axes to remove divisions and joins those that are contiguous.
Nest SimplifyAxes(Nest nest, int64_t first);

bool IsTiny(const Ints& dims);

// The nest as text. Buffers are named by their position in `buffers`, or if that is empty, by id.
std::string ToString(const Nest& nest, const BufferIds& buffers = {});

}  // namespace tenzr::backend::cpu
