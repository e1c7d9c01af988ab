// SPDX-License-Identifier: Apache-2.0
// Import of the collectives. They are over whichever named axis is innermost where they run.

#include "stablehlo/import/recognize.h"
#include "stablehlo/import/rules.h"
#include "stablehlo/parse/types.h"
#include "txpr/type_rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

CollectiveAttrs ReadGroups(const Site& s) {
  const Ints members = s.attributes().Integers("replica_groups");
  CollectiveAttrs attrs{.axis_size = std::ssize(members)};
  if (members.empty()) return attrs;
  // The value ends in its type, as in tensor<2x4xi64>.
  const std::string_view text = s.attributes().Text("replica_groups");
  const size_t type = text.rfind("tensor");
  if (type == std::string_view::npos) Fail("replica_groups must be a dense tensor");
  Lexer lexer(text.substr(type));
  const Shape shape = ParseType(lexer).Static().shape;
  types::ExpectCount("axes of replica_groups", shape.Rank(), 2);
  for (size_t i = 0; i < members.size(); i += shape.Dim(1)) {
    attrs.groups.push_back(Part(members, i, i + shape.Dim(1)));
  }
  return attrs;
}

VarIds ForEachOperand(Site& s, OpCode op, const CollectiveAttrs& attrs) {
  VarIds results;
  for (const VarId var : s.in()) results.push_back(s.Op(op, {var}, attrs));
  return results;
}

VarIds Reduction(Site& s, OpCode op, CollectiveAttrs attrs) {
  const Txpr region = std::move(s.ClosedRegions(1)[0]);
  const ArrayType scalar{{}, s.Declared().dtype};
  types::ExpectSignature("the region", region, {scalar, scalar}, {scalar});
  attrs.combiner = CombinerOf(region);
  VarIds results;
  for (const VarId var : s.in()) results.push_back(s.Op(op, {s.Convert(var, scalar.dtype)}, attrs));
  return results;
}

VarIds AllReduce(Site& s) { return Reduction(s, kAllReduce, ReadGroups(s)); }

VarIds ReduceScatter(Site& s) {
  CollectiveAttrs attrs = ReadGroups(s);
  attrs.split_axis = s.attributes().Integer("scatter_dimension");
  return Reduction(s, kReduceScatter, std::move(attrs));
}

VarIds AllGather(Site& s) {
  CollectiveAttrs attrs = ReadGroups(s);
  attrs.concat_axis = s.attributes().Integer("all_gather_dim");
  return ForEachOperand(s, kAllGather, attrs);
}

VarIds AllToAll(Site& s) {
  CollectiveAttrs attrs = ReadGroups(s);
  attrs.split_axis = s.attributes().Integer("split_dimension");
  attrs.concat_axis = s.attributes().Integer("concat_dimension");
  return ForEachOperand(s, kAllToAll, attrs);
}

VarIds CollectivePermute(Site& s) {
  CollectiveAttrs attrs;
  SplitPairs(s.attributes().Integers("source_target_pairs"), attrs.sources, attrs.targets);
  return ForEachOperand(s, kCollectivePermute, attrs);
}

VarIds ReplicaId(Site& s) {
  return {s.Convert(s.Op(kAxisIndex, s.in(), CollectiveAttrs{}), DType::kUInt32)};
}

constexpr NamedRule kCollectiveRules[] = {
    {"stablehlo.all_reduce", AllReduce},
    {"stablehlo.reduce_scatter", ReduceScatter},
    {"stablehlo.all_gather", AllGather},
    {"stablehlo.all_to_all", AllToAll},
    {"stablehlo.collective_permute", CollectivePermute},
    {"stablehlo.replica_id", ReplicaId},
};

}  // namespace

std::span<const NamedRule> CollectiveRules() { return kCollectiveRules; }

}  // namespace tenzr::stablehlo
