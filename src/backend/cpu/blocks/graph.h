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

  // What strict code takes for granted when it folds a zero. guard.h makes the test of that.
  struct Assumptions {
    Nodes finite;              // x, for each x * 0 that became 0.
    Nodes divisors;            // x, for each 0 / x.
    Nodes of_either_sign;      // Results that, if they are 0, may have the wrong sign.
    bool have_failed = false;  // Whether a constant was folded from the sign of such a zero.
  };

  Graph(Math math, bool may_assume) : is_fast_(math == Math::kFast), may_assume_(may_assume) {}

  const Assumptions& assumptions() const { return assumptions_; }
  // That of the instructions that are added from now on.
  const ScopePath& scope() const { return scopes_.back(); }
  void set_scope(const ScopePath& scope) {
    if (scope.text() != scopes_.back().text()) scopes_.push_back(scope);
  }
  const std::vector<ScopePath>& scopes() const { return scopes_; }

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

  // Notes that it may have the wrong sign.
  Node OfEitherSign(Node node);

  bool is_fast_, may_assume_;
  Assumptions assumptions_;
  std::vector<ScopePath> scopes_ = std::vector<ScopePath>(1);
  Code code_;
  Nodes table_ = Nodes(256, kNone);  // By hash, with linear probing.
};

// The operands whose sign shows in more than the sign of a zero, as in 1 / x.
Graph::Args SignReaders(OpCode op, DType dtype, Graph::Args args);

}  // namespace tenzr::backend::cpu
