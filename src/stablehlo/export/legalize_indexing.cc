// SPDX-License-Identifier: Apache-2.0
// Gives StableHLO the order of a scatter's writes, and of a sort's keys.

#include "common/lists.h"
#include "stablehlo/export/legalize.h"
#include "txpr/expansions/regions.h"
#include "txpr/indexing.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;
using expansions::Apply, expansions::Value, expansions::Values;

// For each index vector, 0, 1, 2, ... in row-major order.
Value PositionsOf(const Value& indices) {
  return OffsetsOf(
      indices.Constant(0, indices.dtype()).BroadcastTo(Erased(indices.dims(), indices.rank() - 1)));
}

// An array of these sizes that holds the largest position written to each element, or -1.
Value LastWriters(const Ints& sizes, const IndexingDims& dims, const Value& indices,
                  const Value& positions) {
  const Value nobody = positions.Constant(-1, positions.dtype()).BroadcastTo(sizes);
  return Apply(kScatter, {nobody, indices, positions}, ScatterAttrs{dims, Combiner::kMax});
}

// For each index vector, the position of the last that equals it: by comparing all pairs, or
// through a table with an entry for each place where a window can start.
Value LastEquals(const Value& indices, IndexingDims dims, const Ints& starts) {
  const Value positions = PositionsOf(indices);
  const int64_t count = positions.size();
  if (dims.operand_batch_dims.empty() && count <= Product(starts) / count) {
    const Value is_same = Equal(indices.Reshaped({count, 1, indices.columns()}),
                                indices.Reshaped({1, count, indices.columns()}));
    const Value equals =
        Where(Reduce(Combiner::kMin, is_same, {2}), positions.Reshaped({1, count, 1}), -1);
    return Reduce(Combiner::kMax, equals, {1}).Reshaped(positions.dims());
  }
  dims.window_dims = {};
  dims.collapsed_dims = OtherAxes(std::ssize(starts), dims.operand_batch_dims);
  return Apply(kGather, {LastWriters(starts, dims, indices, positions), indices},
               GatherAttrs{dims, Ints(starts.size(), 1)});
}

// Windows that may overlap in part: each element of the result reads from its last writer.
Value SetByElement(const IndexingDims& dims, const Value& x, const Value& indices,
                   const Value& updates) {
  const Ints by_point = AxesLast(updates.rank(), dims.window_dims);
  const Value ordered = updates.Transposed(by_point);
  const Value last = LastWriters(x.dims(), dims, indices,
                                 OffsetsOf(ordered).Transposed(InversePermutation(by_point)));
  return Where(last < 0, x, ElementsAt(ordered, last));
}

// NaN comes after every number and ties with itself.
Value Before(const Value& x, const Value& y) {
  return IsFloating(x.dtype()) ? (x < y) | (Equal(x, x) & IsNan(y)) : x < y;
}

Value Compare(const SortAttrs& attrs, const Values& in) {
  std::optional<Value> before;
  for (int64_t i = attrs.num_keys; i-- > 0;) {
    const Value &a = in[2 * i + (attrs.descending ? 1 : 0)],
                &b = in[2 * i + (attrs.descending ? 0 : 1)];
    for (const auto part : {expansions::Imag, expansions::Real}) {
      if (part == expansions::Imag && !IsComplex(a.dtype())) continue;
      const Value x = part(a), y = part(b), less = Before(x, y);
      before = before ? less | (Not(less | Before(y, x)) & *before) : less;
    }
  }
  return before.value();
}

}  // namespace

Values ScatterInOrder(const Primitive& primitive, const Values& in, const Types&) {
  ScatterAttrs attrs = primitive.As<ScatterAttrs>();
  const IndexingDims& dims = attrs.dims;
  const Ints sizes = in[0].dims(), window = ScatterWindow(dims, sizes, in[2].dims());
  Value indices = in[1];
  if (!attrs.unique_indices &&
      Product(Pick(indices.dims(), OtherAxes(indices.rank() - 1, dims.indices_batch_dims))) > 1) {
    const auto slides = [&](int64_t axis) {
      return window[axis] != 1 && window[axis] != sizes[axis];
    };
    if (dims.index_map.empty() || std::ranges::any_of(dims.index_map, slides))
      return {SetByElement(dims, in[0], indices, in[2])};
    Ints starts(sizes.size(), 1);
    for (const int64_t axis : Join(dims.index_map, dims.operand_batch_dims))
      starts[axis] = sizes[axis] - window[axis] + 1;
    // A window that a later one replaces moves out of range, where it is dropped.
    const Value is_last = Equal(LastEquals(indices, dims, starts), PositionsOf(indices));
    indices = Where(is_last.BroadcastTo(indices.dims()), indices, -1);
  }
  attrs.combiner = Combiner::kRegion;
  return Apply({kScatter, attrs, {CombinerRegion(Combiner::kSet, in[0].dtype())}},
               {in[0], indices, in[2]});
}

Values SortByComparator(const Primitive& primitive, const Values& in, const Types&) {
  Types pairs;
  for (const Value& x : in) pairs.insert(pairs.end(), 2, {{}, x.dtype()});
  const auto compare = [&](const Values& keys) {
    return Values{Compare(primitive.As<SortAttrs>(), keys)};
  };
  return Apply({kSort, primitive.attributes, {expansions::Written(pairs, compare)}}, in);
}

}  // namespace tenzr::stablehlo
