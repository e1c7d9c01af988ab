// SPDX-License-Identifier: Apache-2.0
// The compiler's form of a program: steps that read and write flat buffers.
#pragma once

#include <functional>
#include <string>

#include "backend/cpu/expr.h"

namespace tenzr::backend::cpu {

// An array this small lives in scalars.
inline constexpr int64_t kTinyElements = 16;

// A float32 sum moves to float64 after this many terms in a lane.
inline constexpr int64_t kMaxSingleTerms = 64;

struct Buffer {
  enum Place : uint8_t {
    kUnused,
    kArena,  // At byte `offset` of the run's arena.
    kStack,  // In the entry function's frame, from where LLVM moves it to registers.
    kSlot,   // The caller's: an input, a constant or a result.
  };

  DType dtype;
  int64_t size;
  int32_t region = kNone;  // The region that may overwrite it, if any.
  detail::Tensor constant;
  Place place = kUnused;
  int64_t offset = 0;
  int32_t slot = kNone;  // If set, the run's table of addresses says where it is now.

  int64_t bytes() const { return size * SizeOf(dtype); }
};

struct Store {
  enum Mode : uint8_t {
    kPlain,
    kUpdate,   // Combines the value with what is there.
    kTerm,     // The same, for one term of a reduction.
    kReduce,   // Combines the values of the inner loops, and stores the total.
    kPartial,  // The same, but combines the total with what is there.
    kScan,     // Stores the running total of the inner loop.
  };

  BufferId buffer;
  ExprId offset;
  ExprId value;
  Mode mode = kPlain;
  Combiner combiner = Combiner::kSet;
  ExprId guard = kNone;  // If set, nothing is stored where it is false.
  bool streams = false;  // Whether it goes past the caches.
};

// Loops around a list of stores. An iteration does all its loads before its stores. With no loops
// it is straight-line scalar code.
struct Nest {
  Ints extents;
  AxisSet inner = 0;        // The axes whose loops go inside: all that are reduced or scanned.
  bool is_ordered = false;  // Whether iterations may store to the same place.
  Exprs exprs;
  std::vector<Store> stores;

  int64_t vector_axis = kNone;
  int64_t lanes = 1;
  // If not 0, it has no axis of rows: a task runs all of it after this many, and after its last.
  int64_t period = 0;

  int64_t rank() const { return std::ssize(extents); }
  bool IsInner(int64_t axis) const { return (inner & AxisBit(axis)) != 0; }
};

// A buffer of which each task of a kernel has its own part.
struct TaskBuffer {
  BufferId buffer;
  int64_t task_stride;  // In elements.
  int64_t row_size;     // If not 0, the part holds only the rows of the current tile.
};

struct Region;

struct Step {
  enum Kind : uint8_t {
    kKernel,
    kCall,   // Of a host function, on `reads` and then `writes`. Without one, only an ordering.
    kCopy,   // reads[0] to writes[0].
    kSwap,   // Exchanges the addresses of the two `writes`.
    kWhile,  // The regions are the test and the body.
    kCase,   // reads[0] picks a region.
  };

  Kind kind;
  // Everything from outside that the step, or a region in it, touches.
  BufferIds reads, writes;

  // A kernel runs its nests in turn on `tile` rows of their first axis at a time, and divides the
  // tiles among `tasks` threads. If `tile` is 0, there is one nest and it runs whole.
  std::vector<Nest> nests;
  int64_t tile = 0;
  int64_t tasks = 1;
  std::vector<TaskBuffer> task_buffers;

  int32_t call = kNone;
  std::vector<Region> regions;
};

struct Region {
  int32_t id;
  std::vector<Step> steps;
  BufferIds results;
  BufferIds targets;  // Where the results must end up, until copies are placed.
};

struct HostCall {
  std::string name;
  std::function<void(void* const* buffers)> run;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<HostCall> calls;
  BufferIds inputs;
  Region main;

  BufferIds overwritten_inputs;
  int64_t arena_bytes = 0;
  int32_t num_slots = 0;
  // Whether scalar nests go into the entry function, which LLVM compiles quickly only while small.
  bool inlines_scalars = false;

  BufferId AddBuffer(DType dtype, int64_t size, int32_t region) {
    buffers.push_back({dtype, size, region});
    return static_cast<BufferId>(buffers.size() - 1);
  }
};

// Calls f(region) for the region and all inside it, innermost first.
template <class R, class F>
void ForEachRegion(R& region, const F& f) {
  for (auto& step : region.steps) {
    for (auto& inner : step.regions) ForEachRegion(inner, f);
  }
  f(region);
}

// Calls f(step) for each step of the region and of all inside it.
template <class R, class F>
void ForEachStep(R& region, const F& f) {
  ForEachRegion(region, [&](R& inner) {
    for (auto& step : inner.steps) f(step);
  });
}

}  // namespace tenzr::backend::cpu
