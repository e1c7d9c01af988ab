// SPDX-License-Identifier: Apache-2.0
// Rewrites trees of additions as chains of multiply-adds.
//
// (a b + c d) + (e - f g) takes six steps as written, and three as a chain from e. A tree is
// flattened into signed terms, which are then added in the order in which they become ready. A
// value that has another user stays a term as it is, so every user sees the same bits.

#include <algorithm>

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/cost/cost_model.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

class SumFusion {
 public:
  SumFusion(const Code& code, Math math)
      : code_(code),
        is_fast_(math == Math::kFast),
        counts_(UseCounts(code)),
        widths_(code.size(), 1),
        is_inner_(code.size()),
        out_(code) {}

  Code Run() && {
    for (Node node = 0; node < std::ssize(code_); ++node) {
      if (IsSum(node)) AbsorbOperands(node);
    }
    for (Node node = 0; node < std::ssize(code_); ++node) {
      if (is_inner_[node]) continue;
      scope_ = code_[node].scope;
      out_[node] = IsSum(node) ? WriteSum(node) : WriteOther(node);
    }
    return WithoutDeadCode(out_.code());
  }

 private:
  // A new node, or the product of two.
  struct Term {
    Node first, second;
    bool is_negative;
  };

  bool IsSum(Node node) const {
    const Instruction& sum = code_[node];
    return (sum.Is(kAdd) || sum.Is(kSub)) && IsFloating(sum.dtype) && (is_fast_ || sum.is_term);
  }

  // Marks the operands that become part of this sum, and counts its terms.
  void AbsorbOperands(Node sum) {
    widths_[sum] = 2;
    for (const Node arg : code_[sum].args()) {
      const auto is_own = [&](Node node) {
        return counts_[node] == 1 && code_[node].lanes == code_[sum].lanes;
      };
      if (!is_own(arg)) continue;
      if (IsSum(arg) && widths_[sum] + widths_[arg] - 1 <= cost::kMaxChainedTerms) {
        widths_[sum] += widths_[arg] - 1;
        is_inner_[arg] = true;
      }
      if (code_[arg].Is(kMul)) is_inner_[arg] = true;
    }
  }

  void Collect(Node node, bool is_negative, std::vector<Term>& terms) {
    const Instruction& instruction = code_[node];
    if (instruction.Is(kMul)) {
      return terms.push_back(
          {out_[instruction.args()[0]], out_[instruction.args()[1]], is_negative});
    }
    for (const int side : {0, 1}) {
      const Node arg = instruction.args()[side];
      const bool sign = is_negative != (side == 1 && instruction.Is(kSub));
      if (is_inner_[arg]) {
        Collect(arg, sign, terms);
      } else {
        terms.push_back({out_[arg], kNone, sign});
      }
    }
  }

  // Also notes about when the value is ready.
  Node Write(Instruction instruction, std::initializer_list<Node> args) {
    instruction = instruction.With({args.begin(), args.size()});
    instruction.lanes = 1;
    instruction.scope = scope_;
    for (const Node arg : args) {
      instruction.lanes = std::max(instruction.lanes, out_.code()[arg].lanes);
    }
    return Timed(out_.Append(instruction));
  }

  Node Timed(Node written) {
    const Instruction& instruction = out_.code()[written];
    int64_t start = 0;
    for (const Node arg : instruction.args()) start = std::max(start, ready_[arg]);
    ready_.push_back(start + cost::LatencyOf(instruction));
    return written;
  }

  int64_t ReadyAt(const Term& term) const {
    return std::max(ready_[term.first], term.second != kNone ? ready_[term.second] : 0);
  }

  // Where both terms are negative, so is the result: its negation is never computed.
  Term Added(Term a, Term b, DType dtype) {
    const auto op = [&](OpCode code) { return Instruction{Instruction::kOp, dtype, 1, code}; };
    if (a.second != kNone && b.second == kNone) std::swap(a, b);
    if (a.second != kNone) a = {Write(op(kMul), {a.first, a.second}), kNone, a.is_negative};
    if (b.second != kNone) {
      Instruction fused = {Instruction::kMulAdd, dtype};
      fused.value = (b.is_negative ? Instruction::kNegatesProduct : 0) |
                    (a.is_negative ? Instruction::kNegatesAddend : 0);
      return {Write(fused, {b.first, b.second, a.first}), kNone, false};
    }
    if (a.is_negative) std::swap(a, b);
    const OpCode code = a.is_negative == b.is_negative ? kAdd : kSub;
    return {Write(op(code), {a.first, b.first}), kNone, a.is_negative};
  }

  // The first term of a tree is positive, and so therefore is the result.
  Node WriteSum(Node root) {
    std::vector<Term> terms;
    Collect(root, false, terms);
    const auto products =
        std::ranges::partition(terms, [](const Term& term) { return term.second == kNone; });
    std::vector<Term> chain(products.begin(), products.end());
    terms.erase(products.begin(), products.end());
    const auto ready = [&](const Term& term) {
      return std::tuple(ReadyAt(term), term.first, term.second);
    };
    const DType dtype = code_[root].dtype;
    while (terms.size() > 1) {
      std::ranges::sort(terms, std::greater(), ready);
      const Term earliest = terms.back();
      terms.pop_back();
      terms.back() = Added(earliest, terms.back(), dtype);
    }
    std::ranges::sort(chain, {}, ready);
    chain.insert(chain.begin(), terms.begin(), terms.end());
    Term total = chain[0];
    for (size_t i = 1; i < chain.size(); ++i) total = Added(total, chain[i], dtype);
    return total.first;
  }

  // A reciprocal that only one product uses is a quotient again, unless it is ready first.
  Node WriteOther(Node node) {
    const Instruction& product = code_[node];
    for (size_t side = 0; is_fast_ && product.Is(kMul) && side < 2; ++side) {
      const Instruction& factor = code_[product.args()[side]];
      if (!factor.Is(kDiv) || counts_[product.args()[side]] > 1 || !IsOne(factor.args()[0])) {
        continue;
      }
      const Node dividend = out_[product.args()[1 - side]];
      if (ready_[dividend] >= ready_[out_[product.args()[side]]]) continue;
      return Write(factor, {dividend, out_[factor.args()[1]]});
    }
    return Timed(out_.Copy(node));
  }

  bool IsOne(Node node) const {
    const Instruction& constant = code_[node];
    return constant.kind == Instruction::kConstant && IsFloating(constant.dtype) &&
           Scalar::Load(constant.dtype, &constant.value).AsDouble() == 1;
  }

  const Code& code_;
  bool is_fast_;
  // By old node: its users, the terms of its sum, and whether it is part of a later sum.
  std::vector<int32_t> counts_;
  Ints widths_;
  std::vector<bool> is_inner_;
  CodeWriter out_;
  ScopeTag scope_;  // Of the node that is being written.
  Ints ready_;      // By new node.
};

}  // namespace

Code FuseSums(const Code& code, Math math) { return SumFusion(code, math).Run(); }

}  // namespace tenzr::backend::cpu
