// SPDX-License-Identifier: Apache-2.0
// Buffer assignment: the caller's memory, the stack, and one arena that is reused as buffers die.
//
// A buffer is live from the step that first writes it to the step that last reads it. Two buffers
// that are never live together can share memory. So this pass walks the steps in order, and plays
// the part of malloc and free within one arena. The offsets that it hands out are fixed for the
// plan, and the arena's high-water mark is all the memory that a run needs.
//
// Inputs, results and constants stay in the caller's memory, and are found through a table of
// slots. Tiny buffers go on the stack, from where LLVM moves them to registers.

#include <map>
#include <unordered_set>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/liveness.h"
#include "backend/cpu/schedule/passes.h"
#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Best fit among the gaps, or else at the end.
class Arena {
 public:
  int64_t Take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) {
      if (__builtin_add_overflow(end_, bytes, &end_))
        Fail("out of memory: the arrays are too large");
      peak_ = std::max(peak_, end_);
      return end_ - bytes;
    }
    const auto [size, offset] = fit->first;
    Remove(offset);
    if (size > bytes) Add(offset + bytes, size - bytes);
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += Remove(offset + bytes);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      --before;
      if (before->first + before->second == offset) bytes += Remove(offset = before->first);
    }
    if (offset + bytes == end_) {
      end_ = offset;
    } else {
      Add(offset, bytes);
    }
  }

  int64_t peak() const { return peak_; }

 private:
  void Add(int64_t offset, int64_t bytes) {
    by_offset_[offset] = bytes;
    by_size_[{bytes, offset}];
  }
  int64_t Remove(int64_t offset) {
    const int64_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::map<std::pair<int64_t, int64_t>, std::monostate> by_size_;
  int64_t end_ = 0;
  int64_t peak_ = 0;
};

class Assignment {
 public:
  explicit Assignment(Plan& plan) : plan_(plan) {}

  void Run() {
    for (BufferId input = 0; input < plan_.num_inputs; ++input) MakeExternal(input);
    for (const BufferId result : plan_.main.results) MakeExternal(result);
    int64_t entry_size = 0;
    ForEachStep(plan_.main, [&](const Step& step) {
      const auto* kernel = step.If<Kernel>();
      const bool is_scalar = kernel != nullptr && kernel->nests[0].rank() == 0;
      entry_size += is_scalar ? kernel->nests[0].exprs.size() : cost::kExprsPerStep;
      if (const auto* block = step.If<Block>()) {
        entry_size += std::min(block->NumInstructions(), cost::kMaxInlinedInstructions);
      }
      for (const BufferId id : step.writes) ++num_writers_[id];
      if (step.If<Swap>() == nullptr) return;
      for (const BufferId id : step.writes) GiveSlot(id);
    });
    plan_.inlines_scalars = entry_size <= cost::kMaxInlinedExprs;
    ForEachRegion(plan_.main, [&](const Region& region) {
      for (const Step& step : region.steps) {
        if (!region.is_general || !IsListed(plan_, step)) continue;
        in_lists_.insert(step.reads.begin(), step.reads.end());
        in_lists_.insert(step.writes.begin(), step.writes.end());
      }
    });
    AssignWithin(plan_.main);
    plan_.arena_bytes = arena_.peak();
    plan_.is_assigned = true;
  }

 private:
  void GiveSlot(BufferId id) {
    if (plan_.buffers[id].slot == kNone) plan_.buffers[id].slot = plan_.num_slots++;
  }

  void MakeExternal(BufferId id) {
    plan_.buffers[id].place = Buffer::kExternal;
    GiveSlot(id);
  }

  // Returns whether the buffer has taken a part of the arena.
  bool Assign(BufferId id) {
    Buffer& buffer = plan_.buffers[id];
    if (buffer.place != Buffer::kUnassigned) return false;
    if (buffer.constant.buffer) {
      MakeExternal(id);
    } else if (plan_.inlines_scalars && buffer.size <= cost::kTinyElements &&
               !in_lists_.contains(id)) {
      buffer.place = Buffer::kStack;
    } else {
      buffer.place = Buffer::kArena;
      buffer.offset = arena_.Take(cost::Footprint(buffer));
    }
    return buffer.place == Buffer::kArena;
  }

  // A bitcast moves nothing if its operand ends there, or if nothing overwrites either array. An
  // input may be aligned only for its own type, which a microcontroller would not forgive.
  void TryToShare(Copy& copy, const Liveness::Events& events, std::unordered_set<BufferId>& taken) {
    const Buffer& from = plan_.buffers[copy.from];
    Buffer& to = plan_.buffers[copy.to];
    if (to.place != Buffer::kUnassigned || to.slot != kNone || to.size <= cost::kTinyElements)
      return;
    if (from.slot == kNone && Has(events.deaths, copy.from) &&
        cost::Footprint(from) == cost::Footprint(to) && taken.erase(copy.from) > 0) {
      taken.insert(copy.to);
    } else if (copy.from >= plan_.num_inputs || from.region != kNone || num_writers_[copy.to] > 1 ||
               plan_.target.is_standalone) {
      return;
    }
    std::tie(to.place, to.offset, to.slot) = std::tie(from.place, from.offset, from.slot);
    copy.is_shared = true;
  }

  // What an inner region takes from outside has its place by then, and keeps it.
  void AssignWithin(Region& region) {
    const std::vector<Liveness::Events> events = Liveness(region).ByPosition();
    std::unordered_set<BufferId> taken;
    for (size_t i = 0; i < events.size(); ++i) {
      if (auto* copy = i < region.steps.size() ? region.steps[i].If<Copy>() : nullptr)
        TryToShare(*copy, events[i], taken);
      for (const BufferId id : events[i].births) {
        if (Assign(id)) taken.insert(id);
      }
      if (i < region.steps.size()) {
        for (Region& inner : region.steps[i].regions()) AssignWithin(inner);
      }
      for (const BufferId id : events[i].deaths) {
        if (taken.contains(id))
          arena_.Give(plan_.buffers[id].offset, cost::Footprint(plan_.buffers[id]));
      }
    }
  }

  Plan& plan_;
  Arena arena_;
  std::map<BufferId, int> num_writers_;
  std::unordered_set<BufferId> in_lists_;  // The runtime cannot find these on the stack.
};

}  // namespace

void AssignBuffers(Plan& plan) { Assignment(plan).Run(); }

}  // namespace tenzr::backend::cpu
