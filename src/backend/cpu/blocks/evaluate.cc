// SPDX-License-Identifier: Apache-2.0
// The evaluator's walk over the equations, and the primitives that move elements.

#include "backend/cpu/blocks/evaluator.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "txpr/expansion.h"
#include "txpr/expansions/expansions.h"

namespace tenzr::backend::cpu {

using enum OpCode;

Ints OffsetsOf(const Ints& dims, const Ints& strides, int64_t start) {
  Ints offsets = {start};
  offsets.reserve(Product(dims));
  for (size_t axis = dims.size(); axis-- > 0;) {
    const size_t inner = offsets.size();
    for (int64_t i = 1; i < dims[axis]; ++i) {
      for (size_t j = 0; j < inner; ++j) offsets.push_back(offsets[j] + i * strides[axis]);
    }
  }
  return offsets;
}

Evaluator::Evaluator(const Txpr& txpr, const Shared& shared)
    : txpr_(txpr),
      shared_(shared),
      graph_(shared.graph),
      packer_(shared.packer),
      values_(txpr.Variables().size()),
      buffers_(values_.size(), kNone) {}

std::optional<std::vector<Nodes>> Evaluator::Run(std::vector<Nodes> inputs) && {
  for (int32_t i = 0; i < std::ssize(inputs); ++i) {
    values_[txpr_.InBinders()[i]] = std::move(inputs[i]);
    buffers_[txpr_.InBinders()[i]] = i;
  }
  const ScopePath outer = graph_.scope();
  for (const Equation& equation : txpr_.Equations()) {
    if (shared_.options.target.is_source) graph_.set_scope(outer.Then(equation.scope));
    if (equation.op == kWhile || HasTrait(equation.op, kFactorization)) {
      auto results = equation.op == kWhile ? RunLoop(equation) : RunFactorization(equation);
      if (!results) return std::nullopt;
      for (size_t i = 0; i < results->size(); ++i) {
        values_[equation.outputs[i]] = std::move((*results)[i]);
      }
    } else {
      values_[equation.outputs[0]] = Compute(equation);
    }
    if (graph_.size() > shared_.max_nodes) return std::nullopt;
  }
  graph_.set_scope(outer);
  std::vector<Nodes> results;
  for (const VarId var : txpr_.OutBinders()) results.push_back(Of(var));
  return results;
}

Nodes Evaluator::Loaded(VarId input, const Ints& offsets) {
  const DType dtype = txpr_.DtypeOf(input);
  Nodes loads;
  for (const int64_t offset : offsets) {
    loads.push_back(
        graph_.Intern({.kind = Instruction::kLoad,
                       .dtype = dtype,
                       .buffer = buffers_[input],
                       .value = shared_.layouts[buffers_[input]].OffsetOf(offset) * SizeOf(dtype),
                       .stride = SizeOf(dtype)}));
  }
  return loads;
}

const Nodes& Evaluator::Of(VarId var) {
  if (values_[var].empty()) values_[var] = Loaded(var, Range(Product(DimsOf(var))));
  return values_[var];
}

Nodes Evaluator::View(VarId var, const Ints& dims, const Ints& strides, int64_t start) {
  const Ints offsets = OffsetsOf(dims, strides, start);
  // An input may be large if only slices of it are taken.
  return values_[var].empty() ? Loaded(var, offsets) : Pick(values_[var], offsets);
}

Nodes Evaluator::Transposed(VarId var, const Ints& permutation) {
  const Ints dims = DimsOf(var);
  return View(var, Pick(dims, permutation), Pick(DenseStrides(dims), permutation));
}

std::optional<std::vector<Nodes>> Evaluator::RunLoop(const Equation& loop) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  std::vector<Nodes> operands;
  for (const VarId var : loop.inputs) operands.push_back(Of(var));
  while (true) {
    const auto test = Evaluator(*loop.programs[0], shared_).Run(operands);
    if (!test || !graph_.IsConstant((*test)[0][0])) return std::nullopt;
    if (graph_[(*test)[0][0]].value == 0) return Part(operands, num_captured);
    auto state = Evaluator(*loop.programs[1], shared_).Run(operands);
    if (!state) return std::nullopt;
    std::ranges::move(*state, operands.begin() + static_cast<ptrdiff_t>(num_captured));
  }
}

std::optional<std::vector<Nodes>> Evaluator::RunFactorization(const Equation& equation) {
  namespace expand = expansions;
  Types types;
  std::vector<Nodes> operands;
  for (const VarId var : equation.inputs) {
    types.push_back({DimsOf(var), txpr_.DtypeOf(var)});
    operands.push_back(Of(var));
  }
  const Txpr loops = Expanded(
      shared_.options.FactorizesInDouble() ? expand::FactorizationInDouble : expand::Factorization,
      equation, types);
  // Each step reads a row and a column of its matrix, so vectors along a short side would mostly be
  // shuffled. They still suit a batch, and right-hand sides.
  const bool takes_any_axis =
      equation.op == kTriangularSolve || types[0].shape.Dim(-1) > cost::kMaxScalarSide;
  Packer across_batch = packer_.AlongFirstAxis();
  const Shared shared = {
      graph_, takes_any_axis ? packer_ : across_batch, shared_.options, {}, shared_.max_nodes};
  return Evaluator(loops, shared).Run(std::move(operands));
}

Nodes Evaluator::Compute(const Equation& equation) {
  const OpCode op = equation.op;
  const DType dtype = txpr_.DtypeOf(equation.outputs[0]);
  const Ints dims = DimsOf(equation.outputs[0]);
  if (IsElementwise(op) || op == kBitcastConvert) {
    Packer::Operands operands;
    for (const VarId var : equation.inputs) operands.push_back(&Of(var));
    if (op != kMulAdd && (op != kFma || shared_.options.math != Math::kFast))
      return packer_.Map({op, dtype}, dims, operands);
    // Apart, each step may vanish. FuseSums joins what is left.
    const int64_t axis = packer_.BestAxis(dims, operands);
    const Nodes products = packer_.Map({kMul, dtype}, dims, Part(operands, 0, 2), axis);
    return packer_.Map({kAdd, dtype, true}, dims, {&products, operands[2]}, axis);
  }
  if (HasTrait(op, kRearranging)) return Rearranged(equation);
  Nodes elements;
  // clang-format off
  switch (op) {
    case kConstant:
      for (const int64_t i : Range(Product(dims))) {
        const std::byte* data = equation.As<ConstantAttrs>().value.data();
        elements.push_back(graph_.Constant(dtype, data + i * SizeOf(dtype)));
      }
      return elements;
    case kIota: {
      const int64_t axis = equation.As<IotaAttrs>().axis;
      for (const int64_t i : Range(dims[axis])) elements.push_back(graph_.Constant(i, dtype));
      return Pick(elements, OffsetsOf(dims, Replaced(Ints(dims.size(), 0), axis, 1)));
    }
    case kPad: return Padded(equation);
    case kConcatenate: return Concatenated(equation);
    case kReduce: return Reduced(equation);
    case kDotGeneral: return Multiplied(equation);
    case kArgMax: return FirstLargest(equation);
    case kCumulative: return Accumulated(equation);
    default: return Indexed(equation);
  }
  // clang-format on
}

Nodes Evaluator::Rearranged(const Equation& equation) {
  const VarId x = equation.inputs[0];
  if (equation.op == kReshape) return Of(x);
  if (equation.op == kTranspose) return Transposed(x, equation.As<TransposeAttrs>().permutation);
  const Ints from = DimsOf(x), to = DimsOf(equation.outputs[0]);
  Ints strides = DenseStrides(from);
  int64_t start = 0;
  if (equation.op == kBroadcast) {
    Ints spread(to.size(), 0);
    for (size_t i = 0; i < from.size(); ++i) {
      if (from[i] > 1) spread[equation.As<BroadcastAttrs>().axes[i]] = strides[i];
    }
    strides = spread;
  } else if (equation.op == kReverse) {
    for (const int64_t axis : equation.As<ReverseAttrs>().axes) {
      start += (from[axis] - 1) * strides[axis];
      strides[axis] *= -1;
    }
  } else {
    const auto& slice = equation.As<SliceAttrs>();
    for (size_t i = 0; i < from.size(); ++i) {
      start += slice.starts[i] * strides[i];
      strides[i] *= to[i] > 1 ? slice.strides[i] : 0;
    }
  }
  return View(x, to, strides, start);
}

Nodes Evaluator::Padded(const Equation& pad) {
  const auto& [low, high, interior] = pad.As<PadAttrs>();
  const Ints from = DimsOf(pad.inputs[0]), to = DimsOf(pad.outputs[0]);
  const Ints from_strides = DenseStrides(from), to_strides = DenseStrides(to);
  Nodes padded(Product(to), Of(pad.inputs[1])[0]);
  const Nodes& x = Of(pad.inputs[0]);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    int64_t offset = 0;
    bool is_kept = true;
    for (size_t axis = 0; is_kept && axis < from.size(); ++axis) {
      const int64_t along = i / from_strides[axis] % from[axis];
      const int64_t position = low[axis] + (along > 0 ? along * (interior[axis] + 1) : 0);
      is_kept = position >= 0 && position < to[axis];
      offset += is_kept ? position * to_strides[axis] : 0;
    }
    if (is_kept) padded[offset] = x[i];
  }
  return padded;
}

Nodes Evaluator::Concatenated(const Equation& concatenate) {
  const int64_t axis = concatenate.As<ConcatenateAttrs>().axis;
  const int64_t rounds = Product(Part(DimsOf(concatenate.outputs[0]), 0, axis));
  Nodes joined;
  for (int64_t round = 0; round < rounds; ++round) {
    for (const VarId var : concatenate.inputs) {
      const Nodes& part = Of(var);
      const int64_t length = std::ssize(part) / rounds;
      joined.insert(joined.end(), part.begin() + round * length,
                    part.begin() + (round + 1) * length);
    }
  }
  return joined;
}

}  // namespace tenzr::backend::cpu
