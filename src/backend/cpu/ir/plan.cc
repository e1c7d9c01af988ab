// SPDX-License-Identifier: Apache-2.0
// Making steps, and what they touch.

#include "backend/cpu/ir/plan.h"

#include "common/lists.h"

namespace tenzr::backend::cpu {

std::span<Region> Step::regions() {
  if (auto* loop = If<While>()) return loop->regions;
  if (auto* choice = If<Case>()) return choice->regions;
  return {};
}

std::span<const Region> Step::regions() const { return const_cast<Step*>(this)->regions(); }

BufferIds InputsOf(const Plan& plan) {
  BufferIds inputs(plan.num_inputs);
  std::iota(inputs.begin(), inputs.end(), 0);
  return inputs;
}

BufferIds ConstantsOf(const Plan& plan) {
  BufferIds constants;
  for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
    if (plan.buffers[id].slot != kNone && plan.buffers[id].constant.buffer) constants.push_back(id);
  }
  return constants;
}

TeamNeeds TeamNeedsOf(const Plan& plan) {
  TeamNeeds needs;
  ForEachStep(plan.main, [&](const Step& step) {
    if (const auto* kernel = step.If<Kernel>()) needs.tasks = std::max(needs.tasks, kernel->tasks);
    if (const auto* block = step.If<Block>()) needs.tasks = std::max(needs.tasks, block->tasks);
    if (const auto* call = step.If<LibraryCall>()) {
      needs = {std::max(needs.tasks, TasksOf(call->routine)),
               needs.allocates || Allocates(call->routine)};
    }
  });
  return needs;
}

void NoteAccesses(const Nest& nest, Step& step) {
  ForEachAccess(nest, [&](BufferId buffer, ExprId, const Store* store) {
    BufferIds& list = store != nullptr ? step.writes : step.reads;
    if (!Has(list, buffer)) list.push_back(buffer);
  });
}

Step StepOf(Kernel kernel) {
  Step step;
  ForEachNest(kernel, [&](const Nest& nest) { NoteAccesses(nest, step); });
  step.action = std::move(kernel);
  return step;
}

Step StepOf(Nest nest) {
  Kernel kernel;
  kernel.nests.push_back(std::move(nest));
  return StepOf(std::move(kernel));
}

Step StepOf(Block block) {
  auto [reads, writes] = Chop(block.buffers, block.num_operands);
  return {std::move(block), std::move(reads), std::move(writes)};
}

Step StepOf(LibraryCall call) {
  Step step = {call, call.operands, call.results};
  if (call.scratch != kNone) step.writes.push_back(call.scratch);
  return step;
}

Step StepOf(Copy copy) { return {copy, {copy.from}, {copy.to}}; }

Step StepOf(Swap swap) { return {swap, {}, {swap.carry, swap.next}}; }

bool IsListed(const Plan& plan, const Step& step) {
  if (const auto* kernel = step.If<Kernel>()) {
    return !plan.inlines_scalars ||
           std::ranges::any_of(kernel->nests, [](const Nest& nest) { return nest.rank() > 0; });
  }
  if (const auto* block = step.If<Block>()) return block->rows > 1;
  if (const auto* copy = step.If<Copy>()) return copy->is_shared;
  const auto* call = step.If<LibraryCall>();
  return call != nullptr && std::holds_alternative<SortRows>(call->routine);
}

bool Conflict(const Step& a, const Step& b) {
  return Overlap(a.writes, b.reads) || Overlap(a.reads, b.writes) || Overlap(a.writes, b.writes);
}

BufferIds BuffersOf(const Kernel& kernel) {
  BufferIds buffers;
  ForEachNest(kernel, [&](const Nest& nest) {
    for (const BufferId id : BuffersOf(nest)) {
      if (!Has(buffers, id)) buffers.push_back(id);
    }
  });
  return buffers;
}

void RenameBuffers(Kernel& kernel, const std::function<BufferId(BufferId)>& rename) {
  ForEachNest(kernel, [&](Nest& nest) { RenameBuffers(nest, rename); });
  for (TaskBuffer& part : kernel.task_buffers) part.buffer = rename(part.buffer);
}

void RenameBuffers(Step& step, const std::function<BufferId(BufferId)>& rename) {
  const auto one = [&](BufferId& id) { id = id == kNone ? kNone : rename(id); };
  const auto all = [&](BufferIds& ids) { std::ranges::for_each(ids, one); };
  all(step.reads);
  all(step.writes);
  if (auto* kernel = step.If<Kernel>()) {
    RenameBuffers(*kernel, rename);
  } else if (auto* block = step.If<Block>()) {
    all(block->buffers);
  } else if (auto* call = step.If<LibraryCall>()) {
    all(call->operands);
    all(call->results);
    one(call->scratch);
  } else if (auto* copy = step.If<Copy>()) {
    one(copy->from);
    one(copy->to);
  } else if (auto* swap = step.If<Swap>()) {
    one(swap->carry);
    one(swap->next);
  } else if (auto* choice = step.If<Case>()) {
    one(choice->index);
  }
}

}  // namespace tenzr::backend::cpu
