// SPDX-License-Identifier: Apache-2.0
// Adding primitives from outside the library.
#pragma once

#include <string>
#include <vector>

#include "tenzr/frontend/array.h"
#include "tenzr/txpr/op_def.h"

#pragma GCC visibility push(default)

namespace tenzr {

// Every op by name, the built-in ones included. Safe to use from any thread.
class OpRegistry {
 public:
  static OpRegistry& Instance();

  // Throws if the name is empty or taken.
  void RegisterOp(OpDef def);
  // Valid for good. Throws if there is no such op.
  const OpDef& Lookup(const std::string& name) const;
  bool HasOp(const std::string& name) const;
  // Sorted.
  std::vector<std::string> RegisteredOps() const;

 private:
  OpRegistry() = default;
};

// Collects the steps of an op, in any order. OpDef describes each.
class OpBuilder {
 public:
  explicit OpBuilder(std::string name) { def_.name = std::move(name); }

  OpBuilder& Category(OpCategory category) { return With(def_.category, category); }
  OpBuilder& Infer(decltype(OpDef::infer) step) { return With(def_.infer, step); }
  OpBuilder& Expand(decltype(OpDef::expand) step) { return With(def_.expand, step); }
  OpBuilder& Compute(decltype(OpDef::compute) step) { return With(def_.compute, step); }
  OpBuilder& StablehloOp(std::string name) { return With(def_.stablehlo_op, name); }
  OpBuilder& Emit(decltype(OpDef::emit) step) { return With(def_.emit, step); }
  OpBuilder& Jvp(decltype(OpDef::jvp) step) { return With(def_.jvp, step); }
  OpBuilder& Slope(decltype(OpDef::slope) step) { return With(def_.slope, step); }
  OpBuilder& Vjp(decltype(OpDef::vjp) step) { return With(def_.vjp, step); }
  OpBuilder& Batch(decltype(OpDef::batch) step) { return With(def_.batch, step); }
  void Register() const { OpRegistry::Instance().RegisterOp(def_); }

 private:
  template <class T>
  OpBuilder& With(T& field, T& value) {
    field = std::move(value);
    return *this;
  }

  OpDef def_;
};

[[nodiscard]] inline OpBuilder DefineOp(std::string name) { return OpBuilder(std::move(name)); }

// Applies a registered op, or a built-in one that takes no attributes.
Array CustomOp(const std::string& name, const ArrayList& operands);

}  // namespace tenzr

#pragma GCC visibility pop
