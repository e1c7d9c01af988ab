// SPDX-License-Identifier: Apache-2.0
// Reverse mode in three steps: forward mode, record the linear part, transpose it.

#include "tenzr/transforms/autodiff.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/partial.h"
#include "transforms/autodiff/scalar_tape.h"
#include "transforms/autodiff/support_tracer.h"
#include "transforms/autodiff/transpose.h"

namespace tenzr::detail {

struct LinearMap::Rep {
  Staged linear;  // From the residuals and all tangents to the tangents that `nonzero` marks.
  Mask nonzero;
  Types input_types;
  Types result_types;
};

std::pair<Arrays, LinearMap> LinearMap::Of(const FlatFn& f, const Arrays& primals) {
  PartialTracer tracer(PartialTracer::Mode::kLinearize);
  const Types types = TypesOf(primals);
  Arrays results;
  const Arrays tangents = tracer.Run(
      [&](const Arrays& unknown) {
        Duals out = RunJvp(f, primals, unknown);
        results = std::move(out.primals);
        return std::move(out.tangents);
      },
      types);
  if (tracer.OwnsAny(results)) {
    Fail(
        "Linearize: a result depends on a tangent; a custom rule must compute its value from the "
        "primals alone, and forward mode needs CustomJvp rather than CustomVjp");
  }
  const Mask nonzero = NonNull(tangents);
  LinearMap map;
  map.rep_ = std::make_shared<Rep>(
      Rep{tracer.FinishStaged(Keep(tangents, nonzero)), nonzero, types, TypesOf(results)});
  return {std::move(results), std::move(map)};
}

Arrays LinearMap::Apply(const Arrays& tangents) const {
  const auto run = [&](const Arrays& seeds) {
    return BindAll(*rep_->linear.program, Join(rep_->linear.captured, seeds));
  };
  return Instantiated(Merge(rep_->nonzero, FollowingZeros(run, tangents)), rep_->result_types);
}

Arrays LinearMap::ApplyTransposed(const Arrays& cotangents) const {
  return FollowingZeros([&](const Arrays& seeds) { return RunBackward(seeds); }, cotangents);
}

Arrays LinearMap::RunBackward(const Arrays& cotangents) const {
  const auto& [program, residuals] = rep_->linear;
  const Arrays all = Backward(program, Join(residuals, Arrays(rep_->input_types.size())),
                              Keep(cotangents, rep_->nonzero));
  return Instantiated(Part(all, residuals.size()), rep_->input_types);
}

void CheckDifferentiable(const char* op, TreeRef argument) {
  const Arrays leaves = Leaves(argument);
  const auto is_exact = [](const Array& leaf) { return !IsNull(leaf) && !IsInexact(leaf.dtype()); };
  if (leaves.empty() || !std::ranges::all_of(leaves, is_exact)) return;
  Fail(
      "{}: the argument has only integers or booleans, {}, which have no derivative; pass floats, "
      "as in Array(100.0f), or convert it with Astype",
      op, TypesOf(leaves));
}

std::pair<Arrays, Arrays> ValueAndGradFlat(const FlatFn& f, const Arrays& primals) {
  const auto with_tape = [&](const Arrays& inputs) {
    ScalarTape tape;
    return f(inputs);
  };
  auto [results, map] =
      LinearMap::Of(Tracer::Current() == nullptr ? FlatFn(with_tape) : f, primals);
  const ArrayType& loss = results[0].type();
  if (loss.shape.Rank() != 0 || !IsFloating(loss.dtype)) {
    Fail(
        "Grad: the function must return a real floating scalar, got {}; reduce it with Sum or "
        "Mean, or use JacRev",
        loss);
  }
  Arrays cotangents(results.size());
  cotangents[0] = plax::Full(loss, 1);
  return {std::move(results), map.ApplyTransposed(cotangents)};
}

}  // namespace tenzr::detail
