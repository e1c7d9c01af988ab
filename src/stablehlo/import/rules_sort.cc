// SPDX-License-Identifier: Apache-2.0
// Import of sorts, and of the ops that keep the start of a sorted axis.

#include "stablehlo/import/recognize.h"
#include "stablehlo/import/rules.h"
#include "stablehlo/import/total_order.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

VarIds SortByKeys(Site& s, const VarIds& in, int64_t axis, const KeyOrder& order) {
  const int64_t num_keys = std::ssize(order.is_total);
  const Primitive sort = {kSort, SortAttrs{axis, num_keys, order.descending}};
  VarIds keys = Part(in, 0, num_keys);
  for (int64_t i = 0; i < num_keys; ++i) {
    if (order.is_total[i]) keys[i] = TotalOrderKey(s, keys[i]);
  }
  if (keys == Part(in, 0, num_keys)) return s.Append(sort, in);
  return Part(s.Append(sort, Join(keys, in)), num_keys);
}

VarIds Sort(Site& s) {
  int64_t axis = s.attributes().Integer("dimension", -1);
  if (axis < 0) axis += s.TypeOf(s.In(0)).shape.Rank();
  const Program comparator = std::move(s.ClosedRegions(1)[0]);
  const Primitive general = {kSort, SortAttrs{axis}, {comparator}};
  s.Check(general, s.in());
  const std::optional<KeyOrder> order = KeyOrderOf(*comparator);
  return order ? SortByKeys(s, s.in(), axis, *order) : s.Append(general, s.in());
}

// The result's shape says how many to keep.
VarIds Leading(Site& s, VarIds sorted, int64_t axis) {
  const Shape shape = s.TypeOf(s.In(0)).shape;
  const Ints& declared = s.Declared().dims;
  const bool is_fixed =
      axis >= 0 && axis < std::ssize(declared) && declared[axis] != DeclaredType::kUnknown;
  const SliceAttrs first{
      Ints(shape.Rank(), 0),
      Replaced(shape.Dims(), axis, is_fixed ? declared[axis] : s.Result().shape.Dim(axis)),
      Ints(shape.Rank(), 1)};
  for (VarId& result : sorted) result = s.Op(kSlice, {result}, first);
  return sorted;
}

VarIds TopK(Site& s) {
  const Shape shape = s.TypeOf(s.In(0)).shape;
  const int64_t axis = shape.Rank() - 1;
  const VarId positions = s.Op(kIota, {}, IotaAttrs{{shape, s.Declared(1).dtype}, axis});
  return Leading(s, SortByKeys(s, {s.In(0), positions}, axis, {true, {true}}), axis);
}

constexpr NamedRule kSortRules[] = {{"stablehlo.sort", Sort}, {"chlo.top_k", TopK}};

}  // namespace

std::span<const NamedRule> SortRules() { return kSortRules; }

// The exact answer, which meets any target of recall. The second half of the operands are initial
// values, which only pad an approximation's bins.
VarIds ApproxTopK(Site& s) {
  const int64_t axis = s.attributes().Nested("mhlo.backend_config").Integer("reduction_dim");
  const VarIds in = Part(s.in(), 0, s.in().size() / 2);
  const Program comparator = s.Callee();
  const Primitive general = {kSort, SortAttrs{axis}, {comparator}};
  s.Check(general, in);
  // JAX compares the keys with a bare < or >, which leaves the place of NaN open.
  Definitions definitions(*comparator);
  for (const OpCode op : {kLt, kGt}) {
    const Equation* compare = definitions.Match(comparator->OutBinders()[0], op);
    if (compare != nullptr && compare->inputs == Part(comparator->InBinders(), 0, 2)) {
      return Leading(s, SortByKeys(s, in, axis, {op == kGt, {false}}), axis);
    }
  }
  return Leading(s, s.Append(general, in), axis);
}

}  // namespace tenzr::stablehlo
