// SPDX-License-Identifier: Apache-2.0
// Building and validating programs.

#include "tenzr/txpr/txpr.h"

#include <unordered_set>

#include "common/format.h"
#include "txpr/op_table.h"

namespace tenzr {

const ArrayType& Txpr::TypeOf(VarId var) const {
  if (var < 0 || var >= variables_.size()) Fail("Txpr: there is no variable %{}", var);
  return variables_[var];
}

std::vector<ArrayType> Txpr::TypesOf(const VarIds& vars) const {
  std::vector<ArrayType> types;
  types.reserve(vars.size());
  for (const VarId var : vars) types.push_back(TypeOf(var));
  return types;
}

VarId Txpr::AddVar(ArrayType type) {
  variables_.push_back(std::move(type));
  return static_cast<VarId>(variables_.size() - 1);
}

VarId Txpr::AddInput(ArrayType type) { return inputs_.emplace_back(AddVar(std::move(type))); }

void Txpr::AppendInstruction(OpCode op, VarIds inputs, VarId output, Attributes attributes) {
  AppendMultiOutInstruction(op, std::move(inputs), {output}, std::move(attributes));
}

void Txpr::AppendMultiOutInstruction(OpCode op, VarIds inputs, VarIds outputs,
                                     Attributes attributes, std::vector<Program> programs) {
  equations_.push_back({{op, std::move(attributes), std::move(programs)},
                        std::move(inputs),
                        std::move(outputs),
                        scope_});
}

VarIds Txpr::Append(Primitive primitive, VarIds inputs) {
  VarIds outputs;
  for (ArrayType& type : InferTypes(primitive, TypesOf(inputs))) {
    outputs.push_back(AddVar(std::move(type)));
  }
  equations_.push_back({std::move(primitive), std::move(inputs), std::move(outputs), scope_});
  return equations_.back().outputs;
}

namespace {

void ValidateOnce(const Txpr& txpr, std::unordered_set<const Txpr*>& seen) {
  if (!seen.insert(&txpr).second) return;
  std::vector<bool> defined(txpr.Variables().size());
  const auto define = [&](const VarIds& vars) {
    for (const VarId var : vars) {
      txpr.TypeOf(var);
      if (defined[var]) Fail("%{} is defined twice", var);
      defined[var] = true;
    }
  };
  const auto use = [&](const VarIds& vars) {
    for (const VarId var : vars) {
      txpr.TypeOf(var);
      if (!defined[var]) Fail("%{} is used before it is defined", var);
    }
  };
  define(txpr.InBinders());
  for (const Equation& equation : txpr.Equations()) {
    try {
      use(equation.inputs);
      define(equation.outputs);
      for (const Program& program : equation.programs) ValidateOnce(*program, seen);
      const Types inferred = InferTypes(equation, txpr.TypesOf(equation.inputs));
      if (inferred != txpr.TypesOf(equation.outputs)) {
        Fail("{}: gives {}, but its results are declared {}", InfoOf(equation.op).name, inferred,
             txpr.TypesOf(equation.outputs));
      }
    } catch (const Error& error) {
      Fail("equation {}: {}", &equation - txpr.Equations().data(), error.what());
    }
  }
  use(txpr.OutBinders());
}

}  // namespace

void Txpr::Validate() const {
  std::unordered_set<const Txpr*> seen;
  try {
    ValidateOnce(*this, seen);
  } catch (const Error& error) {
    Fail("Validate: {}", error.what());
  }
}

}  // namespace tenzr
