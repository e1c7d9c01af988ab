// SPDX-License-Identifier: Apache-2.0
// The algebra of single elements.
//
// In strict mode every rule keeps every bit, but for the sign of a NaN, unless it notes an
// assumption. Negations move outwards, where a sum absorbs them, so that a b and (-a) b share their
// product.

#include "backend/cpu/blocks/graph.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/elementwise.h"

namespace tenzr::backend::cpu {

using enum OpCode;

Graph::Args SignReaders(OpCode op, DType dtype, Graph::Args args) {
  if (op == kDiv) return IsFloating(dtype) ? args.last(1) : Graph::Args();
  if (op == kAtan2) return args;
  return op == kRsqrt || op == kPow || op == kBitcastConvert || op == kDigamma ? args.first(1)
                                                                               : Graph::Args();
}

Node& Graph::SlotOf(const Instruction& instruction) {
  for (size_t i = HashOf(instruction);; ++i) {
    Node& slot = table_[i & (table_.size() - 1)];
    if (slot == kNone || code_[slot] == instruction) return slot;
  }
}

Node Graph::Intern(const Instruction& instruction) {
  if (2 * code_.size() > table_.size()) {
    table_.assign(4 * table_.size(), kNone);
    for (Node node = 0; node < size(); ++node) SlotOf(code_[node]) = node;
  }
  Node& slot = SlotOf(instruction);
  if (slot == kNone) {
    slot = static_cast<Node>(size());
    code_.emplace_back(instruction).scope = {static_cast<int32_t>(scopes_.size() - 1)};
  }
  return slot;
}

Node Graph::Constant(DType dtype, const std::byte* bits) {
  Instruction constant = {Instruction::kConstant, dtype};
  std::memcpy(&constant.value, bits, SizeOf(dtype));
  return Intern(constant);
}

Node Graph::Constant(Scalar value, DType dtype) {
  return Constant(dtype, value.ToTensor(dtype).data());
}

Scalar Graph::ValueOf(Node constant) const {
  return Scalar::Load(code_[constant].dtype, &code_[constant].value);
}

Node Graph::LaneOf(Node vector, int64_t lane) {
  if (code_[vector].lanes == 1) return vector;
  if (code_[vector].kind == Instruction::kPack) return code_[vector].args()[lane];
  return Intern(
      Instruction{.kind = Instruction::kLane, .dtype = code_[vector].dtype, .value = lane}.With(
          {&vector, 1}));
}

bool Graph::Is(Node node, double value) const {
  const Instruction& constant = code_[node];
  if (constant.kind != Instruction::kConstant) return false;
  if (constant.dtype == DType::kFloat64) return constant.value == std::bit_cast<int64_t>(value);
  if (constant.dtype == DType::kFloat32) {
    return constant.value == std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return value >= 0 && constant.value == static_cast<int64_t>(value);
}

bool Graph::IsNeverNegative(Node node) const {
  const Instruction& made = code_[node];
  if (made.kind == Instruction::kLane) return IsNeverNegative(made.args()[0]);
  return IsConstant(node) ? !(ValueOf(node).AsDouble() < 0)
                          : made.Is(kAbs) && IsFloating(made.dtype);
}

// By the eager kernel, so that a constant is what it would be outside Jit.
Node Graph::Folded(Operation operation, Args args) {
  const void* operands[kernels::ElementFunction::kMaxArity] = {};
  for (size_t i = 0; i < args.size(); ++i) operands[i] = &code_[args[i]].value;
  const DType from = code_[args.back()].dtype;
  std::byte result[sizeof(int64_t)] = {};
  if (operation.op == kBitcastConvert) {
    std::memcpy(result, operands[0], sizeof(result));
  } else {
    const kernels::Loop loop = operation.op == kConvert
                                   ? kernels::ConvertLoop(from, operation.dtype)
                                   : kernels::LoopOf(operation.op, from);
    if (loop == nullptr) return kNone;
    loop(operands, result, 1);
  }
  return Constant(operation.dtype, result);
}

Node Graph::OfEitherSign(Node node) {
  if (may_assume_ && IsFloating(code_[node].dtype)) assumptions_.of_either_sign.push_back(node);
  return node;
}

Node Graph::FreeResult(Operation operation, Args args) {
  const auto [op, dtype, is_term] = operation;
  const Node a = args[0], b = args.back();
  if (op == kSelect) return args[1] == b ? b : !IsConstant(a) ? kNone : Is(a, 0) ? b : args[1];
  if (op == kConvert && code_[a].dtype == dtype) return a;
  if (std::ranges::all_of(args, [&](Node arg) { return IsConstant(arg); })) {
    const auto has_doubtful_sign = [&](Node arg) {
      return IsZero(arg) && !assumptions_.of_either_sign.empty();
    };
    if (std::ranges::any_of(SignReaders(op, dtype, args), has_doubtful_sign))
      assumptions_.have_failed = true;
    return Folded(operation, args);
  }
  // Whether zeros behave as they do among the real numbers.
  const bool is_ideal = is_fast_ || !IsFloating(dtype);
  const auto adds_nothing = [&](Node x, double neutral) {
    return is_ideal || is_term ? IsZero(x) : Is(x, neutral);
  };
  const bool assumes = may_assume_ && !is_ideal;
  switch (op) {
    case kAdd:
      if (adds_nothing(a, -0.0) || adds_nothing(b, -0.0)) return adds_nothing(a, -0.0) ? b : a;
      return assumes && (IsZero(a) || IsZero(b)) ? OfEitherSign(IsZero(a) ? b : a) : kNone;
    case kSub:
      return adds_nothing(b, 0) ? a : assumes && IsZero(b) ? OfEitherSign(a) : kNone;
    case kMul:
      if (Is(a, 1) || Is(b, 1)) return Is(a, 1) ? b : a;
      if (!(is_ideal || assumes) || !(IsZero(a) || IsZero(b))) return kNone;
      if (assumes) assumptions_.finite.push_back(IsZero(a) ? b : a);
      return OfEitherSign(IsZero(a) ? a : b);
    case kDiv:
      if (Is(b, 1)) return a;
      if (!(is_fast_ || assumes) || !IsFloating(dtype) || !IsZero(a)) return kNone;
      if (assumes) assumptions_.divisors.push_back(b);
      return OfEitherSign(a);
    case kAnd:
    case kOr:
      if (dtype != DType::kBool || (!IsConstant(a) && !IsConstant(b))) return a == b ? a : kNone;
      return Is(a, op == kAnd ? 1 : 0) || Is(b, op == kAnd ? 0 : 1) ? b : a;
    case kNeg:
    case kNot:
      return code_[a].Is(op) ? code_[a].args()[0] : kNone;
    default:
      return kNone;
  }
}

Node Graph::WithoutMinus(Node node) {
  if (code_[node].Is(kNeg)) return code_[node].args()[0];
  return IsConstant(node) && ValueOf(node).AsDouble() < 0 ? Negated(node) : kNone;
}

Node Graph::RewrittenSum(Operation operation, Node a, Node b) {
  const bool adds = operation.op == kAdd;
  const auto apply = [&](OpCode op, Node x, Node y) {
    return Apply({op, operation.dtype, operation.is_term}, std::array{x, y});
  };
  if (code_[b].Is(kNeg)) return apply(adds ? kSub : kAdd, a, code_[b].args()[0]);
  if (adds) return code_[a].Is(kNeg) ? apply(kSub, b, code_[a].args()[0]) : kNone;
  if (IsZero(a) && (is_fast_ || may_assume_)) return OfEitherSign(Negated(b));
  return is_fast_ && code_[a].Is(kNeg) ? Negated(apply(kAdd, code_[a].args()[0], b)) : kNone;
}

Node Graph::RewrittenProduct(Operation operation, Node a, Node b) {
  const auto [op, dtype, is_term] = operation;
  if (const Node x = WithoutMinus(a); x != kNone) return Negated(Apply(op, dtype, {x, b}));
  if (const Node x = WithoutMinus(b); x != kNone) return Negated(Apply(op, dtype, {a, x}));
  const auto is_moderate = [&](Node constant) {
    const double size = ValueOf(constant).AsDouble();
    return size > 0x1p-60 && size < 0x1p60;
  };
  if (op == kDiv) {
    // A power of two has an exact reciprocal. FuseSums undoes one that no other division shares.
    int exponent = 0;
    const bool inverts =
        IsConstant(b)
            ? is_moderate(b) && (is_fast_ || std::frexp(ValueOf(b).AsDouble(), &exponent) == 0.5)
            : is_fast_ && !Is(a, 1);
    return inverts ? Apply(kMul, dtype, {a, Apply(kDiv, dtype, {Constant(1, dtype), b})}) : kNone;
  }
  if (IsConstant(b)) std::swap(a, b);
  if (!is_fast_ || !IsConstant(a) || !is_moderate(a) || !code_[b].Is(kMul)) return kNone;
  const Instruction inner = code_[b];
  for (const int side : {0, 1}) {
    const Node factor = inner.args()[side];
    if (!IsConstant(factor) || !is_moderate(factor)) continue;
    return Apply(kMul, dtype, {Apply(kMul, dtype, {a, factor}), inner.args()[1 - side]});
  }
  return kNone;
}

Node Graph::Apply(Operation operation, Args args) {
  Node result = FreeResult(operation, args);
  if (result != kNone) return result;
  const auto [op, dtype, is_term] = operation;
  if (IsFloating(dtype)) {
    if (op == kAdd || op == kSub) result = RewrittenSum(operation, args[0], args[1]);
    if (op == kMul || op == kDiv) result = RewrittenProduct(operation, args[0], args[1]);
    if (result != kNone) return result;
  }
  Instruction instruction = Instruction{Instruction::kOp, dtype, 1, op, is_term}.With(args);
  for (const Node arg : args) instruction.lanes = std::max(instruction.lanes, code_[arg].lanes);
  if (op == kAdd || op == kMul) std::ranges::sort(instruction.args());
  return Intern(instruction);
}

}  // namespace tenzr::backend::cpu
