// SPDX-License-Identifier: Apache-2.0
// Chooses the regions whose code takes its sizes at run time.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/schedule/passes.h"

namespace tenzr::backend::cpu {
namespace {

// Each step counts once, however often it runs.
struct Work {
  double total = 0;
  int64_t steps = 0;
};

Work WorkOf(std::span<const Region> regions) {
  Work work;
  for (const Region& region : regions) {
    ForEachStep(region, [&](const Step& step) {
      if (const auto* kernel = step.If<Kernel>()) {
        work.total += cost::OfKernel(*kernel);
        if (kernel->nests[0].rank() > 0) ++work.steps;
      } else if (const auto* block = step.If<Block>(); block != nullptr && block->rows > 1) {
        work.total +=
            static_cast<double>(block->rows) * static_cast<double>(block->NumInstructions());
        ++work.steps;
      }
    });
  }
  return work;
}

void MakeGeneral(Region& region) {
  region.is_general = true;
  for (Step& step : region.steps) {
    const Work work = WorkOf(step.regions());
    if (step.If<While>() != nullptr && !cost::IsGeneralLoop(work.total, work.steps)) continue;
    for (Region& inner : step.regions()) MakeGeneral(inner);
  }
}

}  // namespace

void ChooseGeneralRegions(Plan& plan) {
  if (WorkOf({&plan.main, 1}).total >= cost::kMinGeneralWork) MakeGeneral(plan.main);
}

}  // namespace tenzr::backend::cpu
