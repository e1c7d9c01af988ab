// SPDX-License-Identifier: Apache-2.0
// Inlines calls, and expands the primitives that only transformations need.

#include "common/format.h"
#include "common/lists.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/cannot_run.h"

namespace tenzr::passes {
namespace {

// The while loop's operands are the captured values, the arrays to slice, a counter, the carry and
// the stacks being filled.
class ScanExpansion {
 public:
  ScanExpansion(Txpr& out, const Equation& scan)
      : attrs_(scan.As<ScanAttrs>()),
        step_(*scan.programs[0]),
        counter_{{}, attrs_.length <= INT32_MAX ? DType::kInt32 : DType::kInt64},
        counter_at_(scan.inputs.size() - attrs_.num_carry) {
    Builder b(out);
    const size_t first_sliced = attrs_.num_captured + attrs_.num_carry;
    operands_ =
        Join(Part(scan.inputs, 0, attrs_.num_captured), Part(scan.inputs, first_sliced),
             VarIds{b.Full(counter_, 0)}, Part(scan.inputs, attrs_.num_captured, first_sliced));
    for (const ArrayType& y : Part(step_.OutputTypes(), attrs_.num_carry)) {
      operands_.push_back(b.Full({Inserted(y.shape.Dims(), 0, attrs_.length), y.dtype}, 0));
    }
    types_ = out.TypesOf(operands_);
  }

  VarIds Emit(Txpr& out) const {
    if (attrs_.length == 0) return Part(operands_, counter_at_ + 1);
    const WhileAttrs attrs{static_cast<int64_t>(counter_at_)};
    return Part(out.Append({OpCode::kWhile, attrs, {Test(), Body()}}, operands_), 1);
  }

 private:
  Txpr WithInputs() const {
    Txpr txpr;
    for (const ArrayType& type : types_) txpr.AddInput(type);
    return txpr;
  }

  Txpr Test() const {
    Txpr test = WithInputs();
    Builder b(test);
    const VarId counter = test.InBinders()[counter_at_];
    test.MarkOutput(b.Op(OpCode::kLt, {counter, b.Full(counter_, attrs_.length)}));
    return test;
  }

  Txpr Body() const {
    Txpr body = WithInputs();
    Builder b(body);
    const VarIds in = body.InBinders();
    const VarId counter = in[counter_at_];
    const VarId zero = b.Full(counter_, 0);
    const VarId row = attrs_.reverse
                          ? b.Op(OpCode::kSub, {b.Full(counter_, attrs_.length - 1), counter})
                          : counter;
    const auto starts = [&](const Ints& row_dims) {
      return Join(VarIds{row}, VarIds(row_dims.size(), zero));
    };
    const size_t first_stack = counter_at_ + 1 + attrs_.num_carry;
    VarIds arguments =
        Join(Part(in, 0, attrs_.num_captured), Part(in, counter_at_ + 1, first_stack));
    for (const VarId xs : Part(in, attrs_.num_captured, counter_at_)) {
      const Ints dims = Part(body.ShapeOf(xs).Dims(), 1);
      const VarId slice = b.Op(OpCode::kDynamicSlice, Join(VarIds{xs}, starts(dims)),
                               DynamicSliceAttrs{Inserted(dims, 0, 1)});
      arguments.push_back(b.Reshape(slice, dims));
    }
    VarIds results = b.Inline(step_, arguments);
    for (size_t i = attrs_.num_carry; i < results.size(); ++i) {
      const Ints dims = body.ShapeOf(results[i]).Dims();
      const VarIds operands = {in[counter_at_ + 1 + i],
                               b.Reshape(results[i], Inserted(dims, 0, 1))};
      results[i] = b.Op(OpCode::kDynamicUpdateSlice, Join(operands, starts(dims)));
    }
    body.MarkOutput(b.Op(OpCode::kAdd, {counter, b.Full(counter_, 1)}));
    for (const VarId result : results) body.MarkOutput(result);
    return body;
  }

  const ScanAttrs& attrs_;
  const Txpr& step_;
  ArrayType counter_;
  size_t counter_at_;
  VarIds operands_;
  Types types_;
};

std::optional<VarIds> ExpandEquation(Rewriter& rewriter, const Equation& equation) {
  switch (equation.op) {
    case OpCode::kStopGradient:
      return equation.inputs;
    case OpCode::kCall:
    case OpCode::kCustomDerivative:
      return rewriter.builder().Inline(*equation.programs[0], equation.inputs);
    case OpCode::kCheckpoint: {
      // Without the barrier, the recomputation would be merged with the forward pass.
      const VarIds inputs = equation.As<CheckpointAttrs>().recomputes
                                ? rewriter.out().Append({OpCode::kBarrier}, equation.inputs)
                                : equation.inputs;
      return rewriter.builder().Inline(*equation.programs[0], inputs);
    }
    case OpCode::kScan:
      return ScanExpansion(rewriter.out(), equation).Emit(rewriter.out());
    case OpCode::kBatchTest:
      return VarIds{equation.inputs[0], rewriter.builder().FullLike(equation.inputs[0], true)};
    case OpCode::kCustomLinear:
      return rewriter.builder().Inline(*ForwardOf(equation), equation.inputs);
    case OpCode::kCaptured:
      FailToRun(equation);
    default:
      return std::nullopt;
  }
}

bool DecidesDerivative(const Equation& equation) {
  return equation.op == OpCode::kStopGradient ||
         (equation.op == OpCode::kCustomDerivative &&
          !equation.As<CustomDerivativeAttrs>().is_shortcut);
}

bool LosesDerivative(const Equation& equation) {
  if (equation.op == OpCode::kUserOp) return equation.As<UserOpAttrs>().def->HasDerivativeRule();
  return equation.op == OpCode::kMap || HasTrait(equation.op, kDecomposition);
}

VarIds AsLabelledCall(Txpr& out, const Equation& equation) {
  Txpr alone;
  for (const ArrayType& type : out.TypesOf(equation.inputs)) alone.AddInput(type);
  for (const VarId var : alone.Append(equation, alone.InBinders())) alone.MarkOutput(var);
  return out.Append(
      {OpCode::kCustomDerivative, CustomDerivativeAttrs{LabelOf(equation)}, {std::move(alone)}},
      equation.inputs);
}

Txpr Expanded(const Txpr& txpr, bool is_for_export) {
  return Rewriter::Run(txpr, nullptr, [&](Rewriter& rewriter, Equation equation) {
    if (HasTrait(equation.op, kOpaque)) return std::optional<VarIds>();
    if (is_for_export && LosesDerivative(equation))
      return std::optional(AsLabelledCall(rewriter.out(), equation));
    const bool is_kept = is_for_export && DecidesDerivative(equation);
    // The transpose of a custom_linear is dropped, and may hold what cannot be run.
    const size_t first = equation.op == OpCode::kCustomLinear ? 1 : 0;
    for (size_t i = first; i < equation.programs.size(); ++i)
      equation.programs[i] = Expanded(*equation.programs[i], is_for_export && !is_kept);
    const std::optional<VarIds> results =
        is_kept ? std::nullopt : ExpandEquation(rewriter, equation);
    return results || equation.programs.empty() ? results
                                                : rewriter.out().Append(equation, equation.inputs);
  });
}

}  // namespace

std::string LabelOf(const Primitive& primitive) {
  const std::string name(NameOf(primitive));
  return HasTrait(primitive.op, kDecomposition)
             ? Format("{}[{}]", name, primitive.attributes.ToString())
             : name;
}

Txpr Expand(const Txpr& txpr) { return Expanded(txpr, false); }

Txpr ExpandForExport(const Txpr& txpr) { return Expanded(txpr, true); }

}  // namespace tenzr::passes
