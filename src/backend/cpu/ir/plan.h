// SPDX-License-Identifier: Apache-2.0
// The compiler's form of a program: steps that read and write flat buffers.
#pragma once

// A plan is plain data. It holds no closure and no address of code, and what it assumes of the
// machine is in its Target. Every pass takes a valid plan and leaves one; verify.h says what that
// means.

#include "backend/cpu/ir/block.h"
#include "backend/cpu/ir/nest.h"
#include "backend/cpu/ir/routines.h"
#include "backend/cpu/ir/target.h"
#include "tenzr/common/math_mode.h"

namespace tenzr::backend::cpu {

struct Buffer {
  enum Place : uint8_t {
    kUnassigned,
    kArena,     // At byte `offset` of the run's arena.
    kStack,     // In the entry function's frame, from where LLVM moves it to registers.
    kExternal,  // The caller's: an input, a constant or a result.
  };

  DType dtype;
  int64_t size;
  int32_t region = kNone;  // The region that owns it, and so may overwrite it, if any.
  detail::Tensor constant;
  Place place = kUnassigned;
  int64_t offset = 0;
  int32_t slot = kNone;           // If set, the run's table of addresses says where it is now.
  bool starts_undefined = false;  // Whether a loop takes it unwritten, and fills it in parts.

  int64_t bytes() const { return size * SizeOf(dtype); }
};

// A buffer of which each task of a kernel has its own part.
struct TaskBuffer {
  BufferId buffer;
  int64_t task_stride;  // In elements.
  // If not 0, the part holds only the rows of the current tile, though nests index the whole array.
  int64_t row_size;

  friend bool operator==(const TaskBuffer&, const TaskBuffer&) = default;
};

// Generated code. It runs its nests in turn on `tile` rows of their first axis at a time, and
// divides the tiles among `tasks` threads. If `tile` is 0, each nest runs whole.
struct Kernel {
  std::vector<Nest> nests;
  int64_t tile = 0;
  int64_t tasks = 1;
  std::vector<TaskBuffer> task_buffers;
  // These have no axis of rows. A task runs them after every kMaxSingleTerms rows, and at its end.
  std::vector<Nest> flushes;

  int64_t rows() const { return nests[0].extents[0]; }

  friend bool operator==(const Kernel&, const Kernel&) = default;
};

struct LibraryCall {
  Routine routine;
  BufferIds operands;
  BufferIds results;
  BufferId scratch = kNone;
  Origins origins;
};

// Of bytes: the two may differ in type.
struct Copy {
  BufferId from, to;
  bool is_shared = false;  // Whether both have one place, so that nothing moves.
};

// At the end of a loop's body, exchanges the addresses of a carry and of its next value.
struct Swap {
  BufferId carry, next;
};

// Does nothing, but seems to write its buffers, so that no step that reads them moves above it.
struct Barrier {};

struct Region;

struct While {
  std::vector<Region> regions;  // The test, whose one result is a boolean, and the body.
};

struct Case {
  BufferId index;
  std::vector<Region> regions;  // An index out of range takes the last.
};

struct Step {
  std::variant<Kernel, Block, LibraryCall, Copy, Swap, Barrier, While, Case> action;
  // Everything from outside that the step, or a region in it, touches.
  BufferIds reads, writes;
  int32_t timer = kNone;  // In a profiled plan, the row that gets the time up to its end.

  // Null if the step is something else.
  template <class T>
  T* If() {
    return std::get_if<T>(&action);
  }
  template <class T>
  const T* If() const {
    return std::get_if<T>(&action);
  }

  std::span<Region> regions();
  std::span<const Region> regions() const;
};

struct Region {
  int32_t id;
  std::vector<Step> steps;
  BufferIds results;
  BufferIds targets;        // Where the results must end up, until copies are placed.
  int32_t counter = kNone;  // In a profiled plan, where its runs are counted.
  // Whether its code is *general*, and takes sizes and offsets from a table. Otherwise they are
  // constants, there and in the regions inside it.
  bool is_general = false;
};

// An op whose code only this process has, with the types of its operands and then of any result.
struct HostOp {
  Primitive primitive;
  Types types;
};

struct Plan {
  Target target;
  Math math = Math::kStrict;
  std::vector<Buffer> buffers;  // The inputs come first.
  int32_t num_inputs = 0;
  Region main;
  std::vector<HostOp> host_ops;
  std::vector<Plan> subroutines;  // Finished.

  // Whether a buffer may hold one array after another. Until copies are placed, each has its own.
  bool reuses_buffers = false;

  // Set by buffer assignment. The slots are those of the inputs, then of the results that have a
  // buffer of their own, and then the rest.
  bool is_assigned = false;
  int64_t arena_bytes = 0;
  int32_t num_slots = 0;
  // Whether scalar nests go into the entry function, which LLVM compiles quickly only while small.
  bool inlines_scalars = false;

  // A work area holds the arena, and after it the table of slots.
  int64_t WorkBytes() const {
    return arena_bytes + num_slots * static_cast<int64_t>(sizeof(void*));
  }

  BufferId AddBuffer(DType dtype, int64_t size, int32_t region) {
    buffers.push_back({dtype, size, region});
    return static_cast<BufferId>(buffers.size() - 1);
  }
};

BufferIds InputsOf(const Plan& plan);
// The constants whose addresses a run must put in their slots.
BufferIds ConstantsOf(const Plan& plan);

// The most tasks of any step, and whether any library call allocates and starts threads of its own.
struct TeamNeeds {
  int64_t tasks = 1;
  bool allocates = false;
};
TeamNeeds TeamNeedsOf(const Plan& plan);

// Steps whose lists of reads and writes follow from what they do.
Step StepOf(Kernel kernel);
Step StepOf(Nest nest);
Step StepOf(Block block);
Step StepOf(LibraryCall call);
Step StepOf(Copy copy);
Step StepOf(Swap swap);
// Adds what the nest reads and writes to the step's lists.
void NoteAccesses(const Nest& nest, Step& step);

// Whether a step of a general region is only an entry in a list, which the runtime goes through.
// The code that runs the list is then the same whatever is in it.
bool IsListed(const Plan& plan, const Step& step);

// Whether the two steps must keep their order.
bool Conflict(const Step& a, const Step& b);

// The buffers of the nests and then the flushes, each once, in order of first access.
BufferIds BuffersOf(const Kernel& kernel);

// Nothing may be added to a nest afterwards. The second leaves out the regions within the step.
void RenameBuffers(Kernel& kernel, const std::function<BufferId(BufferId)>& rename);
void RenameBuffers(Step& step, const std::function<BufferId(BufferId)>& rename);

// Calls f(region) for the region and all inside it, innermost first.
template <class R, class F>
void ForEachRegion(R& region, const F& f) {
  for (auto& step : region.steps) {
    for (auto& inner : step.regions()) ForEachRegion(inner, f);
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

// Calls f(nest) for the nests and then the flushes.
template <class K, class F>
void ForEachNest(K& kernel, const F& f) {
  for (auto& nest : kernel.nests) f(nest);
  for (auto& nest : kernel.flushes) f(nest);
}

// Calls f(origins) for each part of the step that has them, leaving out its regions.
template <class F>
void ForEachOrigins(Step& step, const F& f) {
  if (auto* block = step.If<Block>()) f(block->origins);
  if (auto* call = step.If<LibraryCall>()) f(call->origins);
  if (auto* kernel = step.If<Kernel>()) {
    ForEachNest(*kernel, [&](Nest& nest) {
      for (Store& store : nest.stores) f(store.origins);
    });
  }
}

}  // namespace tenzr::backend::cpu
