// SPDX-License-Identifier: Apache-2.0
// Follows each input through its updates.

#include "passes/footprint.h"

#include <limits>

#include "common/lists.h"
#include "txpr/program.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

constexpr double kEverything = std::numeric_limits<double>::infinity();

}  // namespace

bool IsRead(const Equation& equation) {
  return equation.op == kSlice || equation.op == kDynamicSlice || equation.op == kGather;
}

bool IsUpdate(const Txpr& txpr, const Equation& equation) {
  if (equation.op != kScatter) return equation.op == kDynamicUpdateSlice;
  const ArrayType& indices = txpr.TypeOf(equation.inputs[1]);
  return equation.outputs.size() == 1 && IsSignedInteger(indices.dtype) &&
         indices.shape.NumElements() > 0;
}

bool IsSmallPart(double elements, const Shape& whole) {
  // A pass over a few vectors costs no more than indexing does.
  constexpr int64_t kMinElements = 32;
  constexpr double kMinRatio = 8;
  return whole.NumElements() >= kMinElements &&
         elements * kMinRatio <= static_cast<double>(whole.NumElements());
}

const Footprint& Footprint::Of(const Program& program) {
  return Memo<Footprint>(program, "footprint", [&] { return Footprint(*program); });
}

Footprint::Footprint(const Txpr& txpr)
    : origins_(txpr.Variables().size(), kNoInput), touched_(txpr.InBinders().size()) {
  const VarIds& inputs = txpr.InBinders();
  for (int64_t i = 0; i < std::ssize(inputs); ++i) origins_[inputs[i]] = i;
  const auto size = [&](VarId var) { return static_cast<double>(txpr.ShapeOf(var).NumElements()); };
  for (const Equation& equation : txpr.Equations()) {
    const OpCode op = equation.op;
    const VarIds& in = equation.inputs;
    if (op == kCall || op == kCheckpoint || op == kCase) {
      FollowBranches(equation);
    } else if (op == kWhile || op == kScan) {
      FollowLoop(equation);
    } else {
      const bool is_read = IsRead(equation), is_update = IsUpdate(txpr, equation);
      const bool makes_version = is_update || op == kReshape;
      if (is_read) Touch(in[0], size(equation.outputs[0]));
      if (is_update) Touch(in[0], size(in[op == kScatter ? 2 : 1]));
      if (makes_version) origins_[equation.outputs[0]] = origins_[in[0]];
      for (size_t i = is_read || makes_version ? 1 : 0; i < in.size(); ++i)
        Touch(in[i], kEverything);
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    local_.push_back(IsSmallPart(touched_[i], txpr.ShapeOf(inputs[i])));
  handed_on_.resize(inputs.size());
  for (const VarId var : txpr.OutBinders()) {
    const int64_t origin = result_origins_.emplace_back(origins_[var]);
    if (origin != kNoInput) handed_on_[origin] = local_[origin];
  }
}

void Footprint::Touch(VarId var, double elements) {
  if (origins_[var] != kNoInput) touched_[origins_[var]] += elements;
}

// A call counts as a single branch. A result is a version only if it is one in every branch.
void Footprint::FollowBranches(const Equation& equation) {
  const VarIds operands = Part(equation.inputs, equation.op == kCase ? 1 : 0);
  if (equation.op == kCase) Touch(equation.inputs[0], kEverything);
  for (const Program& branch : equation.programs) {
    const Footprint& inner = Of(branch);
    for (size_t i = 0; i < operands.size(); ++i) Touch(operands[i], inner.touched_[i]);
  }
  for (size_t i = 0; i < equation.outputs.size(); ++i) {
    Ints origins;
    for (const Program& branch : equation.programs) {
      const int64_t operand = Of(branch).result_origins_[i];
      origins.push_back(operand == kNoInput ? kNoInput : origins_[operands[operand]]);
    }
    if (std::ranges::count(origins, origins[0]) == std::ssize(origins)) {
      origins_[equation.outputs[i]] = origins[0];
      continue;
    }
    for (const int64_t origin : origins) {
      if (origin != kNoInput) touched_[origin] = kEverything;
    }
  }
}

// A carry stays a version if each step hands it on in its own place. A while loop counts as one
// step, since it may make no more.
void Footprint::FollowLoop(const Equation& loop) {
  const ScanAttrs* scan = loop.op == kScan ? &loop.As<ScanAttrs>() : nullptr;
  const VarIds& in = loop.inputs;
  const int64_t first = scan != nullptr ? scan->num_captured : loop.As<WhileAttrs>().num_captured;
  const int64_t end = scan != nullptr ? first + scan->num_carry : std::ssize(in);
  const double steps = scan != nullptr ? std::max(static_cast<double>(scan->length), 1.0) : 1;
  for (const Program& program : loop.programs) {
    const Footprint& inner = Of(program);
    for (int64_t i = 0; i < std::ssize(in); ++i)
      Touch(in[i], i < end ? steps * inner.touched_[i] : kEverything);
  }
  const Ints& results = Of(loop.programs.back()).result_origins_;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const bool is_carry = first + i < end;
    if (is_carry && results[i] == first + i) {
      origins_[loop.outputs[i]] = origins_[in[first + i]];
      continue;
    }
    if (is_carry) Touch(in[first + i], kEverything);
    if (results[i] != kNoInput) Touch(in[results[i]], kEverything);
  }
}

}  // namespace tenzr::passes
