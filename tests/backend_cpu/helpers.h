// SPDX-License-Identifier: Apache-2.0
// Running a function of arrays on cpu, and looking at its plan.
#pragma once

#include "backend/cpu/ir/plan.h"
#include "common/lists.h"
#include "support/expect.h"
#include "support/plans.h"

namespace tenzr::test {

inline Array Random(const Shape& shape, DType dtype = DType::kFloat32, double low = -1,
                    double high = 1) {
  static std::mt19937_64 engine(1);
  return RandomArray(engine, shape, dtype, low, high);
}

namespace cpu = backend::cpu;

inline void ExpectAgrees(const Function& f, const Arrays& inputs, double tolerance = 0) {
  EXPECT_SAME(RunPlan(Trace(f, inputs), inputs, PlanOptions()), f(inputs), tolerance)
      << inputs[0].shape() << inputs[0].dtype();
}

inline cpu::Plan PlanOf(const Function& f, const Arrays& inputs,
                        const cpu::Options& options = PlanOptions()) {
  return MakePlan(Trace(f, inputs), options);
}

inline int64_t TempBytes(const Function& f, const Arrays& inputs) {
  return PlanOf(f, inputs).arena_bytes;
}

// The steps of one kind, in the region and all inside it.
template <class Action>
std::vector<Action> StepsOf(const cpu::Region& region) {
  std::vector<Action> found;
  ForEachStep(region, [&](const cpu::Step& step) {
    if (const auto* action = step.If<Action>()) found.push_back(*action);
  });
  return found;
}

// The parameters of the calls of one routine.
template <class Routine>
std::vector<Routine> CallsOf(const cpu::Region& region) {
  std::vector<Routine> found;
  for (const auto& call : StepsOf<cpu::LibraryCall>(region)) {
    if (const auto* routine = std::get_if<Routine>(&call.routine)) found.push_back(*routine);
  }
  return found;
}

inline std::vector<cpu::Nest> NestsOf(const cpu::Region& region) {
  std::vector<cpu::Nest> nests;
  for (const auto& kernel : StepsOf<cpu::Kernel>(region))
    nests = Join(std::move(nests), kernel.nests);
  return nests;
}

inline int64_t CountProducts(const cpu::Region& region) {
  return std::ranges::count_if(NestsOf(region),
                               [](const cpu::Nest& nest) { return nest.tiling.has_value(); });
}

template <class Predicate>
int64_t CountNests(const cpu::Plan& plan, const Predicate& holds) {
  return std::ranges::count_if(NestsOf(plan.main), holds);
}

// The predicate takes the nest and one of its expressions.
template <class Predicate>
int64_t CountExprs(const cpu::Plan& plan, const Predicate& holds) {
  int64_t count = 0;
  for (const cpu::Nest& nest : NestsOf(plan.main)) {
    for (const cpu::Expr& expr : nest.exprs) count += holds(nest, expr) ? 1 : 0;
  }
  return count;
}

inline int64_t CountOps(const cpu::Plan& plan, OpCode op) {
  return CountExprs(plan, [&](const auto&, const cpu::Expr& expr) {
    return expr.kind == cpu::Expr::kOp && expr.op == op;
  });
}

// Of arrays with so many elements, whether or not they have shrunk to a tile.
inline int64_t CountLoads(const cpu::Plan& plan, int64_t size) {
  return CountExprs(plan, [&](const auto&, const cpu::Expr& expr) {
    return expr.kind == cpu::Expr::kLoad && expr.factors[0] == size;
  });
}

inline int64_t CountTiledKernels(const cpu::Plan& plan) {
  return std::ranges::count_if(StepsOf<cpu::Kernel>(plan.main),
                               [](const cpu::Kernel& kernel) { return kernel.tile > 0; });
}

}  // namespace tenzr::test
