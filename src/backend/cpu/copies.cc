// SPDX-License-Identifier: Apache-2.0
// Updates in place: buffers whose lives do not overlap become one, instead of a copy.

#include <deque>
#include <map>
#include <set>

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// From this size, a loop alternates between two buffers rather than copy one to the other.
constexpr int64_t kMinSwappedBytes = 1024;

// The buffer that each one has become.
class Names {
 public:
  BufferId operator()(BufferId buffer) {
    while (std::ssize(names_) <= buffer) names_.push_back(static_cast<BufferId>(names_.size()));
    while (names_[buffer] != buffer) buffer = names_[buffer] = names_[names_[buffer]];
    return buffer;
  }
  void Replace(BufferId buffer, BufferId by) { names_[buffer] = by; }

 private:
  BufferIds names_;
};

class RegionCopies {
 public:
  RegionCopies(Plan& plan, Names& names, Region& region)
      : plan_(plan), names_(names), region_(region) {
    const int64_t end = std::ssize(region.steps);
    for (int64_t i = 0; i < end; ++i) {
      for (const BufferId buffer : Join(region.steps[i].reads, region.steps[i].writes))
        Touch(buffer, i);
    }
    for (const BufferId buffer : region.results) Touch(buffer, end);
  }

  // A copy of something that dies there is not needed.
  void DropCopies() {
    const std::set<BufferId> targets(region_.targets.begin(), region_.targets.end());
    for (int64_t i = 0; i < std::ssize(region_.steps); ++i) {
      Step& step = region_.steps[i];
      if (step.kind != Step::kCopy) continue;
      const BufferId source = names_(step.reads[0]);
      if ((IsOwn(source) || targets.contains(source)) && lives_[source].last == i) {
        Unite(names_(step.writes[0]), source);
        step = {Step::kCall};
      }
    }
  }

  // Has results computed straight into their targets, and moves the others there.
  void Deliver(bool may_swap) {
    std::map<BufferId, int> deliveries;
    for (size_t i = 0; i < region_.targets.size(); ++i) {
      TryToWriteInto(names_(region_.results[i]), region_.targets[i]);
    }
    for (const BufferId result : region_.results) ++deliveries[names_(result)];
    std::vector<Step> copies;
    std::vector<Step> swaps;
    for (size_t i = 0; i < region_.targets.size(); ++i) {
      BufferId result = names_(region_.results[i]);
      const BufferId target = region_.targets[i];
      const Buffer buffer = plan_.buffers[target];
      if (result == target) continue;
      if (may_swap && IsOwn(result) && deliveries[result] == 1 &&
          buffer.bytes() >= kMinSwappedBytes) {
        swaps.push_back({Step::kSwap, {}, {target, result}});
        continue;
      }
      // A result that lies in another target is saved before any target is overwritten.
      if (!IsOwn(result) && Has(region_.targets, result)) {
        const BufferId saved = plan_.AddBuffer(buffer.dtype, buffer.size, region_.id);
        region_.steps.push_back({Step::kCopy, {std::exchange(result, saved)}, {saved}});
      }
      copies.push_back({Step::kCopy, {result}, {target}});
    }
    region_.steps = Join(std::move(region_.steps), copies, swaps);
    region_.results = std::exchange(region_.targets, {});
  }

  void ReuseDonatedInputs() {
    constexpr size_t kMaxTries = 8;
    const BufferId first_temporary = static_cast<BufferId>(plan_.inputs.size());
    std::map<std::pair<DType, int64_t>, std::deque<BufferId>> unused;
    const auto like = [&](BufferId id) -> auto& {
      return unused[{plan_.buffers[id].dtype, plan_.buffers[id].size}];
    };
    for (const BufferId input : plan_.inputs) {
      if (IsOwn(input)) like(input).push_back(input);
    }
    for (const BufferId result : region_.results) {
      std::deque<BufferId>& inputs = like(result);
      for (size_t i = 0; i < std::min(inputs.size(), kMaxTries); ++i) {
        if (names_(result) < first_temporary || !TryToWriteInto(names_(result), inputs[i]))
          continue;
        inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(i));
      }
    }
  }

 private:
  // The first and last step that touch a buffer.
  struct Life {
    int64_t first = INT64_MAX;
    int64_t last = -1;
  };

  bool IsOwn(BufferId buffer) const { return plan_.buffers[buffer].region == region_.id; }

  void Touch(BufferId buffer, int64_t step) {
    Life& life = lives_[names_(buffer)];
    life = {std::min(life.first, step), std::max(life.last, step)};
  }

  void Unite(BufferId buffer, BufferId into) {
    const Life life = lives_[buffer];
    names_.Replace(buffer, into);
    Touch(into, life.first);
    Touch(into, life.last);
  }

  bool TryToWriteInto(BufferId result, BufferId target) {
    names_(target);
    if (result == target || !IsOwn(result)) return false;
    const int64_t first = lives_[result].first;
    const int64_t last = lives_[target].last;
    if (last > first || (last == first && !CanOverwrite(first, target, result))) return false;
    Unite(result, target);
    return true;
  }

  // Whether the step has finished with each element of `old` when it writes that of `fresh`.
  bool CanOverwrite(int64_t position, BufferId old, BufferId fresh) {
    if (position == std::ssize(region_.steps)) return false;
    const Step& step = region_.steps[position];
    bool can = step.kind == Step::kKernel;
    bool has_written = false;
    for (const Nest& nest : step.nests) {
      ExprIds loaded;
      ExprIds stored;
      ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store* store) {
        const BufferId name = names_(buffer);
        if (name != old && name != fresh) return;
        if (name == old) loaded.push_back(offset);
        if (name == fresh && store != nullptr) stored.push_back(offset);
        if (store != nullptr && (name == old || store->mode != Store::kPlain)) can = false;
        if (step.nests.size() > 1 && !StaysInRow(nest, buffer, plan_.buffers[old].size))
          can = false;
      });
      if (has_written && !loaded.empty()) return false;
      has_written = has_written || !stored.empty();
      if (stored.empty() || nest.rank() == 0) continue;
      for (const ExprId offset : loaded) can = can && Has(stored, offset);
    }
    return can;
  }

  Plan& plan_;
  Names& names_;
  Region& region_;
  std::unordered_map<BufferId, Life> lives_;
};

void PlaceWithin(Plan& plan, Names& names, Region& region, bool is_loop_body) {
  for (Step& step : region.steps) {
    for (Region& inner : step.regions) PlaceWithin(plan, names, inner, step.kind == Step::kWhile);
  }
  RegionCopies copies(plan, names, region);
  copies.DropCopies();
  if (&region == &plan.main) copies.ReuseDonatedInputs();
  if (!region.targets.empty()) copies.Deliver(is_loop_body);
  std::erase_if(region.steps,
                [](const Step& step) { return step.kind == Step::kCall && step.call == kNone; });
}

}  // namespace

void PlaceCopies(Plan& plan) {
  Names names;
  PlaceWithin(plan, names, plan.main, false);
  BufferIds final_names(plan.buffers.size());
  for (BufferId id = 0; id < std::ssize(final_names); ++id) final_names[id] = names(id);
  std::vector<bool> is_written(final_names.size());
  ForEachRegion(plan.main, [&](Region& region) {
    for (BufferId& buffer : region.results) buffer = final_names[buffer];
    for (Step& step : region.steps) {
      for (BufferId& buffer : step.reads) buffer = final_names[buffer];
      for (BufferId& buffer : step.writes) is_written[buffer = final_names[buffer]] = true;
      for (Nest& nest : step.nests) {
        nest.exprs.RenameBuffers(final_names);
        for (Store& store : nest.stores) store.buffer = final_names[store.buffer];
      }
    }
  });
  for (const BufferId input : plan.inputs) {
    if (is_written[input]) plan.overwritten_inputs.push_back(input);
  }
}

}  // namespace tenzr::backend::cpu
