// SPDX-License-Identifier: Apache-2.0
// The loop that most passes share: copy a program, replacing the equations a rule chooses.
#pragma once

#include <functional>
#include <optional>

#include "txpr/builder.h"

namespace tenzr::passes {

// Whether the program, or one within it, has an equation of this op.
bool HasOp(const Txpr& txpr, OpCode op);

class Rewriter {
 public:
  // Gets an equation whose inputs and sub-programs are already rewritten. Returns what replaces its
  // results, or nothing to keep it.
  using Rule = std::function<std::optional<VarIds>(Rewriter&, const Equation&)>;

  using Pass = std::function<Txpr(const Txpr&)>;

  // `inner` is the pass to run on sub-programs, or null to leave them as they are. Those of
  // opaque ops are always left.
  static Txpr Run(const Txpr& txpr, const Pass& inner, const Rule& rule);

  Builder& builder() { return builder_; }
  Txpr& out() { return out_; }
  // The equation that the rule has been given, as it stands in the old program.
  const Equation& original() const { return *original_; }

  // The new equation that defines `var`, or null for an input. Valid until the next append.
  const Equation* DefinitionOf(VarId var);
  // The rank-0 value of a constant with one element, or of a broadcast of one.
  std::optional<detail::Tensor> SplatOf(VarId var);

 private:
  Txpr out_;
  Builder builder_{out_};
  const Equation* original_ = nullptr;
  std::vector<int32_t> definitions_;
  size_t num_indexed_ = 0;
};

}  // namespace tenzr::passes
