// SPDX-License-Identifier: Apache-2.0
// Reads and writes at computed positions. A constant position only picks nodes. For any other,
// each place that it could mean is tried in turn, with a select.

#include "backend/cpu/blocks/evaluator.h"
#include "common/lists.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {

using enum OpCode;

Evaluator::Places Evaluator::WindowPlaces(VarId operand, const Ints& window, const VarIds& starts) {
  const Ints dims = DimsOf(operand), strides = DenseStrides(dims);
  Places places = {OffsetsOf(window, strides), {}, true};
  for (size_t i = 0; i < dims.size(); ++i) {
    places.starts.push_back(
        {Nodes(places.offsets.size(), Of(starts[i])[0]), strides[i], dims[i] - window[i]});
  }
  return places;
}

// `elements` are the dimensions of a gather's result, or of a scatter's updates.
Evaluator::Places Evaluator::IndexedPlaces(const Equation& equation, const IndexingDims& dims,
                                           const Ints& window, const Ints& elements) {
  const Ints operand = DimsOf(equation.inputs[0]), operand_strides = DenseStrides(operand);
  const Ints point_axes = OtherAxes(std::ssize(elements), dims.window_dims);
  const Ints windowed = WindowedAxes(dims, std::ssize(operand));
  const Ints point_strides = DenseStrides(DimsOf(equation.inputs[1]));
  Ints strides(elements.size(), 0), index_strides = strides;
  for (size_t i = 0; i < windowed.size(); ++i) {
    strides[dims.window_dims[i]] = operand_strides[windowed[i]];
  }
  for (size_t i = 0; i < dims.operand_batch_dims.size(); ++i) {
    strides[point_axes[dims.indices_batch_dims[i]]] = operand_strides[dims.operand_batch_dims[i]];
  }
  for (size_t i = 0; i < point_axes.size(); ++i) index_strides[point_axes[i]] = point_strides[i];
  Places places = {OffsetsOf(elements, strides), {}, equation.op == kGather};
  for (int64_t i = 0; i < std::ssize(dims.index_map); ++i) {
    const int64_t axis = dims.index_map[i];
    places.starts.push_back({View(equation.inputs[1], elements, index_strides, i),
                             operand_strides[axis], operand[axis] - window[axis]});
  }
  return places;
}

void Evaluator::ForEachAlternative(const Places& places, size_t first_start, const Ints& offsets,
                                   const Nodes& conditions, const Alternative& f) {
  if (first_start == places.starts.size()) return f(offsets, conditions);
  const auto& [positions, stride, last] = places.starts[first_start];
  const DType dtype = graph_[positions[0]].dtype;
  const Node never = graph_.Constant(false, DType::kBool);
  Ints moved = offsets;
  Nodes holds = conditions;
  if (std::ranges::all_of(positions, [&](Node node) { return graph_.IsConstant(node); })) {
    for (size_t i = 0; i < moved.size(); ++i) {
      const int64_t given = graph_.ValueOf(positions[i]).AsInteger();
      const bool is_huge = given < 0 && dtype == DType::kUInt64;
      const int64_t position = is_huge ? last : std::clamp<int64_t>(given, 0, last);
      moved[i] += position * stride;
      if (position != given && !places.clamps) holds[i] = never;
    }
    return ForEachAlternative(places, first_start + 1, moved, holds, f);
  }
  for (int64_t position = 0; position <= last; ++position) {
    const Node constant = graph_.Constant(position, dtype);
    const OpCode test = !places.clamps ? kEq : position == 0 ? kLe : position == last ? kGe : kEq;
    for (size_t i = 0; i < moved.size(); ++i) {
      moved[i] = offsets[i] + position * stride;
      if (places.clamps && last == 0) continue;
      holds[i] =
          graph_.Apply(kAnd, DType::kBool,
                       {conditions[i], graph_.Apply(test, DType::kBool, {positions[i], constant})});
    }
    ForEachAlternative(places, first_start + 1, moved, holds, f);
  }
}

Nodes Evaluator::Read(const Nodes& x, const Places& places, const Ints& dims) {
  const Operation select = {kSelect, graph_[x[0]].dtype};
  const Nodes always(places.offsets.size(), graph_.Constant(true, DType::kBool));
  Nodes read;
  ForEachAlternative(places, 0, places.offsets, always, [&](const Ints& at, const Nodes& holds) {
    const Nodes here = Pick(x, at);
    read = read.empty() ? here : packer_.Map(select, dims, {&holds, &here, &read});
  });
  return read;
}

// Windows apply in the order of their indices, so each element takes all its alternatives before
// the next. The elements of one window never meet.
Nodes Evaluator::Written(Nodes x, const Places& places, const Nodes& updates, Combiner combiner) {
  const DType dtype = graph_[x[0]].dtype;
  const Nodes always(places.offsets.size(), graph_.Constant(true, DType::kBool));
  std::vector<std::pair<Ints, Nodes>> alternatives;
  ForEachAlternative(places, 0, places.offsets, always, [&](const Ints& at, const Nodes& holds) {
    alternatives.emplace_back(at, holds);
  });
  for (size_t i = 0; i < updates.size(); ++i) {
    for (const auto& [at, holds] : alternatives) {
      Node& element = x[at[i]];
      const Node changed = combiner == Combiner::kSet
                               ? updates[i]
                               : graph_.Apply(OpOf(combiner), dtype, {element, updates[i]});
      element = graph_.Apply(kSelect, dtype, {holds[i], changed, element});
    }
  }
  return x;
}

Nodes Evaluator::Indexed(const Equation& equation) {
  const VarIds& in = equation.inputs;
  const Ints dims = DimsOf(equation.outputs[0]);
  if (equation.op == kDynamicSlice) {
    return Read(Of(in[0]), WindowPlaces(in[0], dims, Part(in, 1)), dims);
  }
  if (equation.op == kDynamicUpdateSlice) {
    return Written(Of(in[0]), WindowPlaces(in[0], DimsOf(in[1]), Part(in, 2)), Of(in[1]),
                   Combiner::kSet);
  }
  if (equation.op == kGather) {
    const auto& attrs = equation.As<GatherAttrs>();
    return Read(Of(in[0]), IndexedPlaces(equation, attrs.dims, attrs.slice_sizes, dims), dims);
  }
  const auto& attrs = equation.As<ScatterAttrs>();
  const Ints updates = DimsOf(in[2]);
  Places places =
      IndexedPlaces(equation, attrs.dims, ScatterWindow(attrs.dims, dims, updates), updates);
  const Ints axes = AxesLast(std::ssize(updates), attrs.dims.window_dims);
  const Ints order = OffsetsOf(Pick(updates, axes), Pick(DenseStrides(updates), axes));
  places.offsets = Pick(places.offsets, order);
  for (Start& start : places.starts) start.positions = Pick(start.positions, order);
  return Written(Of(in[0]), places, Pick(Of(in[2]), order), attrs.combiner);
}

}  // namespace tenzr::backend::cpu
