// SPDX-License-Identifier: Apache-2.0
// The memory plan: the caller's buffers, the stack, and one arena reused by lifetime.

#include <map>

#include "backend/cpu/stages.h"
#include "common/format.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t kMaxInlinedExprs = 4000;

// The first and last moment at which each buffer holds something.
class Lives {
 public:
  explicit Lives(const Plan& plan) : first_(plan.buffers.size(), kNone), last_(first_) {
    Visit(plan.main);
  }

  bool IsUsed(BufferId buffer) const { return first_[buffer] != kNone; }
  int64_t First(BufferId buffer) const { return first_[buffer]; }
  int64_t Last(BufferId buffer) const { return last_[buffer]; }

 private:
  void Touch(const BufferIds& buffers) {
    for (const BufferId buffer : buffers) {
      if (first_[buffer] == kNone) first_[buffer] = now_;
      last_[buffer] = now_;
    }
    ++now_;
  }

  void Visit(const Region& region) {
    for (const Step& step : region.steps) {
      // What a loop takes from outside, or alternates with, lives through all of it.
      BufferIds touched = Join(step.reads, step.writes);
      if (step.kind == Step::kWhile) {
        for (const Step& inner : step.regions[1].steps) {
          if (inner.kind == Step::kSwap) touched.push_back(inner.writes[1]);
        }
      }
      Touch(touched);
      for (const Region& inner : step.regions) Visit(inner);
      if (!step.regions.empty()) Touch(touched);
    }
    Touch(region.results);
  }

  Ints first_, last_;
  int64_t now_ = 0;
};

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

// Whole cache lines, and a few more after a large buffer, so that neighbours use different sets.
int64_t Footprint(const Buffer& buffer) {
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  const int64_t lines = kernels::CeilDiv(std::max<int64_t>(buffer.bytes(), 1), kLine);
  return (lines + (lines >= 64 ? 3 : 0)) * kLine;
}

void PlaceInArena(Plan& plan, const Lives& lives) {
  // The moment, whether the buffer dies after it, and the buffer.
  std::vector<std::tuple<int64_t, bool, BufferId>> events;
  for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
    if (plan.buffers[id].place != Buffer::kArena) continue;
    events.emplace_back(lives.First(id), false, id);
    events.emplace_back(lives.Last(id), true, id);
  }
  std::ranges::sort(events);
  Arena arena;
  for (const auto& [moment, dies, id] : events) {
    Buffer& buffer = plan.buffers[id];
    if (dies) {
      arena.Give(buffer.offset, Footprint(buffer));
    } else {
      buffer.offset = arena.Take(Footprint(buffer));
    }
  }
  plan.arena_bytes = arena.peak();
}

}  // namespace

void PlanMemory(Plan& plan) {
  const Lives lives(plan);
  const auto give_slot = [&](BufferId id) {
    if (plan.buffers[id].slot == kNone) plan.buffers[id].slot = plan.num_slots++;
  };
  for (const BufferId id : Join(plan.inputs, plan.main.results)) {
    plan.buffers[id].place = Buffer::kSlot;
    give_slot(id);
  }
  int64_t entry_size = 0;
  ForEachStep(plan.main, [&](const Step& step) {
    const bool is_scalar = step.kind == Step::kKernel && step.nests[0].rank() == 0;
    entry_size += is_scalar ? step.nests[0].exprs.size() : 4;
    if (step.kind == Step::kSwap) std::ranges::for_each(step.writes, give_slot);
  });
  plan.inlines_scalars = entry_size <= kMaxInlinedExprs;
  for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
    Buffer& buffer = plan.buffers[id];
    if (buffer.place == Buffer::kSlot || !lives.IsUsed(id)) continue;
    if (buffer.constant.buffer) {
      buffer.place = Buffer::kSlot;
      give_slot(id);
    } else {
      const bool is_tiny = plan.inlines_scalars && buffer.size <= kTinyElements;
      buffer.place = is_tiny ? Buffer::kStack : Buffer::kArena;
    }
  }
  PlaceInArena(plan, lives);
}

}  // namespace tenzr::backend::cpu
