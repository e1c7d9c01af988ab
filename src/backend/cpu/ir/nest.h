// SPDX-License-Identifier: Apache-2.0
// Loop nests: the form that all generated arithmetic has, and questions about them.
#pragma once

#include "backend/cpu/ir/expr.h"
#include "backend/cpu/ir/origins.h"

namespace tenzr::backend::cpu {

// A float32 sum moves to float64 after this many terms in a lane. The manual promises it.
inline constexpr int64_t kMaxSingleTerms = 64;

struct Store {
  enum Mode : uint8_t {
    kPlain,
    kUpdate,   // Combines the value with what is there.
    kTerm,     // The same, for one term of a reduction, whose product need not be rounded.
    kReduce,   // Combines the values of the inner loops in an accumulator, and stores that.
    kPartial,  // The same, but combines the accumulator with what is there.
    kScan,     // Stores the accumulator after each step of the inner loop.
  };

  BufferId buffer;
  ExprId offset;
  ExprId value;
  Mode mode = kPlain;
  Combiner combiner = Combiner::kSet;
  ExprId guard = kNone;          // If set, nothing is stored where it is false.
  bool overwrites = false;       // Whether it updates an array, rather than makes a part of one.
  bool is_non_temporal = false;  // Whether it bypasses the caches.
  Origins origins;

  // Whether it keeps an accumulator in registers, and whether that is stored once.
  bool Accumulates() const { return Reduces() || mode == kScan; }
  bool Reduces() const { return mode == kReduce || mode == kPartial; }
  // Whether it reads what is there.
  bool Combines() const { return mode == kUpdate || mode == kTerm || mode == kPartial; }

  friend bool operator==(const Store&, const Store&) = default;
};

// What a nest has to do with a matrix product or a convolution.
enum class Role : uint8_t {
  kPlain,
  kProduct,       // One sum of products of two factors. See product.h.
  kPacking,       // Copies a factor into the order in which a product reads it.
  kPanelPacking,  // The same for the next nest, a product whose rows are the panels.
};

// One loop of a product. It divides the range that the loops around it leave of its axis.
struct Loop {
  int64_t axis;
  int64_t step;
  friend bool operator==(const Loop&, const Loop&) = default;
};

// While a product works on one part of an array, it asks the cache for the next.
struct Prefetch {
  ExprId load = kNone;
  int64_t depth = 0;       // A part is what the load reads within one step of so many loops.
  int64_t part_bytes = 0;  // The next part starts this far on.
  int64_t step_bytes = 0;  // How much of it each step of the innermost loop asks for.
  friend bool operator==(const Prefetch&, const Prefetch&) = default;
};

// How a product runs. A step of the outer loops leaves a small tile of the result, whose sums stay
// in registers throughout the inner loops. An inner axis that is also among the outer loops has its
// terms added a block at a time.
struct RegisterTiling {
  std::vector<Loop> outer;
  std::vector<Loop> inner;
  Prefetch prefetch;
  friend bool operator==(const RegisterTiling&, const RegisterTiling&) = default;
};

// Loops around a list of stores. An iteration does all its loads before its stores. With no loops
// it is straight-line scalar code.
struct Nest {
  Ints extents;
  AxisSet inner = 0;        // The axes whose loops go inside: all that are reduced or scanned.
  bool is_ordered = false;  // Whether iterations may store to the same place.
  Role role = Role::kPlain;
  Exprs exprs;
  std::vector<Store> stores;

  int64_t vector_axis = kNone;
  int64_t lanes = 1;
  // Whether the iterations that no padding reaches get a loop of their own, without the tests.
  bool peels_interior = false;
  std::optional<RegisterTiling> tiling;

  int64_t rank() const { return std::ssize(extents); }
  bool IsInner(int64_t axis) const { return (inner & AxisBit(axis)) != 0; }

  friend bool operator==(const Nest&, const Nest&) = default;
};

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

// Which expressions the stores need. Of a select for which `takes_first` holds, only that side.
std::vector<bool> NeededExprs(const Nest& nest,
                              const std::function<bool(const Expr&)>& takes_first = nullptr);

// Null if it loads nothing.
const Expr* LargestLoadOf(const Nest& nest);
bool HasScan(const Nest& nest);
// Whether its inner axis reduces nothing, and is there to follow an operand's rows.
bool IsTransposition(const Nest& nest);
// What an accumulator starts from. For a sum that is -0, which leaves even -0 unchanged.
Scalar NeutralOf(Combiner combiner, DType dtype);

// Whether step i of the first axis touches only row i of `buffer`, taken as that many equal rows.
bool StaysInRow(const Nest& nest, BufferId buffer, int64_t size);

// The expression of each axis.
ExprIds AxesOf(Nest& nest);

// Nothing may be added to the nest afterwards.
void RenameBuffers(Nest& nest, const std::function<BufferId(BufferId)>& rename);

}  // namespace tenzr::backend::cpu
