// SPDX-License-Identifier: Apache-2.0
// What remains of a plan once it is compiled.

#include "backend/cpu/runtime/image.h"

namespace tenzr::backend::cpu {

Image ImageOf(Plan plan) {
  const TeamNeeds needs = TeamNeedsOf(plan);
  Image image = {.code = PlanCode::Of(plan),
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
  // Without the rest of the plan, a constant's sources are freed as soon as it is computed.
  std::vector<Buffer> constants;
  for (const BufferId id : ConstantsOf(plan)) constants.push_back(plan.buffers[id]);
  plan = {};
  for (const Buffer& buffer : constants)
    image.constants.push_back(
        {HeldConstant::Of(buffer.constant.buffer, buffer.bytes()), buffer.slot});
  return image;
}

}  // namespace tenzr::backend::cpu
