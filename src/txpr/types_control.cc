// SPDX-License-Identifier: Apache-2.0
// Type rules of control flow, calls and users' ops.

#include "tenzr/txpr/op_def.h"
#include "txpr/type_rules.h"

namespace tenzr::types {
namespace {

void ExpectPrefix(std::string_view what, int64_t count, size_t available) {
  if (count < 0 || count > available) Fail("{} is {}, of {} values", what, count, available);
}

}  // namespace

Types ResultsOfOnlyProgram(const Primitive& primitive, const Types& in) {
  ExpectPrograms(primitive, 1);
  Types out = primitive.programs[0]->OutputTypes();
  ExpectSignature("the sub-program", *primitive.programs[0], in, out);
  return out;
}

Types Subroutine(const Primitive& primitive, const Types& in) {
  const int64_t rows = primitive.As<SubroutineAttrs>().rows;
  if (rows == 0) return ResultsOfOnlyProgram(primitive, in);
  ExpectPrograms(primitive, 1);
  const auto give_all_rows = [&](ArrayType& type) {
    if (type.shape.Rank() > 0) type.shape = Replaced(type.shape.Dims(), 0, rows);
  };
  Types taken = primitive.programs[0]->InputTypes(), out = primitive.programs[0]->OutputTypes();
  for (size_t i = 0; i < std::min(in.size(), taken.size()); ++i) {
    if (in[i] != taken[i]) give_all_rows(taken[i]);
  }
  if (in != taken) Fail("the operands are not {} rows of the sub-program's inputs", rows);
  std::ranges::for_each(out, give_all_rows);
  return out;
}

Types Call(const Primitive& primitive, const Types& in) {
  primitive.As<CallAttrs>();
  return ResultsOfOnlyProgram(primitive, in);
}

Types While(const Primitive& primitive, const Types& in) {
  const int64_t num_captured = primitive.As<WhileAttrs>().num_captured;
  ExpectPrograms(primitive, 2);
  ExpectPrefix("num_captured", num_captured, in.size());
  Types state = Part(in, num_captured);
  ExpectSignature("the test", *primitive.programs[0], in, {{{}, DType::kBool}});
  ExpectSignature("the body", *primitive.programs[1], in, state);
  return state;
}

Types Case(const Primitive& primitive, const Types& in) {
  ExpectAtLeast(in, 1);
  if (in[0] != ArrayType{{}, DType::kInt32}) Fail("the index must be i32[]");
  if (primitive.programs.empty()) Fail("expected at least one branch");
  Types out = primitive.programs[0]->OutputTypes();
  for (const Program& branch : primitive.programs) {
    ExpectSignature("each branch", *branch, Part(in, 1), out);
  }
  return out;
}

Types Scan(const Primitive& primitive, const Types& in) {
  const auto& attrs = primitive.As<ScanAttrs>();
  ExpectPrograms(primitive, 1);
  ExpectPrefix("num_captured", attrs.num_captured, in.size());
  ExpectPrefix("num_carry", attrs.num_carry, in.size() - attrs.num_captured);
  if (attrs.length < 0) Fail("the length must not be negative, got {}", attrs.length);
  const size_t first_sliced = attrs.num_captured + attrs.num_carry;
  Types step_in = in;
  for (size_t i = first_sliced; i < in.size(); ++i) {
    if (in[i].shape.Rank() == 0 || in[i].shape.Dim(0) != attrs.length) {
      Fail("{} needs a first axis of length {}", in[i], attrs.length);
    }
    step_in[i].shape = Part(in[i].shape.Dims(), 1);
  }
  const Txpr& body = *primitive.programs[0];
  ExpectPrefix("num_carry", attrs.num_carry, body.OutBinders().size());
  Types out =
      Join(Part(in, attrs.num_captured, first_sliced), Part(body.OutputTypes(), attrs.num_carry));
  ExpectSignature("the body", body, step_in, out);
  for (size_t i = attrs.num_carry; i < out.size(); ++i) {
    out[i].shape = Inserted(out[i].shape.Dims(), 0, attrs.length);
  }
  return out;
}

Types Checkpoint(const Primitive& primitive, const Types& in) {
  primitive.As<CheckpointAttrs>();
  return ResultsOfOnlyProgram(primitive, in);
}

Types CustomDerivative(const Primitive& primitive, const Types& in) {
  const auto& attrs = primitive.As<CustomDerivativeAttrs>();
  ExpectPrefix("num_captured", attrs.num_captured, in.size());
  return ResultsOfOnlyProgram(primitive, in);
}

Types CustomLinear(const Primitive& primitive, const Types& in) {
  const int64_t count = primitive.As<CustomLinearAttrs>().num_residuals;
  if (primitive.programs.size() != 2) ExpectPrograms(primitive, 1);
  const Txpr& transposed = *primitive.programs[0];
  ExpectPrefix("num_residuals", count, std::min(in.size(), transposed.InBinders().size()));
  Types out = Part(transposed.InputTypes(), count);
  ExpectSignature("the backward rule", transposed, Join(Part(in, 0, count), out), Part(in, count));
  if (primitive.programs.size() == 2) ExpectSignature("the map", *primitive.programs[1], in, out);
  return out;
}

Types Barrier(const Primitive&, const Types& in) { return in; }

Types Uninitialized(const Primitive& primitive, const Types&) {
  return {primitive.As<IotaAttrs>().type};
}

Types BatchTest(const Primitive&, const Types& in) {
  if (in[0].shape.Rank() != 0) Fail("the operand must have rank 0");
  return {in[0], in[0]};
}

Types CheckRange(const Primitive& primitive, const Types& in) {
  primitive.As<RangeAttrs>();
  if (in[0].dtype != DType::kInt64) Fail("the ids must be int64");
  return {{in[0].shape, DType::kBool}};
}

Types DebugPrint(const Primitive& primitive, const Types& in) {
  ExpectCount("pieces of text", primitive.As<DebugPrintAttrs>().pieces.size(), in.size() + 1);
  return {};
}

Types Captured(const Primitive& primitive, const Types&) {
  return {primitive.As<CapturedAttrs>().type};
}

Types UserOp(const Primitive& primitive, const Types& in) {
  const OpDef* def = primitive.As<UserOpAttrs>().def.get();
  if (def == nullptr) Fail("there is no definition");
  if (def->category == OpCategory::kElementwise) {
    ExpectAtLeast(in, 1);
  } else if (def->category != OpCategory::kOther) {
    ExpectCount("operands", in.size(), def->category == OpCategory::kUnaryElementwise ? 1 : 2);
  }
  if (def->infer) return {def->infer(in)};
  if (def->category == OpCategory::kOther) Fail("the op needs an Infer or Category step");
  return Same(primitive, in);
}

}  // namespace tenzr::types
