// SPDX-License-Identifier: Apache-2.0
// The state of an import, and one operation as its rule sees it.
#pragma once

#include <map>

#include "stablehlo/import/definitions.h"
#include "stablehlo/parse/parser.h"
#include "txpr/builder.h"

namespace tenzr::stablehlo {

// A program or sub-program being written.
struct Draft {
  explicit Draft(Draft* outer = nullptr)
      : parent(outer), is_in_branch(outer != nullptr && outer->is_in_branch) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  Draft* parent;
  bool is_in_branch;
  Txpr txpr;
  Definitions definitions{txpr};
  // A region may use outer values and a sub-program may not: from the parent's variables to those
  // that stand for them here, and will become inputs.
  std::map<VarId, VarId> captures;
  // The elements of the small integer arrays that have been worked out, or nothing if they cannot
  // be.
  std::unordered_map<VarId, std::optional<Ints>> known;
};

// One call of a function, which is inlined.
struct Frame {
  struct Value {
    Draft* draft;
    VarId var;
  };
  const Module& module;
  // Shared by all frames, so that a constant is read once however often its function is called.
  std::unordered_map<const char*, detail::Tensor>& literals;
  std::vector<Value> values;
};

// Appends the region's operations to `draft`, and gives what it returns.
VarIds ImportRegion(Frame& frame, Draft& draft, const Region& region, const VarIds& arguments);

// Builds into the draft of the operation.
class Site : public Builder {
 public:
  Site(Frame& frame, Draft& draft, const Operation& op, VarIds operands)
      : Builder(draft.txpr), frame_(frame), draft_(draft), op_(op), in_(std::move(operands)) {}

  const Operation& op() const { return op_; }
  const Dictionary& attributes() const { return op_.attributes; }
  const VarIds& in() const { return in_; }
  Draft& draft() const { return draft_; }
  Definitions& definitions() const { return draft_.definitions; }
  // These throw if there are too few.
  VarId In(size_t index) const;
  const DeclaredType& Declared(size_t index = 0) const;
  // The same with all its sizes, which the text or else SetShape must have given.
  ArrayType Result(size_t index = 0) const;

  // For the ops that take sizes as operands.
  void SetShape(size_t result, Shape shape) { shapes_[result] = std::move(shape); }
  void KeepOperands(size_t count) { in_.resize(std::min(count, in_.size())); }

  // Type-checks an op's general form, so that whatever replaces it can rely on its operands.
  void Check(const Primitive& general, const VarIds& inputs) const {
    InferTypes(general, draft_.txpr.TypesOf(inputs));
  }
  VarIds Append(Primitive primitive, VarIds inputs);
  VarId Literal(std::string_view text, const ArrayType& type);
  // Inlines the function that the operation names.
  VarIds Call();
  // That function as a program.
  Txpr Callee();

  // The operation's `count` regions as programs whose first inputs are the outer values that any of
  // them uses, which are appended to `captured`.
  std::vector<Txpr> Regions(size_t count, VarIds& captured, bool are_branches = false);
  // The same, for regions over scalars, which may use only constants from outside.
  std::vector<Txpr> ClosedRegions(size_t count);

 private:
  Frame& frame_;
  Draft& draft_;
  const Operation& op_;
  VarIds in_;
  std::map<size_t, Shape> shapes_;
};

}  // namespace tenzr::stablehlo
