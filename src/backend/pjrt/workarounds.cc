// SPDX-License-Identifier: Apache-2.0
// Rewrites that keep a program clear of faults in the plugins.

#include "backend/pjrt/workarounds.h"

#include <cmath>
#include <numeric>

#include "txpr/expansion.h"

namespace tenzr::backend::pjrt {
namespace {

constexpr int64_t kMaxLiteralBytes = 1024;

bool NeedsBarrier(const Tensor& value) {
  if (value.size() != 1) return value.size() > 1;
  return std::isnan(Scalar::Load(value.type.dtype, value.data()).AsDouble());
}

// `hoisted` is null in a sub-program, whose inputs are fixed.
Txpr Shield(const Txpr& txpr, std::vector<Tensor>* hoisted) {
  Txpr out;
  for (const ArrayType& type : txpr.Variables()) out.AddVar(type);
  for (const VarId var : txpr.InBinders()) out.MarkInput(var);
  for (Equation equation : txpr.Equations()) {
    out.set_scope(equation.scope);
    const Tensor* value =
        equation.op == OpCode::kConstant ? &equation.As<ConstantAttrs>().value : nullptr;
    if (value != nullptr && hoisted != nullptr && value->type.NumBytes() > kMaxLiteralBytes) {
      out.MarkInput(equation.outputs[0]);
      hoisted->push_back(*value);
    } else if (value != nullptr && NeedsBarrier(*value)) {
      out.AppendInstruction(OpCode::kBarrier, out.Append(equation, {}), equation.outputs[0]);
    } else {
      if (equation.op == OpCode::kWhile || equation.op == OpCode::kCase) {
        for (Program& program : equation.programs) program = Shield(*program, nullptr);
      }
      out.AppendMultiOutInstruction(equation.op, equation.inputs, equation.outputs,
                                    equation.attributes, equation.programs);
    }
  }
  for (const VarId var : txpr.OutBinders()) out.MarkOutput(var);
  return out;
}

// For each variable, how many equations read its elements, under whatever shape.
std::vector<int> CountReaders(const Txpr& txpr) {
  VarIds source(txpr.Variables().size());
  std::iota(source.begin(), source.end(), 0);
  std::vector<int> readers(source.size());
  for (const Equation& equation : txpr.Equations()) {
    const bool may_alias = equation.op == OpCode::kReshape || equation.op == OpCode::kTranspose ||
                           equation.op == OpCode::kBitcastConvert ||
                           equation.op == OpCode::kBroadcast || equation.op == OpCode::kSlice;
    if (may_alias &&
        txpr.TypeOf(equation.inputs[0]).NumBytes() == txpr.TypeOf(equation.outputs[0]).NumBytes()) {
      source[equation.outputs[0]] = source[equation.inputs[0]];
    } else {
      for (const VarId var : equation.inputs) ++readers[source[var]];
    }
  }
  for (VarId& var : source) var = readers[var];
  return source;
}

}  // namespace

Txpr SeparateUpdates(const Txpr& txpr, bool& has_separated) {
  const std::vector<int> readers = CountReaders(txpr);
  auto original = txpr.Equations().begin();
  const auto rule = [&](passes::Rewriter& rewriter,
                        const Equation& equation) -> std::optional<VarIds> {
    const VarIds& inputs = (original++)->inputs;
    if (equation.op != OpCode::kDynamicUpdateSlice || readers[inputs[0]] < 2) return std::nullopt;
    has_separated = true;
    VarIds separated = equation.inputs;
    separated[1] = rewriter.builder().Op(OpCode::kBarrier, {separated[1]});
    return rewriter.out().Append(equation, separated);
  };
  const auto inner = [&](const Txpr& sub) { return SeparateUpdates(sub, has_separated); };
  return passes::Rewriter::Run(txpr, inner, rule);
}

bool PluginReduces(Combiner combiner, DType dtype) {
  if (IsComplex(dtype)) return combiner == Combiner::kAdd;
  return IsInteger(dtype) || (IsFloating(dtype) && combiner <= Combiner::kMul);
}

Expansion* NeededByCudnn(const passes::Site& site) {
  if (site.equation.op != OpCode::kConvolution) return nullptr;
  const auto& attrs = site.equation.As<ConvolutionAttrs>();
  const DType dtype = site.results()[0].dtype;
  const bool is_grouped = attrs.feature_groups > 1 || attrs.batch_groups > 1;
  const bool convolves =
      IsInexact(dtype) && !(is_grouped && detail::RealOf(dtype) == DType::kFloat64);
  return convolves ? nullptr : ExpansionFor(site.equation, site.operands());
}

Txpr ShieldConstants(const Txpr& txpr, std::vector<Tensor>& hoisted) {
  return Shield(txpr, &hoisted);
}

}  // namespace tenzr::backend::pjrt
