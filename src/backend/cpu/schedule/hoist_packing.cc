// SPDX-License-Identifier: Apache-2.0
// Packs a factor once, before the loop in which it does not change.

#include <algorithm>

#include "backend/cpu/schedule/passes.h"

namespace tenzr::backend::cpu {
namespace {

// Moves such steps of the loop's body to the end of `outer`.
void HoistFrom(Plan& plan, Step& loop, Region& outer) {
  Region& body = loop.If<While>()->regions[1];
  const auto is_invariant = [&](BufferId id) {
    return plan.buffers[id].region < body.id && !Has(loop.writes, id);
  };
  for (Step& step : std::exchange(body.steps, {})) {
    auto* kernel = step.If<Kernel>();
    const Role role = kernel != nullptr ? kernel->nests[0].role : Role::kPlain;
    if (role == Role::kPlain || role == Role::kProduct ||
        !std::ranges::all_of(step.reads, is_invariant)) {
      body.steps.push_back(std::move(step));
      continue;
    }
    kernel->nests[0].role = Role::kPacking;
    plan.buffers[step.writes[0]].region = outer.id;
    loop.reads.push_back(step.writes[0]);
    outer.steps.push_back(std::move(step));
  }
}

}  // namespace

void HoistPacking(Plan& plan) {
  ForEachRegion(plan.main, [&](Region& region) {
    for (Step& step : std::exchange(region.steps, {})) {
      if (step.If<While>() != nullptr) HoistFrom(plan, step, region);
      region.steps.push_back(std::move(step));
    }
  });
}

}  // namespace tenzr::backend::cpu
