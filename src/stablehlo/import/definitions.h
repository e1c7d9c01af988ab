// SPDX-License-Identifier: Apache-2.0
// Where the variables of a program come from, even while it grows.
#pragma once

#include <optional>

#include "tenzr/common/scalar.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::stablehlo {

class Definitions {
 public:
  explicit Definitions(const Txpr& txpr) : txpr_(txpr) {}

  // The equation that defines `var`, or null. Valid until the program grows.
  const Equation* Of(VarId var);
  // The same, if it is an `op`.
  const Equation* Match(VarId var, OpCode op);
  // The rank-0 value of a variable known to hold one constant throughout.
  std::optional<detail::Tensor> SplatOf(VarId var);
  std::optional<Scalar> ScalarOf(VarId var);
  // Whether `var` holds `value`, as its own type would store that, throughout.
  bool Holds(VarId var, Scalar value);

 private:
  struct Entry {
    int32_t equation = -1;
    detail::Buffer splat;
  };
  const Entry& EntryOf(VarId var);
  detail::Buffer SplatMadeBy(const Equation& equation) const;

  const Txpr& txpr_;
  std::vector<Entry> entries_;
  int32_t num_indexed_ = 0;
};

}  // namespace tenzr::stablehlo
