// SPDX-License-Identifier: Apache-2.0
// What remains of a plan once it is compiled.

#include "backend/cpu/runtime/image.h"

namespace tenzr::backend::cpu {

Image ImageOf(const Plan& plan) {
  const TeamNeeds needs = TeamNeedsOf(plan);
  Image image = {.object = CompileToObject(plan),
                 .arena_bytes = plan.arena_bytes,
                 .work_bytes = plan.WorkBytes(),
                 .team_size = needs.tasks > 1 || needs.allocates ? plan.target.threads : 0,
                 .has_tasks = needs.tasks > 1,
                 .host_ops = plan.host_ops};
  std::vector<bool> is_written(plan.buffers.size());
  for (const Step& step : plan.main.steps) {
    for (const BufferId id : step.writes) is_written[id] = true;
  }
  for (const BufferId input : InputsOf(plan)) {
    if (is_written[input]) image.overwritten.push_back(input);
  }
  for (const BufferId id : plan.main.results) image.result_slots.push_back(plan.buffers[id].slot);
  for (const BufferId id : ConstantsOf(plan)) {
    const Buffer& buffer = plan.buffers[id];
    image.constants.push_back({buffer.slot, buffer.constant.buffer, buffer.bytes()});
  }
  return image;
}

}  // namespace tenzr::backend::cpu
