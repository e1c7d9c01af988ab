// SPDX-License-Identifier: Apache-2.0
// Folds the constant scales and offsets that follow a layer into its weights and one bias.
//
// Each array along the way is tracked as layer(x, weights) + bias. Adding a constant for each
// feature changes the bias, and multiplying by one changes both. Every step writes the whole form
// again, and dead-code removal keeps only the last.

#include <unordered_map>

#include "common/lists.h"
#include "common/precision.h"
#include "passes/constants.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "txpr/uses.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

class ScaleFolding {
 public:
  explicit ScaleFolding(const Txpr& txpr)
      : txpr_(txpr), uses_(txpr), is_constant_(ConstantVariables(txpr)) {}

  Txpr Run() {
    auto original = txpr_.Equations().begin();
    return Rewriter::Run(txpr_, nullptr, [&](Rewriter& rewriter, const Equation& equation) {
      const OpCode op = equation.op;
      const Equation& given = *original++;
      if (op == kConvolution || op == kDotGeneral) NoteLayer(equation, given);
      const bool is_affine = op == kAdd || op == kSub || op == kMul || op == kDiv;
      return is_affine ? Folded(rewriter, equation, given) : std::nullopt;
    });
  }

 private:
  // The variables are those of the new program.
  struct Layer {
    Equation equation;
    int64_t result_axis, weights_axis;  // Of the features.
    std::optional<VarId> bias;
  };

  // Scaling narrow weights would write them out wide.
  bool AreWeights(VarId var) const {
    const Equation* definition = uses_.DefinitionOf(var);
    if (!is_constant_[var] || !IsFloating(txpr_.DtypeOf(var)) || IsHalf(txpr_.DtypeOf(var)))
      return false;
    return definition->op == kConstant ||
           ((definition->op == kTranspose || definition->op == kReshape) &&
            AreWeights(definition->inputs[0]));
  }

  void NoteLayer(const Equation& equation, const Equation& given) {
    if (!AreWeights(given.inputs[1])) return;
    const VarId result = given.outputs[0];
    if (equation.op == kConvolution) {
      const auto& attrs = equation.As<ConvolutionAttrs>();
      layers_[result] = {equation, attrs.out_layout[1], attrs.rhs_layout[0]};
      return;
    }
    const auto& attrs = equation.As<DotAttrs>();
    const Ints free = OtherAxes(txpr_.ShapeOf(given.inputs[1]).Rank(),
                                Join<int64_t>(attrs.rhs_batch, attrs.rhs_contracting));
    if (!free.empty()) layers_[result] = {equation, txpr_.ShapeOf(result).Rank() - 1, free.back()};
  }

  // The operand as a vector, if it is a broadcast that varies along this axis at most.
  static std::optional<VarId> ByFeature(Rewriter& rewriter, VarId var, int64_t axis) {
    const Equation* broadcast = rewriter.DefinitionOf(var);
    if (broadcast == nullptr || broadcast->op != kBroadcast) return std::nullopt;
    const VarId source = broadcast->inputs[0];
    const auto [shape, axes] = broadcast->As<BroadcastAttrs>();
    Builder& b = rewriter.builder();
    const Shape from = b.TypeOf(source).shape;
    for (int64_t i = 0; i < from.Rank(); ++i) {
      if (from.Dim(i) != 1 && axes[i] != axis) return std::nullopt;
    }
    return b.Broadcast(b.Reshape(source, {from.NumElements()}), {shape.Dim(axis)}, {0});
  }

  std::optional<VarIds> Folded(Rewriter& rewriter, const Equation& equation,
                               const Equation& given) {
    const OpCode op = equation.op;
    const int side = (op == kAdd || op == kMul) && layers_.contains(given.inputs[1]) ? 1 : 0;
    const auto found = layers_.find(given.inputs[side]);
    if (found == layers_.end() || uses_.CountOf(given.inputs[side]) > 1 ||
        !is_constant_[given.inputs[1 - side]]) {
      return std::nullopt;
    }
    Layer layer = found->second;
    const std::optional<VarId> vector =
        ByFeature(rewriter, equation.inputs[1 - side], layer.result_axis);
    if (!vector) return std::nullopt;
    Builder& b = rewriter.builder();
    const auto like = [&](VarId features, VarId array, int64_t axis) {
      return b.Broadcast(features, b.TypeOf(array).shape, {axis});
    };
    VarIds& inputs = layer.equation.inputs;
    if (op == kMul || op == kDiv) {
      inputs[1] = b.Op(op, {inputs[1], like(*vector, inputs[1], layer.weights_axis)});
      if (layer.bias) layer.bias = b.Op(op, {*layer.bias, *vector});
    } else {
      layer.bias = b.Op(op, {layer.bias ? *layer.bias : b.FullLike(*vector, 0), *vector});
    }
    VarId result = b.Op(layer.equation.op, inputs, layer.equation.attributes);
    if (layer.bias) result = b.Op(kAdd, {result, like(*layer.bias, result, layer.result_axis)});
    layers_[given.outputs[0]] = std::move(layer);
    return VarIds{result};
  }

  const Txpr& txpr_;
  Uses uses_;
  std::vector<bool> is_constant_;
  std::unordered_map<VarId, Layer> layers_;  // By variable of the given program.
};

}  // namespace

Txpr FoldScales(const Txpr& txpr) {
  if (!HasOp(txpr, kConvolution) && !HasOp(txpr, kDotGeneral)) return txpr;
  return EliminateDeadCode(ScaleFolding(txpr).Run());
}

}  // namespace tenzr::passes
