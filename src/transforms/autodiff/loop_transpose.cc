// SPDX-License-Identifier: Apache-2.0
// The derivative of a while loop's backward pass.

#include "transforms/autodiff/loop_transpose.h"

#include "passes/rewriter.h"
#include "tenzr/transforms/autodiff.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/support_tracer.h"
#include "transforms/autodiff/transpose.h"
#include "txpr/collectives.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

// A CustomVjp has no forward mode.
bool RunsForward(const Primitive& primitive) {
  const auto all_run = [](const Program& program) {
    return std::ranges::all_of(program->Equations(), RunsForward);
  };
  return !IsOnlyTransposable(primitive) && std::ranges::all_of(primitive.programs, all_run);
}

// Among cotangents, the others are the masks of their structural zeros.
Mask AreInexact(const Types& types) {
  Mask mask;
  for (const ArrayType& type : types) mask.push_back(IsInexact(type.dtype));
  return mask;
}

// The cotangents of the `varied` operands of the backward pass, from those of its results.
Arrays Pulled(const LinearLoop& linear, const Arrays& operands, const Mask& varied,
              const Arrays& incoming) {
  const Arrays known = Part(operands, 0, linear.NumKnown()), rest = Part(operands, known.size());
  const Mask is_varied = Part(varied, 0, known.size()), is_cotangent = AreInexact(TypesOf(rest));
  const auto apply = [&](const Arrays& some) {
    const Arrays at = Merge(is_varied, some, Keep(known, Inverted(is_varied)));
    Arrays pushed =
        FollowingZeros([&](const Arrays& seeds) { return linear.Apply(at, seeds); }, incoming);
    for (size_t i = 0, count = 0; i < rest.size(); ++i) {
      if (is_cotangent[i]) {
        ++count;
      } else {
        pushed[count - 1] = Where(rest[i], pushed[count - 1], 0);
      }
    }
    return pushed;
  };
  const auto [pushed, map] = detail::LinearMap::Of(apply, Keep(known, is_varied));
  return Join(map.ApplyTransposed(Keep(rest, is_cotangent)),
              Keep(Merge(is_cotangent, pushed), Part(varied, known.size())));
}

}  // namespace

bool IsReversedAgain(const PartialTracer& tracer, const LinearLoop& linear,
                     const SplitProgram& body) {
  const Tracer* outer = tracer.parent();
  while (outer != nullptr && dynamic_cast<const PartialTracer*>(outer) == nullptr)
    outer = outer->parent();
  const auto has_collectives = [](const Program& program) {
    return !CollectivesOf(*program).empty();
  };
  // A stop_gradient on a tangent hides other factors from the map than from its transpose.
  return outer != nullptr && RunsForward(linear.loop) && !HasEffects(linear.loop) &&
         std::ranges::none_of(linear.loop.programs, has_collectives) &&
         !passes::HasOp(*body.unknown, OpCode::kStopGradient);
}

Arrays BindLoopTranspose(const LinearLoop& linear, const Program& transposed,
                         const Arrays& operands) {
  const auto rule = [=](const Arrays& x, const Arrays& dx) {
    const Types types = transposed->OutputTypes();
    const Mask varied = NonNull(dx), is_cotangent = AreInexact(types);
    const Arrays tangents = Keep(dx, varied);
    const auto map = [&](const Arrays& some) {
      const Duals out = RunJvp(AsFunction(transposed), x, Merge(varied, some));
      return Instantiated(Keep(out.tangents, is_cotangent), Keep(types, is_cotangent));
    };
    const auto pull = [&](const Arrays& incoming) { return Pulled(linear, x, varied, incoming); };
    const LinearCall call("While", map, pull, TypesOf(tangents));
    return std::pair{BindLoopTranspose(linear, transposed, x),
                     Merge(is_cotangent, Bind(call.primitive, Join(call.residuals, tangents)))};
  };
  // The rule has no place for the mask of a known operand.
  const auto bind_guarded = [=](const Program& guarded, const Arrays& packed, const Mask& masked) {
    return Count(Part(masked, 0, linear.NumKnown())) > 0
               ? BindAll(*guarded, packed)
               : BindLoopTranspose(linear, guarded, packed);
  };
  const detail::CustomRule custom = {
      .jvp = rule, .takes_zeros = true, .bind_guarded = bind_guarded};
  const CustomDerivativeAttrs attrs = {
      .name = "While", .rule = std::make_shared<detail::CustomRule>(custom), .is_shortcut = true};
  return Bind({OpCode::kCustomDerivative, attrs, {transposed}}, operands);
}

}  // namespace tenzr
