// SPDX-License-Identifier: Apache-2.0
// The walk over regions and calls.

#include "stablehlo/import/site.h"

#include <deque>
#include <set>

#include "common/resources.h"
#include "stablehlo/import/call_graph.h"
#include "stablehlo/import/rules.h"
#include "stablehlo/locations.h"

namespace tenzr::stablehlo {
namespace {

// A constant is repeated rather than captured, so that regions can be recognised by it.
VarId Use(Draft& draft, Frame::Value value) {
  if (value.draft == &draft) return value.var;
  const ArrayType type = value.draft->txpr.TypeOf(value.var);
  if (const auto splat = value.draft->definitions.SplatOf(value.var)) {
    Builder b(draft.txpr);
    return b.Broadcast(b.Constant(*splat), type.shape);
  }
  const auto [capture, is_new] = draft.captures.try_emplace(Use(*draft.parent, value));
  if (is_new) capture->second = draft.txpr.AddVar(type);
  return capture->second;
}

VarIds Operands(const Frame& frame, Draft& draft, const Operation& op) {
  VarIds vars;
  vars.reserve(op.operands.size());
  for (const ValueId id : op.operands) vars.push_back(Use(draft, frame.values[id]));
  return vars;
}

void Bind(Frame& frame, Draft& draft, ValueId first, const VarIds& vars,
          const DeclaredTypes& declared) {
  if (!std::ranges::equal(declared, draft.txpr.TypesOf(vars), &DeclaredType::Admits)) {
    Fail("the text declares {} for values of {}", declared, draft.txpr.TypesOf(vars));
  }
  for (const VarId var : vars) frame.values[first++] = {&draft, var};
}

}  // namespace

VarIds ImportRegion(Frame& frame, Draft& draft, const Region& region, const VarIds& arguments) {
  if (region.operations.empty()) Fail("a region or function is empty");
  ExpectStack("importing a region");
  Bind(frame, draft, region.first_argument, arguments, region.argument_types);
  const ScopePath outer = draft.txpr.scope();
  for (const Operation& op : std::span(region.operations).first(region.operations.size() - 1)) {
    draft.txpr.set_scope(outer.Then(ScopeNamed(LocationName(frame.module, op)).After(outer)));
    try {
      Site site(frame, draft, op, Operands(frame, draft, op));
      Bind(frame, draft, op.first_result, ApplyRule(op.name, site), op.result_types);
    } catch (const Error& error) {
      FailAt(op.name, "{}: {}", op.name, error.what());
    }
  }
  draft.txpr.set_scope(outer);
  return Operands(frame, draft, region.operations.back());
}

VarId Site::In(size_t index) const {
  if (index >= in_.size()) Fail("expected at least {} operands, got {}", index + 1, in_.size());
  return in_[index];
}

const DeclaredType& Site::Declared(size_t index) const {
  if (index >= op_.result_types.size()) Fail("expected at least {} results", index + 1);
  return op_.result_types[index];
}

ArrayType Site::Result(size_t index) const {
  return shapes_.contains(index) ? ArrayType{shapes_.at(index), Declared(index).dtype}
                                 : Declared(index).Static();
}

VarIds Site::Append(Primitive primitive, VarIds inputs) {
  return draft_.txpr.Append(std::move(primitive), std::move(inputs));
}

VarId Site::Literal(std::string_view text, const ArrayType& type) {
  detail::Tensor& value = frame_.literals[text.data()];
  const bool is_known =
      value.buffer && (value.type == type || value.type == ArrayType{{}, type.dtype});
  if (!is_known) value = ParseLiteral(text, type, frame_.module.resources);
  const VarId constant = Constant(value);
  return value.type == type ? constant : Broadcast(constant, type.shape);
}

VarIds Site::Call() {
  const Function& callee = *CalleeOf(frame_.module, op_);
  Frame frame{frame_.module, frame_.literals, std::vector<Frame::Value>(callee.num_values)};
  return ImportRegion(frame, draft_, callee.body, in_);
}

Txpr Site::Callee() {
  Draft inner;
  inner.is_in_branch = draft_.is_in_branch;
  for (const DeclaredType& type : CalleeOf(frame_.module, op_)->body.argument_types) {
    inner.txpr.AddInput(type.Static());
  }
  for (const VarId var : Site(frame_, inner, op_, inner.txpr.InBinders()).Call()) {
    inner.txpr.MarkOutput(var);
  }
  return std::move(inner.txpr);
}

std::vector<Txpr> Site::Regions(size_t count, VarIds& captured, bool are_branches) {
  if (op_.regions.size() != count) Fail("expected {} regions, got {}", count, op_.regions.size());
  std::deque<Draft> drafts;
  std::set<VarId> outer;
  for (const Region& region : op_.regions) {
    Draft& inner = drafts.emplace_back(&draft_);
    if (are_branches) inner.is_in_branch = true;
    VarIds arguments;
    // Only a loop's state may have sizes that the text leaves open, and they are the operands'.
    for (const DeclaredType& type : region.argument_types) {
      arguments.push_back(
          inner.txpr.AddVar(type.IsStatic() ? type.Static() : TypeOf(In(arguments.size()))));
    }
    for (const VarId var : ImportRegion(frame_, inner, region, arguments))
      inner.txpr.MarkOutput(var);
    for (const auto& [var, stand_in] : inner.captures) outer.insert(var);
  }
  std::vector<Txpr> programs;
  for (Draft& inner : drafts) {
    for (const VarId var : outer) {
      const auto found = inner.captures.find(var);
      inner.txpr.MarkInput(found != inner.captures.end() ? found->second
                                                         : inner.txpr.AddVar(TypeOf(var)));
    }
    const size_t num_arguments = op_.regions[programs.size()].argument_types.size();
    for (VarId var = 0; var < num_arguments; ++var) inner.txpr.MarkInput(var);
    programs.push_back(std::move(inner.txpr));
  }
  captured.insert(captured.end(), outer.begin(), outer.end());
  return programs;
}

std::vector<Txpr> Site::ClosedRegions(size_t count) {
  VarIds captured;
  std::vector<Txpr> programs = Regions(count, captured);
  if (!captured.empty()) Fail("its region uses an outer value that is not a constant");
  return programs;
}

}  // namespace tenzr::stablehlo
