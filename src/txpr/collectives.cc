// SPDX-License-Identifier: Apache-2.0
// What collectives have in common: their axis and their groups.

#include "txpr/collectives.h"

#include <unordered_set>

#include "common/format.h"
#include "common/lists.h"

namespace tenzr {
namespace {

void Collect(const Txpr& txpr, std::unordered_set<const Txpr*>& seen,
             std::vector<const Equation*>& found) {
  if (!seen.insert(&txpr).second) return;
  for (const Equation& equation : txpr.Equations()) {
    if (IsCollective(equation.op)) found.push_back(&equation);
    for (const Program& program : equation.programs) Collect(*program, seen, found);
  }
}

void ExpectReplicas(const CollectiveAttrs& attrs, int64_t size) {
  if (attrs.axis_size != 0 && attrs.axis_size != size) {
    Fail("a collective was made for {} replicas, but its axis has {}", attrs.axis_size, size);
  }
}

}  // namespace

std::vector<Ints> GroupsOf(const CollectiveAttrs& attrs, int64_t size) {
  ExpectReplicas(attrs, size);
  for (const int64_t replica : Join(attrs.sources, attrs.targets)) {
    if (replica >= size) Fail("a collective names replica {}, but its axis has {}", replica, size);
  }
  return attrs.groups.empty() ? std::vector<Ints>{Range(size)} : attrs.groups;
}

std::vector<const Equation*> CollectivesOf(const Txpr& txpr) {
  std::unordered_set<const Txpr*> seen;
  std::vector<const Equation*> found;
  Collect(txpr, seen, found);
  return found;
}

void CheckOneAxis(const Txpr& txpr) {
  std::string known;
  for (const Equation* collective : CollectivesOf(txpr)) {
    const std::string& name = collective->As<CollectiveAttrs>().axis_name;
    if (known.empty()) known = name;
    if (!name.empty() && name != known) {
      Fail("a program's replicas have one axis, but its collectives name \"{}\" and \"{}\"", known,
           name);
    }
  }
}

int64_t ReplicasOf(const Txpr& txpr) {
  CheckOneAxis(txpr);
  int64_t replicas = 0;
  for (const Equation* collective : CollectivesOf(txpr)) {
    const auto& attrs = collective->As<CollectiveAttrs>();
    if (replicas == 0) replicas = attrs.axis_size;
    ExpectReplicas(attrs, replicas);
  }
  return replicas;
}

VarId CutIntoParts(Builder& b, VarId x, int64_t axis, int64_t parts) {
  const Ints dims = b.TypeOf(x).shape.Dims();
  const Ints cut = Inserted(Replaced(dims, axis, dims[axis] / parts), axis, parts);
  return b.Transpose(b.Reshape(x, cut), Inserted(OtherAxes(std::ssize(cut), {axis}), 0, axis));
}

VarId JoinParts(Builder& b, VarId parts, int64_t axis) {
  const Ints dims = b.TypeOf(parts).shape.Dims();
  const VarId beside = b.Transpose(parts, Inserted(Range(1, std::ssize(dims)), axis, 0));
  return b.Reshape(beside, Replaced(Part(dims, 1), axis, dims[0] * dims[axis + 1]));
}

VarId ReduceByGathering(Builder& b, const Primitive& reduction, VarId x) {
  const auto& attrs = reduction.As<CollectiveAttrs>();
  const CollectiveAttrs exchange{attrs.axis_name, attrs.axis_size, attrs.groups};
  const VarId all = reduction.op == OpCode::kAllReduce
                        ? b.Op(OpCode::kAllGather,
                               {b.Reshape(x, Inserted(b.TypeOf(x).shape.Dims(), 0, 1))}, exchange)
                        : b.Op(OpCode::kAllToAll,
                               {CutIntoParts(b, x, attrs.split_axis, GroupSize(attrs))}, exchange);
  return b.Op(OpCode::kReduce, {all}, ReduceAttrs{attrs.combiner, {0}});
}

void FailOnUnboundAxis(const Primitive& collective) {
  const std::string& name = collective.As<CollectiveAttrs>().axis_name;
  Fail(
      "{}: nothing runs the replicas of its axis{}; use it under a Vmap or Pmap with that "
      "axis_name, or under a distributed::Jit that is not itself inside Jit, Checkpoint or control "
      "flow",
      InfoOf(collective.op).name, name.empty() ? "" : " \"" + name + "\"");
}

}  // namespace tenzr
