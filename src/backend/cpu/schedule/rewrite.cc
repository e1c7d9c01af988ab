// SPDX-License-Identifier: Apache-2.0
// Rewriting kernels, and the code motion that both kinds of fusion share.

#include "backend/cpu/schedule/rewrite.h"

#include "backend/cpu/cost/cost_model.h"

namespace tenzr::backend::cpu {
namespace {

void RewriteFromTile(Plan& plan, int64_t least_tile,
                     const std::function<void(Region&, Kernel)>& rewrite) {
  ForEachRegion(plan.main, [&](Region& region) {
    for (Step& step : std::exchange(region.steps, {})) {
      if (auto* kernel = step.If<Kernel>(); kernel != nullptr && kernel->tile >= least_tile) {
        rewrite(region, std::move(*kernel));
      } else {
        region.steps.push_back(std::move(step));
      }
    }
  });
}

void PlaceKernel(std::vector<Step>& steps, Step kernel, const FusionRule& rule) {
  size_t earliest = steps.size();
  size_t latest = steps.size();
  Step* partner = nullptr;
  for (const size_t limit = steps.size() - std::min(steps.size(), cost::kMaxCodeMotion);
       earliest > limit; --earliest) {
    Step& above = steps[earliest - 1];
    if (rule.CanFuse(above, kernel)) partner = &above;
    if (Conflict(above, kernel) || rule.StopsAt(above, kernel)) break;
    // Reading an array before it is copied may let the copy be dropped.
    if (above.If<Copy>() != nullptr && Overlap(above.reads, kernel.reads)) {
      latest = earliest - 1;
      partner = nullptr;
    }
  }
  if (partner != nullptr) return rule.Fuse(*partner, std::move(kernel));
  const size_t position = std::min(latest, rule.PositionOf(kernel, steps, earliest));
  steps.insert(steps.begin() + static_cast<ptrdiff_t>(position), std::move(kernel));
}

}  // namespace

void RewriteKernels(Plan& plan, const std::function<void(Region&, Kernel)>& rewrite) {
  RewriteFromTile(plan, 0, rewrite);
}

void RewriteTiledKernels(Plan& plan, const std::function<void(Region&, Kernel)>& rewrite) {
  RewriteFromTile(plan, 1, rewrite);
}

void FuseSteps(std::vector<Step>& steps, const FusionRule& rule) {
  for (Step& step : std::exchange(steps, {})) {
    if (step.If<Kernel>() != nullptr) {
      PlaceKernel(steps, std::move(step), rule);
    } else {
      steps.push_back(std::move(step));
    }
  }
}

}  // namespace tenzr::backend::cpu
