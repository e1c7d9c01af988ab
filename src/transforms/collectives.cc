// SPDX-License-Identifier: Apache-2.0
// The collectives' public forms, over primitives that always cut and join existing axes.

#include "tenzr/transforms/collectives.h"

#include "ops/axes.h"
#include "ops/sum_type.h"
#include "transforms/derived.h"
#include "txpr/collectives.h"

namespace tenzr {
namespace {

const NamedAxis& AxisNamed(const char* op, const std::string& name) {
  const NamedAxis* found = detail::FindAxis(name);
  if (found != nullptr && !name.empty()) return *found;
  std::string known;
  for (const NamedAxis* axis = detail::FindAxis(); axis != nullptr;
       axis = detail::OuterAxis(*axis)) {
    known += Format("{}\"{}\"", known.empty() ? "" : ", ", axis->name());
  }
  Fail(
      "{}: there is no axis \"{}\" here{}; give that axis_name to a Vmap, Pmap or distributed::Jit",
      op, name, known.empty() ? "" : ", only " + known);
}

CollectiveAttrs Over(const char* op, const std::string& name, const ReplicaGroups& groups = {}) {
  const NamedAxis& axis = AxisNamed(op, name);
  return {.axis_name = axis.name(), .axis_size = axis.size(), .groups = groups};
}

Array Summable(const Array& x, const CollectiveAttrs& attrs, Combiner combiner = Combiner::kAdd) {
  return Astype(x, AccumulatedDType(combiner, x.dtype(), GroupSize(attrs)));
}

void ExpectOneEach(const char* op, const Array& x, const CollectiveAttrs& attrs) {
  if (x.shape().Dim(attrs.split_axis) == GroupSize(attrs)) return;
  Fail("{}: unless it is tiled, axis {} of {} must have an element for each of {} replicas", op,
       attrs.split_axis, x.type(), GroupSize(attrs));
}

}  // namespace

Array detail::AllReduceLeaf(const Array& x, const std::string& name,
                            const AllReduceOptions& options) {
  CollectiveAttrs attrs = Over("AllReduce", name, options.groups);
  const auto reduce = [&](Combiner combiner, const Array& operand) {
    attrs.combiner = combiner;
    return BindOne(OpCode::kAllReduce, {operand}, attrs);
  };
  if (options.op == Reduction::kMin) return reduce(Combiner::kMin, x);
  if (options.op == Reduction::kMax) return reduce(Combiner::kMax, x);
  if (options.op == Reduction::kProd)
    return reduce(Combiner::kMul, Summable(x, attrs, Combiner::kMul));
  if (options.op == Reduction::kSum) return reduce(Combiner::kAdd, Summable(x, attrs));
  // The sum of integers or of 16-bit floats could overflow where their mean does not.
  const bool is_wide_integer = IsInteger(x.dtype()) && SizeOf(x.dtype()) == 8;
  const DType wide = is_wide_integer ? DType::kFloat64 : PromoteTypes(x.dtype(), DType::kFloat32);
  const Array mean = reduce(Combiner::kAdd, Astype(x, wide)) / GroupSize(attrs);
  return IsInexact(x.dtype()) ? Astype(mean, x.dtype()) : mean;
}

Array detail::AllGatherLeaf(const Array& x, const std::string& name,
                            const AllGatherOptions& options) {
  CollectiveAttrs attrs = Over("AllGather", name, options.groups);
  const Array part = options.tiled ? x : ExpandDims(x, 0);
  const int64_t axis = ResolveAxis("AllGather", options.axis, part);
  attrs.concat_axis = options.tiled ? axis : 0;
  return MoveAxis(BindOne(OpCode::kAllGather, {part}, attrs), attrs.concat_axis, axis);
}

Array detail::ReduceScatterLeaf(const Array& x, const std::string& name,
                                const ReduceScatterOptions& options) {
  CollectiveAttrs attrs = Over("ReduceScatter", name, options.groups);
  attrs.split_axis = ResolveAxis("ReduceScatter", options.axis, x);
  if (!options.tiled) ExpectOneEach("ReduceScatter", x, attrs);
  const Array part = BindOne(OpCode::kReduceScatter, {Summable(x, attrs)}, attrs);
  return options.tiled ? part : Squeeze(part, attrs.split_axis);
}

Array detail::AllToAllLeaf(const Array& x, const std::string& name,
                           const AllToAllOptions& options) {
  CollectiveAttrs attrs = Over("AllToAll", name, options.groups);
  attrs.split_axis = ResolveAxis("AllToAll", options.split_axis, x);
  const int64_t concat_axis = ResolveAxis("AllToAll", options.concat_axis, x);
  if (!options.tiled) ExpectOneEach("AllToAll", x, attrs);
  attrs.concat_axis = options.tiled ? concat_axis : attrs.split_axis;
  return MoveAxis(BindOne(OpCode::kAllToAll, {x}, attrs), attrs.concat_axis, concat_axis);
}

Array detail::PermuteLeaf(const Array& x, const std::string& name, const ReplicaPairs& pairs) {
  CollectiveAttrs attrs = Over("CollectivePermute", name);
  for (const auto& [source, target] : pairs) {
    attrs.sources.push_back(source);
    attrs.targets.push_back(target);
  }
  return BindOne(OpCode::kCollectivePermute, {x}, attrs);
}

Array AxisIndex(const std::string& axis_name) {
  return BindOne(OpCode::kAxisIndex, {}, Over("AxisIndex", axis_name));
}

int64_t AxisSize(const std::string& axis_name) { return AxisNamed("AxisSize", axis_name).size(); }

}  // namespace tenzr
