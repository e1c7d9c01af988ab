// SPDX-License-Identifier: Apache-2.0
// Updates in place: buffers whose lives do not overlap become one, instead of a copy.

#include <deque>
#include <map>
#include <set>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/liveness.h"
#include "backend/cpu/schedule/passes.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// The buffer that each one has become.
class Names {
 public:
  BufferId operator()(BufferId buffer) {
    while (std::ssize(names_) <= buffer) names_.push_back(static_cast<BufferId>(names_.size()));
    while (names_[buffer] != buffer) buffer = names_[buffer] = names_[names_[buffer]];
    return buffer;
  }
  void Replace(BufferId buffer, BufferId by) {
    const BufferId name = (*this)(by);
    names_[(*this)(buffer)] = name;
  }

 private:
  BufferIds names_;
};

class RegionCopies {
 public:
  RegionCopies(Plan& plan, Names& names, Region& region)
      : plan_(plan), names_(names), region_(region), liveness_(region) {}

  // A copy of something that dies there is not needed.
  void DropCopies() {
    const std::set<BufferId> targets(region_.targets.begin(), region_.targets.end());
    for (int64_t i = 0; i < std::ssize(region_.steps); ++i) {
      const auto* copy = region_.steps[i].If<Copy>();
      if (copy == nullptr) continue;
      const BufferId source = names_(copy->from);
      if ((IsOwn(source) || targets.contains(source)) && liveness_.Of(source).last == i &&
          plan_.buffers[source].dtype == plan_.buffers[copy->to].dtype) {
        Unite(names_(copy->to), source);
        region_.steps[i] = {Barrier{}};
      }
    }
  }

  // Has results computed straight into their targets, and moves the others there. If the region is
  // the body of `loop`, a large result swaps places with its target instead.
  void Deliver(Step* loop) {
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
      if (loop != nullptr && IsOwn(result) && deliveries[result] == 1 &&
          buffer.bytes() >= cost::kMinSwappedBytes) {
        swaps.push_back(StepOf(Swap{target, result}));
        loop->writes.push_back(result);  // It holds the carry in every other step.
        continue;
      }
      // A result that lies in another target is saved before any target is overwritten.
      if (!IsOwn(result) && Has(region_.targets, result)) {
        const BufferId saved = plan_.AddBuffer(buffer.dtype, buffer.size, region_.id);
        region_.steps.push_back(StepOf(Copy{std::exchange(result, saved), saved}));
      }
      copies.push_back(StepOf(Copy{result, target}));
    }
    region_.steps = Join(std::move(region_.steps), copies, swaps);
    region_.results = std::exchange(region_.targets, {});
  }

  void ReuseDonatedInputs() {
    std::map<std::pair<DType, int64_t>, std::deque<BufferId>> unused;
    const auto like = [&](BufferId id) -> auto& {
      return unused[{plan_.buffers[id].dtype, plan_.buffers[id].size}];
    };
    for (BufferId input = 0; input < plan_.num_inputs; ++input) {
      if (IsOwn(input)) like(input).push_back(input);
    }
    for (const BufferId result : region_.results) {
      std::deque<BufferId>& inputs = like(result);
      for (size_t i = 0; i < std::min(inputs.size(), cost::kMaxDonationTries); ++i) {
        if (names_(result) < plan_.num_inputs || !TryToWriteInto(names_(result), inputs[i]))
          continue;
        inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(i));
      }
    }
  }

 private:
  bool IsOwn(BufferId buffer) const { return plan_.buffers[buffer].region == region_.id; }

  void Unite(BufferId buffer, BufferId into) {
    names_.Replace(buffer, into);
    liveness_.Unite(buffer, into);
    plan_.buffers[into].starts_undefined |= plan_.buffers[buffer].starts_undefined;
  }

  bool TryToWriteInto(BufferId result, BufferId target) {
    if (result == target || !IsOwn(result)) return false;
    const int64_t first = liveness_.Of(result).first;
    const int64_t last = liveness_.Of(target).last;
    if (last > first || (last == first && !CanOverwrite(first, target, result))) return false;
    Unite(result, target);
    return true;
  }

  // Whether the step has finished with each element of `old` when it writes that of `fresh`.
  bool CanOverwrite(int64_t position, BufferId old, BufferId fresh) {
    if (position == std::ssize(region_.steps)) return false;
    const auto* kernel = region_.steps[position].If<Kernel>();
    if (kernel == nullptr) return false;
    bool can = true;
    bool has_written = false;
    for (const Nest& nest : kernel->nests) {
      ExprIds loaded;
      ExprIds stored;
      ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store* store) {
        const BufferId name = names_(buffer);
        if (name != old && name != fresh) return;
        if (name == old) loaded.push_back(offset);
        if (name == fresh && store != nullptr) stored.push_back(offset);
        if (store != nullptr && (name == old || store->mode != Store::kPlain)) can = false;
        if (kernel->nests.size() > 1 && !StaysInRow(nest, buffer, plan_.buffers[old].size))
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
  Liveness liveness_;
};

// An inner region only ever renames its own buffers, so the lists of its step stay right.
void PlaceWithin(Plan& plan, Names& names, Region& region, Step* loop) {
  for (Step& step : region.steps) {
    for (Region& inner : step.regions()) {
      PlaceWithin(plan, names, inner, step.If<While>() != nullptr ? &step : nullptr);
    }
  }
  RegionCopies copies(plan, names, region);
  copies.DropCopies();
  if (&region == &plan.main) copies.ReuseDonatedInputs();
  if (!region.targets.empty()) copies.Deliver(loop);
  std::erase_if(region.steps, [](const Step& step) { return step.If<Barrier>() != nullptr; });
}

}  // namespace

void PlaceCopies(Plan& plan) {
  plan.reuses_buffers = true;
  Names names;
  PlaceWithin(plan, names, plan.main, nullptr);
  ForEachRegion(plan.main, [&](Region& region) {
    for (BufferId& buffer : region.results) buffer = names(buffer);
    for (Step& step : region.steps) RenameBuffers(step, std::ref(names));
  });
}

}  // namespace tenzr::backend::cpu
