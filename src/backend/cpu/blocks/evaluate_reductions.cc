// SPDX-License-Identifier: Apache-2.0
// Reductions and products, as ops on whole slices.

#include "backend/cpu/blocks/evaluator.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// `count` positions of the last axis, which has this length, from `start`.
Nodes Columns(const Nodes& x, int64_t length, int64_t start, int64_t count = 1) {
  return Pick(x, OffsetsOf({std::ssize(x) / length, count}, {length, 1}, start));
}

// In pairs, which keeps rounding errors small. FuseSums later turns short sums of products into
// chains.
Nodes Combined(Packer& packer, Operation operation, std::vector<Nodes> terms, const Ints& dims,
               int64_t axis) {
  for (size_t step = 1; step < terms.size(); step *= 2) {
    for (size_t i = 0; i + step < terms.size(); i += 2 * step) {
      terms[i] = packer.Map(operation, dims, {&terms[i], &terms[i + step]}, axis);
    }
  }
  return std::move(terms[0]);
}

}  // namespace

Nodes Evaluator::Fold(Operation operation, const Nodes& terms, const Ints& dims, int64_t axis) {
  const int64_t last = std::ssize(dims) - 1;
  const int64_t length = dims[last], width = packer_.width();
  std::vector<Nodes> slices;
  int64_t done = 0;
  if (axis == last && length >= 2 * width) {
    std::vector<Nodes> vectors;
    for (; done + width <= length; done += width) {
      vectors.push_back(Columns(terms, length, done, width));
    }
    const Nodes lanes = Combined(packer_, operation, vectors, Replaced(dims, last, width), axis);
    for (int64_t i = 0; i < width; ++i) slices.push_back(Columns(lanes, width, i));
  }
  for (; done < length; ++done) slices.push_back(Columns(terms, length, done));
  return Combined(packer_, operation, slices, Erased(dims, last), axis == last ? kNone : axis);
}

Nodes Evaluator::Reduced(const Equation& reduce) {
  const auto& [combiner, axes] = reduce.As<ReduceAttrs>();
  const VarId x = reduce.inputs[0];
  const Ints from = DimsOf(x);
  const Nodes terms = Transposed(x, AxesLast(std::ssize(from), axes));
  const Ints dims = Join(DimsOf(reduce.outputs[0]), Ints{Product(Pick(from, axes))});
  return Fold({OpOf(combiner), txpr_.DtypeOf(x), combiner == Combiner::kAdd}, terms, dims,
              packer_.BestAxis(dims, {&terms}, true));
}

Nodes Evaluator::Multiplied(const Equation& dot) {
  const auto& attrs = dot.As<DotAttrs>();
  const DType dtype = txpr_.DtypeOf(dot.outputs[0]);
  const int64_t terms = Product(Pick(DimsOf(dot.inputs[0]), attrs.lhs_contracting));
  const Ints dims = Join(DimsOf(dot.outputs[0]), Ints{terms});
  // Each operand as an array of `dims`, in which its own free axes begin at `first_free`.
  int64_t first_free = std::ssize(attrs.lhs_batch);
  const auto spread = [&](VarId var, const Ints& batch, const Ints& contracting) {
    const Ints own = DimsOf(var);
    const Ints free = OtherAxes(std::ssize(own), Join(batch, contracting));
    const Ints dense = DenseStrides(Join(Pick(own, Join(batch, free)), Ints{terms}));
    const Ints axes =
        Join(Range(std::ssize(batch)), Range(first_free, first_free + std::ssize(free)),
             Ints{std::ssize(dims) - 1});
    first_free += std::ssize(free);
    Ints strides(dims.size(), 0);
    for (size_t i = 0; i < axes.size(); ++i) strides[axes[i]] = dense[i];
    const Nodes x = Transposed(var, Join(batch, free, contracting));
    return Pick(x, OffsetsOf(dims, strides));
  };
  const Nodes left = spread(dot.inputs[0], attrs.lhs_batch, attrs.lhs_contracting);
  const Nodes right = spread(dot.inputs[1], attrs.rhs_batch, attrs.rhs_contracting);
  const int64_t axis = packer_.BestAxis(dims, {&left, &right}, true);
  const Nodes products = packer_.Map({OpCode::kMul, dtype}, dims, {&left, &right}, axis);
  return Fold({OpCode::kAdd, dtype, true}, products, dims, axis);
}

Nodes Evaluator::FirstLargest(const Equation& argmax) {
  using enum OpCode;
  const auto& [axis, index_type] = argmax.As<ArgReduceAttrs>();
  const Ints dims = DimsOf(argmax.inputs[0]);
  const DType dtype = txpr_.DtypeOf(argmax.inputs[0]);
  const Nodes x = Transposed(argmax.inputs[0], AxesLast(std::ssize(dims), {axis}));
  Nodes positions;
  for (auto row = x.begin(); row != x.end(); row += dims[axis]) {
    std::vector<std::pair<Node, Node>> rivals;  // Values and positions.
    const bool negatives_lose =
        std::any_of(row, row + dims[axis], [&](Node node) { return graph_.IsNeverNegative(node); });
    for (int64_t i = 0; i < dims[axis]; ++i) {
      if (negatives_lose && graph_.IsConstant(row[i]) && graph_.ValueOf(row[i]).AsDouble() < 0)
        continue;
      rivals.emplace_back(row[i], graph_.Constant(i, index_type));
    }
    for (size_t step = 1; step < rivals.size(); step *= 2) {
      for (size_t i = 0; i + step < rivals.size(); i += 2 * step) {
        const auto [a, b] = std::pair(rivals[i], rivals[i + step]);
        const Node stays = graph_.Apply(kOr, DType::kBool,
                                        {graph_.Apply(kGe, DType::kBool, {a.first, b.first}),
                                         graph_.Apply(kNe, DType::kBool, {a.first, a.first})});
        rivals[i] = {graph_.Apply(kSelect, dtype, {stays, a.first, b.first}),
                     graph_.Apply(kSelect, index_type, {stays, a.second, b.second})};
      }
    }
    positions.push_back(rivals[0].second);
  }
  return positions;
}

Nodes Evaluator::Accumulated(const Equation& cumulative) {
  const auto& [combiner, axis, reverse] = cumulative.As<CumulativeAttrs>();
  const Ints dims = DimsOf(cumulative.inputs[0]);
  const Ints strides = DenseStrides(dims), slice = Replaced(dims, axis, 1);
  const Operation operation = {OpOf(combiner), txpr_.DtypeOf(cumulative.inputs[0])};
  Nodes x = Of(cumulative.inputs[0]);
  Nodes total;
  for (int64_t i = 0; i < dims[axis]; ++i) {
    const int64_t position = reverse ? dims[axis] - 1 - i : i;
    const Ints offsets = OffsetsOf(slice, strides, position * strides[axis]);
    const Nodes next = Pick(x, offsets);
    total = i == 0 ? next : packer_.Map(operation, slice, {&total, &next});
    for (size_t j = 0; j < offsets.size(); ++j) x[offsets[j]] = total[j];
  }
  return x;
}

}  // namespace tenzr::backend::cpu
