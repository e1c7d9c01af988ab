// SPDX-License-Identifier: Apache-2.0
// The code of a block while it is being built: simplified, and with each value once.
#pragma once

#include "backend/cpu/ir/block.h"
#include "tenzr/common/math_mode.h"

namespace tenzr::backend::cpu {

// An elementwise primitive, apart from its operands.
struct Operation {
  OpCode op;
  DType dtype;           // Of the result.
  bool is_term = false;  // As in Instruction.
};

class Graph {
 public:
  using Args = std::span<const Node>;

  explicit Graph(Math math) : is_fast_(math == Math::kFast) {}

  // Adding an instruction invalidates the reference.
  const Instruction& operator[](Node node) const { return code_[node]; }
  int64_t size() const { return std::ssize(code_); }
  const Code& code() const { return code_; }

  Node Constant(DType dtype, const std::byte* bits);
  Node Constant(Scalar value, DType dtype);
  bool IsConstant(Node node) const { return code_[node].kind == Instruction::kConstant; }
  bool IsZero(Node node) const { return Is(node, 0) || Is(node, -0.0); }
  bool IsNeverNegative(Node node) const;  // It may be NaN.
  Scalar ValueOf(Node constant) const;

  // The result if it takes no work, being a constant or one of the operands; or else kNone.
  Node FreeResult(Operation operation, Args args);
  // On scalars or vectors.
  Node Apply(Operation operation, Args args);
  Node Apply(OpCode op, DType dtype, std::initializer_list<Node> args) {
    return Apply({op, dtype}, Args(args.begin(), args.size()));
  }
  Node LaneOf(Node vector, int64_t lane);

  // The instruction as it is, unless there is an equal one.
  Node Intern(const Instruction& instruction);

 private:
  // The sign of a floating zero counts.
  bool Is(Node node, double value) const;
  Node Folded(Operation operation, Args args);
  // Each of these gives kNone if it has nothing better than the operation as it stands.
  Node RewrittenSum(Operation operation, Node a, Node b);
  Node RewrittenProduct(Operation operation, Node a, Node b);
  // x for -x or for a negative constant, or else kNone.
  Node WithoutMinus(Node node);
  Node Negated(Node node) { return Apply(OpCode::kNeg, code_[node].dtype, {node}); }
  Node& SlotOf(const Instruction& instruction);

  bool is_fast_;
  Code code_;
  Nodes table_ = Nodes(256, kNone);  // By hash, with linear probing.
};

}  // namespace tenzr::backend::cpu
