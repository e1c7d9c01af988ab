// SPDX-License-Identifier: Apache-2.0
// The instructions of one function as C statements, without the jumps between them.

#pragma once

#include <unordered_map>

#include "backend/cpu/codegen/builder.h"

namespace tenzr::backend::cpu {

using BasicBlock = LLVMBasicBlockRef;
using Lines = std::vector<std::string>;

// What the functions of one file share.
struct CNames {
  const std::string& Of(Val global);

  LLVMTargetDataRef layout;
  std::unordered_map<Val, std::string> names;
  Vals data;  // The constants that have been named.
};

// c_flow.cc: the blocks that can be reached, each after all that lead to it but by a loop.
std::vector<BasicBlock> InReversePostOrder(Val function);
// The value that a terminator tests or returns, or null.
Val TestedBy(Val terminator);

// Integers are unsigned, so that they wrap, and every pointer is a char*.
std::string CTypeOf(Type scalar);

// A vector is a term for each lane, so moving lanes takes no code. A term that is used once stands
// in its user's expression, and one that is not used is left out.
class CTerms {
 public:
  // `parameters` are the expressions of the function's own.
  CTerms(Val function, const Lines& parameters, CNames& names);

  // Of the variables that cross blocks, and of the arrays.
  Lines Declarations() const;
  Lines StatementsOf(BasicBlock block) const;
  // Sets the phis of `to`.
  Lines Arrival(BasicBlock from, BasicBlock to) const;
  // Of a scalar that a terminator uses.
  std::string TextOf(Val value) const { return Text(lanes_.at(value)[0], false); }

  bool Uses(size_t parameter) const { return terms_[parameter].uses > 0; }
  int64_t FrameBytes() const;
  const Vals& callees() const { return callees_; }

 private:
  using Id = int32_t;
  using Ids = std::vector<Id>;
  struct Term {
    // A pure one may move down to its user. A load and a call may not.
    enum Kind : uint8_t { kAtom, kArray, kPhi, kPure, kLoad, kEffect };

    Kind kind;
    std::string type;     // Empty if it has no value.
    std::string pattern;  // "$0" stands for the first operand, and so on.
    Ids operands = {};
    BasicBlock block = nullptr;
    std::string scope = {};
    int uses = 0;
    bool crosses_blocks = false, is_inlined = false;
    int64_t length = 0;  // Of its text; of an array, its words.
  };

  Id Add(Term::Kind kind, std::string type, std::string pattern, Ids operands = {});
  Id Pure(Type type, std::string pattern, Ids operands);
  const Ids& LanesOf(Val value);
  Ids Constant(Val value);
  Ids Translate(Val value, LLVMOpcode op);
  Id Arithmetic(Val value, LLVMOpcode op, const Ids& operands);
  Ids Reinterpreted(const Ids& lanes, Type from, Type to);
  Ids Loaded(Type type, Id address);
  void Store(Val value, Id address);
  Ids Called(Val call);
  void Use(Id id, BasicBlock block);
  void FindUses(Val function);
  std::string Text(Id id, bool is_operand) const;
  std::string Expression(const Term& term) const;

  CNames& names_;
  std::vector<Term> terms_;
  std::unordered_map<Val, Ids> lanes_;
  std::unordered_map<BasicBlock, Ids> by_block_;
  std::unordered_map<Id, std::pair<Val, size_t>> phis_;  // Each one's instruction and lane.
  BasicBlock block_ = nullptr;
  std::string scope_;
  Vals callees_;
};

// c_flow.cc: the statements of a function. `returned` makes one that returns an expression.
Lines StructuredBody(Val function, const CTerms& terms,
                     const std::function<std::string(const std::string&)>& returned);

}  // namespace tenzr::backend::cpu
