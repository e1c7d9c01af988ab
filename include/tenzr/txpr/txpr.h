// SPDX-License-Identifier: Apache-2.0
// Txpr, the intermediate representation: a list of equations in SSA form.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "tenzr/txpr/attributes.h"
#include "tenzr/txpr/op_code.h"
#include "tenzr/txpr/scope.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Txpr;
namespace detail {
struct ProgramImpl;
}

// A variable, as its position in Txpr::Variables().
using VarId = int32_t;
using VarIds = std::vector<VarId>;

// A finished Txpr that equations can share. It refers to no variable outside itself.
class Program {
 public:
  // Sub-programs nest at most this deep, which bounds every recursion over them.
  static constexpr int kMaxDepth = 200;

  Program() = default;
  Program(Txpr txpr);

  explicit operator bool() const { return impl_ != nullptr; }
  const Txpr& operator*() const;
  const Txpr* operator->() const { return &**this; }

 private:
  friend struct detail::ProgramImpl;

  std::shared_ptr<detail::ProgramImpl> impl_;
};

// An operation, apart from its operands.
struct Primitive {
  OpCode op;
  Attributes attributes;
  std::vector<Program> programs;

  template <class T>
  const T& As() const {
    return attributes.As<T>();
  }
};

struct Equation : Primitive {
  VarIds inputs;
  VarIds outputs;
  ScopePath scope = {};  // Within that of any equation that holds this program.
};

class Txpr {
 public:
  const std::vector<Equation>& Equations() const { return equations_; }
  const std::vector<ArrayType>& Variables() const { return variables_; }
  const VarIds& InBinders() const { return inputs_; }
  const VarIds& OutBinders() const { return outputs_; }

  // These throw for a variable that does not exist.
  const ArrayType& TypeOf(VarId var) const;
  const Shape& ShapeOf(VarId var) const { return TypeOf(var).shape; }
  DType DtypeOf(VarId var) const { return TypeOf(var).dtype; }
  std::vector<ArrayType> TypesOf(const VarIds& vars) const;
  std::vector<ArrayType> InputTypes() const { return TypesOf(inputs_); }
  std::vector<ArrayType> OutputTypes() const { return TypesOf(outputs_); }

  // Building by hand. Nothing is checked until Validate.
  VarId AddVar(ArrayType type);
  VarId AddVar(Shape shape, DType dtype) { return AddVar({std::move(shape), dtype}); }
  void MarkInput(VarId var) { inputs_.push_back(var); }
  void MarkOutput(VarId var) { outputs_.push_back(var); }
  void AppendInstruction(OpCode op, VarIds inputs, VarId output, Attributes attributes = {});
  void AppendMultiOutInstruction(OpCode op, VarIds inputs, VarIds outputs,
                                 Attributes attributes = {}, std::vector<Program> programs = {});

  // Building with inferred types. Append gives the results, and throws if the operands do not fit
  // the primitive.
  VarId AddInput(ArrayType type);
  VarIds Append(Primitive primitive, VarIds inputs);

  // The scope of the equations that are appended from now on.
  const ScopePath& scope() const { return scope_; }
  void set_scope(ScopePath scope) { scope_ = std::move(scope); }

  // Throws unless every variable is defined once and before use, and every equation has the arity
  // and types that its op requires, here and in all sub-programs.
  void Validate() const;
  // Every equation, attribute and sub-program.
  std::string ToString() const;

 private:
  std::vector<ArrayType> variables_;
  std::vector<Equation> equations_;
  VarIds inputs_;
  VarIds outputs_;
  ScopePath scope_;
};

std::ostream& operator<<(std::ostream& out, const Txpr& txpr);

}  // namespace tenzr

#pragma GCC visibility pop
