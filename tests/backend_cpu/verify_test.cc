// SPDX-License-Identifier: Apache-2.0
// The verifier refuses a plan that has been spoilt, in each of the ways that it knows.

#include "backend/cpu/ir/verify.h"

#include "backend_cpu/helpers.h"

namespace tenzr::test {
namespace {

// A tiled kernel, a library call, and a loop that swaps its carry.
cpu::Plan SoundPlan() {
  const Function f = [](const Arrays& x) {
    const Array y = Exp(x[0]);
    const auto step = [](const Array&, const Array& u) { return u + Flip(u, 0); };
    return Arrays{For(0, 3, step, Sort(y))};
  };
  cpu::Plan plan = PlanOf(f, {Random({300, 300})});
  // The loop's counter is cleared first. It lives on the stack, so that can move down to the loop.
  std::rotate(plan.main.steps.begin(), plan.main.steps.begin() + 1, plan.main.steps.end() - 1);
  return plan;
}

cpu::Kernel& FirstKernel(cpu::Plan& plan) {
  return std::get<cpu::Kernel>(plan.main.steps[0].action);
}
cpu::Nest& FirstNest(cpu::Plan& plan) { return FirstKernel(plan).nests[0]; }
cpu::LibraryCall& TheCall(cpu::Plan& plan) {
  return std::get<cpu::LibraryCall>(plan.main.steps[1].action);
}

TEST(Verifier, NamesThePassAndTheFault) {
  using P = cpu::Plan&;
  const std::pair<const char*, std::function<void(P)>> faults[] = {
      {"used before it is defined", [](P p) { FirstNest(p).stores[0].value = 99; }},
      {"does not fit its operands", [](P p) { p.buffers[0].dtype = DType::kInt32; }},
      {"a store reaches outside", [](P p) { --p.buffers[FirstNest(p).stores[0].buffer].size; }},
      {"has no combiner", [](P p) { FirstNest(p).stores[0].mode = cpu::Store::kUpdate; }},
      {"there cannot be 1 lanes", [](P p) { FirstNest(p).lanes = 1; }},
      {"a tile splits a vector", [](P p) { FirstKernel(p).tile = 3; }},
      {"5 tasks for 2 threads", [](P p) { FirstKernel(p).tasks = 5; }},
      {"is not listed", [](P p) { p.main.steps[0].reads.clear(); }},
      {"a region's use of", [](P p) { p.main.steps.back().writes.clear(); }},
      {"is read before it is written", [](P p) { p.main.steps.erase(p.main.steps.begin()); }},
      {"is read-only", [](P p) { p.buffers[p.main.steps[0].writes[0]].region = cpu::kNone; }},
      {"lacks scratch memory", [](P p) { TheCall(p).scratch = cpu::kNone; }},
      {"has no place", [](P p) { p.buffers[0].place = cpu::Buffer::kUnassigned; }},
      {"does not lie well in the arena", [](P p) { p.arena_bytes = 64; }},
      {"overlaps a live buffer",
       [](P p) {
         p.buffers[TheCall(p).scratch].offset = p.buffers[TheCall(p).operands[0]].offset;
       }},
  };
  const cpu::Plan sound = SoundPlan();
  Verify(sound, "nothing");
  for (const auto& fault : faults) {
    cpu::Plan plan = sound;
    fault.second(plan);
    EXPECT_ERROR(Verify(plan, "Spoil"), "invalid after Spoil");
    EXPECT_ERROR(Verify(plan, "Spoil"), fault.first);
  }
}

}  // namespace
}  // namespace tenzr::test
