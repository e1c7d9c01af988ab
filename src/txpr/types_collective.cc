// SPDX-License-Identifier: Apache-2.0
// Type rules of the collectives.

#include "txpr/collectives.h"
#include "txpr/type_rules.h"

namespace tenzr::types {
namespace {

constexpr int64_t kMaxReplicas = INT32_MAX;

void ExpectReplicas(std::string_view what, Ints replicas, int64_t size) {
  std::ranges::sort(replicas);
  for (size_t i = 0; i < replicas.size(); ++i) {
    if (replicas[i] < 0 || replicas[i] >= size) {
      Fail("{} name replica {}, but the axis has {}", what, replicas[i], size);
    }
    if (i > 0 && replicas[i] == replicas[i - 1])
      Fail("{} name replica {} twice", what, replicas[i]);
  }
}

const CollectiveAttrs& Checked(const Primitive& primitive) {
  const auto& attrs = primitive.As<CollectiveAttrs>();
  if (attrs.axis_size < 0 || attrs.axis_size > kMaxReplicas) {
    Fail("an axis cannot have {} replicas", attrs.axis_size);
  }
  if (attrs.groups.empty()) return attrs;
  Ints members;
  for (const Ints& group : attrs.groups) {
    if (group.empty() || group.size() != attrs.groups[0].size()) {
      Fail("the groups must have one size, above 0; got {} and {}", attrs.groups[0], group);
    }
    members.insert(members.end(), group.begin(), group.end());
  }
  ExpectReplicas("the groups", members, attrs.axis_size);
  if (std::ssize(members) != attrs.axis_size) {
    Fail("the groups hold {} of the {} replicas; each must be in one", members.size(),
         attrs.axis_size);
  }
  return attrs;
}

int64_t KnownGroupSize(const CollectiveAttrs& attrs) {
  if (GroupSize(attrs) == 0) Fail("the axis must have a size above 0");
  return GroupSize(attrs);
}

ArrayType Divided(const ArrayType& x, const CollectiveAttrs& attrs) {
  ExpectAxis(attrs.split_axis, x.shape.Rank());
  const int64_t size = x.shape.Dim(attrs.split_axis);
  const int64_t parts = KnownGroupSize(attrs);
  if (size % parts != 0) {
    Fail("axis {} has size {}, which does not divide among {} replicas", attrs.split_axis, size,
         parts);
  }
  return {Replaced(x.shape.Dims(), attrs.split_axis, size / parts), x.dtype};
}

ArrayType Joined(const ArrayType& x, const CollectiveAttrs& attrs) {
  ExpectAxis(attrs.concat_axis, x.shape.Rank());
  const Shape both{x.shape.Dim(attrs.concat_axis), KnownGroupSize(attrs)};  // Checks for overflow.
  return {Replaced(x.shape.Dims(), attrs.concat_axis, both.NumElements()), x.dtype};
}

}  // namespace

Types AllReduce(const Primitive& primitive, const Types& in) {
  OpOf(Checked(primitive).combiner);
  return in;
}

Types AllGather(const Primitive& primitive, const Types& in) {
  return {Joined(in[0], Checked(primitive))};
}

Types ReduceScatter(const Primitive& primitive, const Types& in) {
  return {Divided(AllReduce(primitive, in)[0], primitive.As<CollectiveAttrs>())};
}

Types AllToAll(const Primitive& primitive, const Types& in) {
  const CollectiveAttrs& attrs = Checked(primitive);
  return {Joined(Divided(in[0], attrs), attrs)};
}

Types CollectivePermute(const Primitive& primitive, const Types& in) {
  const CollectiveAttrs& attrs = Checked(primitive);
  const int64_t size = attrs.axis_size == 0 ? kMaxReplicas : attrs.axis_size;
  ExpectCount("targets", attrs.targets.size(), attrs.sources.size());
  ExpectReplicas("the sources", attrs.sources, size);
  ExpectReplicas("the targets", attrs.targets, size);
  return in;
}

Types AxisIndex(const Primitive& primitive, const Types&) {
  Checked(primitive);
  return {{{}, DType::kInt32}};
}

}  // namespace tenzr::types
