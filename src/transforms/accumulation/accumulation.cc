// SPDX-License-Identifier: Apache-2.0
// Which programs have their Jacobian accumulated, and its blocks from the sweeps.

#include "transforms/accumulation/accumulation.h"

#include "common/precision.h"
#include "ops/axes.h"
#include "passes/passes.h"
#include "tenzr/frontend/trace.h"
#include "transforms/accumulation/graph.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/partial.h"
#include "txpr/program.h"

namespace tenzr::accumulation {
namespace {

using enum OpCode;

// With less arithmetic there is nothing to gain. With more work than the second, the sweeps would
// be too long to compile, and loops over all the directions do better.
constexpr int64_t kMinOps = 24;
constexpr double kMaxWork = 4e5;
constexpr int64_t kMaxEntries = 1 << 16;
// Code on small arrays has vectors of its own, which it gives up only for a large saving.
constexpr int64_t kMaxSmallElements = 16, kMaxElementsOnArrays = 20'000;
constexpr double kMaxShareForArrays = 0.3;

enum class Style { kScalars, kSmallArrays, kOther };

Style StyleOf(const Txpr& program) {
  int64_t on_scalars = 0, on_arrays = 0, largest = 0;
  for (const Equation& equation : program.Equations()) {
    if (HasEffects(equation) || (!equation.programs.empty() && equation.op != kCustomDerivative))
      return Style::kOther;
    if (equation.op == kConstant || equation.op == kConcatenate || equation.outputs.empty())
      continue;
    const Shape& shape = program.ShapeOf(equation.outputs[0]);
    if (shape.Rank() == 0 && IsElementwise(equation.op)) ++on_scalars;
    if (shape.NumElements() > 1) on_arrays += shape.NumElements();
    largest = std::max(largest, shape.NumElements());
  }
  if (on_scalars >= std::max(kMinOps, on_arrays)) return Style::kScalars;
  const bool is_small = std::ssize(program.Equations()) >= kMinOps &&
                        largest <= kMaxSmallElements && on_arrays <= kMaxElementsOnArrays;
  return is_small ? Style::kSmallArrays : Style::kOther;
}

// Templated code multiplies by the zeros of its matrices. By variable, whether it is such a
// product, or a sum of them. Those have no slope, though their values may be -0 or NaN.
Mask ZerosOf(const Txpr& program) {
  Mask is_zero(program.Variables().size());
  for (const Equation& equation : program.Equations()) {
    const OpCode op = equation.op;
    if (op == kConstant) {
      const detail::Tensor& value = equation.As<ConstantAttrs>().value;
      is_zero[equation.outputs[0]] =
          value.size() == 1 && Scalar::Load(value.type.dtype, value.data()).AsComplex() == 0.0;
    } else if (op == kAdd || op == kSub || op == kMul || op == kNeg || op == kBroadcast) {
      const bool a = is_zero[equation.inputs[0]], b = is_zero[equation.inputs.back()];
      is_zero[equation.outputs[0]] = op == kMul ? a || b : a && b;
    }
  }
  return is_zero;
}

// With its constants known, so that the slopes that are constants show.
Arrays BindWithConstants(const Txpr& program, const Arrays& operands) {
  Arrays values(program.Variables().size());
  for (size_t i = 0; i < operands.size(); ++i) values[program.InBinders()[i]] = operands[i];
  const auto read = [&](const VarIds& vars) {
    return Pick(values, Ints(vars.begin(), vars.end()));
  };
  const Mask is_zero = ZerosOf(program);
  for (const Equation& equation : program.Equations()) {
    const Scope scope(equation.scope);
    Arrays inputs = read(equation.inputs);
    if (equation.op == kMul && is_zero[equation.outputs[0]]) {
      for (Array& input : inputs) input = plax::StopGradient(input);
    }
    const Arrays results =
        equation.op == kConstant ? Arrays{ConstantValue(equation)} : Bind(equation, inputs);
    for (size_t i = 0; i < results.size(); ++i) values[equation.outputs[i]] = results[i];
  }
  return read(program.OutBinders());
}

// Where each array's elements begin among those of all, then the total.
Ints StartsOf(const Types& types) {
  Ints starts = {0};
  for (const ArrayType& type : types) starts.push_back(starts.back() + type.shape.NumElements());
  return starts;
}

// A matrix for each pair of the graph's outputs and inputs, which lie in arrays of these types.
std::vector<Arrays> Matrices(const Graph& graph, Terms& terms, const Types& outputs,
                             const Types& inputs) {
  const Ints rows = StartsOf(outputs), columns = StartsOf(inputs);
  std::vector<Arrays> sweeps;
  for (int64_t first = 0; first < columns.back(); first += kDirections)
    sweeps.push_back(Sweep(graph, terms, first, std::min(first + kDirections, columns.back())));
  std::vector<Arrays> matrices(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; j < inputs.size(); ++j) {
      Arrays parts;
      for (int64_t row = rows[i]; row < rows[i + 1]; ++row) {
        for (int64_t at = columns[j]; at < columns[j + 1]; at += parts.back().shape().Dim(0)) {
          const int64_t first = at / kDirections * kDirections;
          parts.push_back(SliceAlong(sweeps[at / kDirections][row], 0, at - first,
                                     std::min(columns[j + 1] - first, kDirections)));
        }
      }
      matrices[i].push_back(plax::Reshape(plax::Concatenate(parts, 0),
                                          {rows[i + 1] - rows[i], columns[j + 1] - columns[j]}));
    }
  }
  return matrices;
}

}  // namespace

std::optional<std::pair<Arrays, Arrays>> Jacobian(const Txpr& program, const Arrays& operands,
                                                  size_t num_variables, bool asks_forward) {
  const auto [fixed, variables] = Chop(operands, operands.size() - num_variables);
  const Types in = TypesOf(variables), out = program.OutputTypes();
  const DType dtype = in[0].dtype;
  const Style style = StyleOf(program);
  const auto fits = [&](const ArrayType& type) {
    return type.dtype == dtype && type.shape.NumElements() > 0;
  };
  if (!IsFloating(dtype) || IsHalf(dtype) || out.empty() ||
      !std::ranges::all_of(Join(in, out), fits) ||
      StartsOf(in).back() * StartsOf(out).back() > kMaxEntries || style == Style::kOther) {
    return std::nullopt;
  }
  const Txpr lean = passes::EliminateDeadCode(
      passes::EliminateCommonSubexpressions(passes::FoldConstants(program)));
  PartialTracer tracer(PartialTracer::Mode::kLinearize);
  const auto tangents = [&, &fixed = fixed, &variables = variables](const Arrays& seeds) {
    const auto f = [&](const Arrays& x) { return BindWithConstants(lean, Join(fixed, x)); };
    return Instantiated(RunJvp(f, variables, seeds).tangents, out);
  };
  Terms terms(dtype);
  std::optional<Graph> forward = GraphOf(tracer.FinishStaged(tracer.Run(tangents, in)), terms);
  if (!forward) return std::nullopt;
  Graph reverse = forward->Transposed();
  const double asked_work = WorkOfPlainSweeps(asks_forward ? *forward : reverse);
  const double forward_work = Eliminate(*forward, terms), reverse_work = Eliminate(reverse, terms);
  const double work = std::min(forward_work, reverse_work);
  if (work > kMaxWork || (style == Style::kSmallArrays && work > kMaxShareForArrays * asked_work))
    return std::nullopt;
  const bool is_forward = forward_work <= reverse_work;
  const std::vector<Arrays> matrices =
      is_forward ? Matrices(*forward, terms, out, in) : Matrices(reverse, terms, in, out);
  Arrays blocks;
  for (size_t i = 0; i < out.size(); ++i) {
    for (size_t j = 0; j < in.size(); ++j) {
      blocks.push_back(plax::Reshape(is_forward ? matrices[i][j] : Transpose(matrices[j][i]),
                                     Join(out[i].shape.Dims(), in[j].shape.Dims())));
    }
  }
  return std::pair{BindAll(program, operands), blocks};
}

}  // namespace tenzr::accumulation
