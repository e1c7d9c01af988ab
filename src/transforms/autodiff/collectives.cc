// SPDX-License-Identifier: Apache-2.0
// Derivatives and transposes of the collectives, with all replicas together as one function.

#include "txpr/collectives.h"

#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/transpose.h"

namespace tenzr {
namespace {

using enum OpCode;

Duals ReductionJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  if (primitive.As<CollectiveAttrs>().combiner == Combiner::kAdd) {
    return LinearIn()(primitive, x, dx);
  }
  Txpr gathered;
  Builder builder(gathered);
  gathered.MarkOutput(ReduceByGathering(builder, primitive, gathered.AddInput(x[0].type())));
  return RunJvp(AsFunction(std::move(gathered)), x, dx);
}

// The transpose sends everything back the way it came, and copying becomes summing.
TransposeRules::Rule Reversed(OpCode opposite) {
  return [opposite](const Linear& linear) {
    CollectiveAttrs attrs = linear.primitive.As<CollectiveAttrs>();
    if (attrs.combiner != Combiner::kAdd) linear.FailAsNonlinear();
    std::swap(attrs.split_axis, attrs.concat_axis);
    std::swap(attrs.sources, attrs.targets);
    return Arrays{BindOne(opposite, {linear.cotangent()}, std::move(attrs))};
  };
}

}  // namespace

void AddCollectiveJvps(JvpRules& rules) {
  rules.Add({kAllReduce, kReduceScatter}, ReductionJvp);
  rules.Add({kAllGather, kAllToAll, kCollectivePermute}, LinearIn());
}

void AddCollectiveTransposes(TransposeRules& rules) {
  for (const OpCode op : {kAllReduce, kAllToAll, kCollectivePermute}) rules.Add(op, Reversed(op));
  rules.Add(kAllGather, Reversed(kReduceScatter));
  rules.Add(kReduceScatter, Reversed(kAllGather));
}

}  // namespace tenzr
