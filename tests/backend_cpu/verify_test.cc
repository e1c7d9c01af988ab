// SPDX-License-Identifier: Apache-2.0
// The verifier refuses a plan that has been spoilt, in each of the ways that it knows.

#include "backend/cpu/ir/verify.h"

#include "backend_cpu/helpers.h"
#include "tenzr/nn/convolution.h"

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

// The last of its 65 output features is a panel of its own, whose terms the threads divide.
Arrays OnePastAPanel(const Arrays& x) {
  return {plax::Convolution(x[0], x[1], {.rhs_dilation = {2}})};
}

cpu::Plan PlanWithParts() {
  const Arrays inputs = {Array::Ones({1, 64, 1004}), Array::Ones({65, 64, 3})};
  return MakePlan(Trace(OnePastAPanel, inputs), PlanOptions(), cpu::Stage::kTiled);
}

// The position of the kernel that has accumulators. One step clears them, and one combines them.
size_t PositionOfSum(const cpu::Plan& plan) {
  const auto has_accumulators = [](const cpu::Step& step) {
    return !step.If<cpu::Kernel>()->task_buffers.empty();
  };
  return std::ranges::find_if(plan.main.steps, has_accumulators) - plan.main.steps.begin();
}

cpu::Kernel& KernelAt(cpu::Plan& plan, size_t position) {
  return *plan.main.steps.at(position).If<cpu::Kernel>();
}

// The accumulators lie as the result does, and all of them are combined into it.
TEST(Verifier, RefusesAccumulatorsForMoreThanTheNestOwns) {
  cpu::Plan plan = PlanWithParts();
  const size_t position = PositionOfSum(plan);
  cpu::Kernel& sum = KernelAt(plan, position);
  cpu::Nest& nest = sum.nests[0];
  const cpu::BufferId result = plan.main.steps[position + 1].writes[0];
  const cpu::BufferId parts = sum.task_buffers[0].buffer;
  const int64_t size = plan.buffers[result].size, tasks = sum.tasks;
  sum.task_buffers[0].task_stride = size;
  plan.buffers[parts].size = tasks * size;
  nest.stores[0].offset = nest.exprs.Sum({nest.stores[0].offset}, {65}, 64);

  cpu::Nest clear = {{tasks * size}};
  clear.stores = {{parts, AxesOf(clear)[0], clear.exprs.Constant(-0.0, DType::kFloat64)}};
  plan.main.steps[position - 1] = StepOf(clear);
  cpu::Nest combine = {{size, tasks}, cpu::AxisBit(1)};
  const cpu::ExprId term = combine.exprs.Load(parts, DType::kFloat64, tasks * size,
                                              combine.exprs.Sum(AxesOf(combine), {1, size}));
  combine.stores = {{result, AxesOf(combine)[0], term, cpu::Store::kReduce, Combiner::kAdd}};
  plan.main.steps[position + 1] = StepOf(combine);
  EXPECT_ERROR(Verify(plan, "Spoil"), "a step writes outside its own part: element 0 of");
}

// Has the first store of a nest go to scale * offset + shift.
void MoveStore(cpu::Nest& nest, int64_t scale, int64_t shift) {
  nest.stores[0].offset = nest.exprs.Sum({nest.stores[0].offset}, {scale}, shift);
}

TEST(Verifier, FollowsThePartsOfABuffer) {
  using P = cpu::Plan&;
  const cpu::Plan sound = PlanWithParts();
  const size_t sum = PositionOfSum(sound);
  const auto erase = [](P p, size_t i) { p.main.steps.erase(p.main.steps.begin() + i); };
  const std::pair<const char*, std::function<void(P)>> faults[] = {
      {"element 64 of b2 is read before it is written", [&](P p) { erase(p, sum + 1); }},
      {"is read before it is written", [&](P p) { MoveStore(KernelAt(p, sum).nests[0], 1, 1); }},
      {"element 63 of b2 is written twice",
       [&](P p) { MoveStore(KernelAt(p, sum + 1).nests[0], 1, -1); }},
      {"two iterations write one element",
       [&](P p) { MoveStore(KernelAt(p, sum + 1).nests[0], 0, 64); }},
  };
  Verify(sound, "nothing");
  for (const auto& fault : faults) {
    cpu::Plan plan = sound;
    fault.second(plan);
    EXPECT_ERROR(Verify(plan, "Spoil"), fault.first);
  }
}

// Has a nest read this buffer, in reverse, in place of what it did.
void ReadReversed(cpu::Plan& plan, cpu::Nest& nest, cpu::BufferId id) {
  const int64_t size = Product(nest.extents);
  const cpu::ExprId reversed = nest.exprs.Sum({nest.stores[0].offset}, {-1}, size - 1);
  nest.stores[0].value = nest.exprs.Load(id, DType::kFloat32, size, reversed);
  plan.main.steps[0].reads.push_back(id);
}

TEST(Verifier, KeepsIterationsAndTilesApart) {
  using P = cpu::Plan&;
  // One kernel of three nests, of which the first two write buffers that hold only a tile.
  const Function f = [](const Arrays& x) {
    const Array y = Exp(x[0] - Max(x[0], 1, {true}));
    return Arrays{y / Sum(y, 1, {true})};
  };
  const auto last = [](P p) -> cpu::Nest& { return FirstKernel(p).nests.back(); };
  const auto exponentials = [](P p) {
    return std::ranges::max(FirstKernel(p).task_buffers, {}, &cpu::TaskBuffer::row_size).buffer;
  };
  const std::pair<const char*, std::function<void(P)>> faults[] = {
      {"an iteration reads an element", [&](P p) { ReadReversed(p, last(p), p.main.results[0]); }},
      {"a nest leaves its row", [&](P p) { ReadReversed(p, last(p), exponentials(p)); }},
      {"a tile touches an element",
       [&](P p) {
         FirstKernel(p).nests.push_back(last(p));
         last(p).stores[0].buffer = p.AddBuffer(DType::kFloat32, 300 * 300, p.main.id);
         p.main.steps[0].writes.push_back(last(p).stores[0].buffer);
         ReadReversed(p, last(p), p.main.results[0]);
       }},
  };
  const cpu::Plan sound = PlanOf(f, {Random({300, 300})});
  for (const auto& fault : faults) {
    cpu::Plan plan = sound;
    fault.second(plan);
    EXPECT_ERROR(Verify(plan, "Spoil"), fault.first);
  }
}

TEST(Verifier, WantsEveryElementFromABlockAndFromEveryBranch) {
  const Function f = [](const Arrays& x) {
    const auto square = [](const Array& a) { return Sin(Matmul(a, a)) * a; };
    return Arrays{Cond(x[1] > 0, square, Cos, x[0])};
  };
  cpu::Options options = PlanOptions();
  options.blocks = cpu::Options::Blocks::kAlways;
  const cpu::Plan sound = PlanOf(f, {Random({3, 3}), Random({})}, options);
  cpu::Plan plan = sound;
  std::ranges::find_if(plan.main.steps, [](cpu::Step& step) {
    return step.If<cpu::Case>();
  })->regions()[0] = {.id = 1};
  EXPECT_ERROR(Verify(plan, "Spoil"), "is read before it is written");
  plan = sound;
  ForEachStep(plan.main, [](cpu::Step& step) {
    if (auto* block = step.If<cpu::Block>()) block->pieces.back().code.pop_back();
  });
  EXPECT_ERROR(Verify(plan, "Spoil"), "a block leaves a part of");
}

TEST(Parts, ThreadsDivideTheTermsOfALastPanel) {
  const Function gradient = [](const Arrays& x) {
    return Arrays{Grad([&](const Array& w) { return Sum(nn::Conv{w}(x[0])); })(x[1])};
  };
  const Arrays signal = {Array::Ones({1, 64, 1004}), Array::Ones({65, 64, 3})};
  const Arrays image = {Array::Ones({1, 32, 32, 128}), Array::Ones({1, 1, 128, 65})};
  const Array sums = Array::Full({1, 65, 1000}, 192.0F), slopes = 1024 * image[1];
  for (const std::string& mode : Modes()) {
    EXPECT_SAME(RunIn(mode, OnePastAPanel, signal)[0], sums) << mode;
    EXPECT_SAME(RunIn(mode, gradient, image)[0], slopes) << mode;
  }
  for (const int threads : {1, 3, 16}) {
    for (const int vector_bytes : {16, 32, 64}) {
      const cpu::Options options = PlanOptions(threads, vector_bytes);
      EXPECT_SAME(RunPlan(Trace(OnePastAPanel, signal), signal, options)[0], sums);
      EXPECT_SAME(RunPlan(Trace(gradient, image), image, options)[0], slopes);
    }
  }
}

}  // namespace
}  // namespace tenzr::test
