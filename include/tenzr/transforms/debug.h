// SPDX-License-Identifier: Apache-2.0
// Checking derivatives, and printing from inside transformations.
#pragma once

#include "tenzr/transforms/autodiff.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct CheckGradsOptions {
  Int order = 2;
  bool forward = true;  // Turn this off for a function with a CustomVjp.
  bool reverse = true;
  // Both default by the least precise type involved: 1e-5 and 1e-5 for float64, 4e-3 and 1e-2 for
  // float32, 0.1 and 0.2 for 16 bits.
  std::optional<double> step = std::nullopt;
  std::optional<double> tolerance = std::nullopt;
};

namespace detail {
void CheckGradsFlat(const FlatFn& f, const Arrays& x, const CheckGradsOptions& options);
void DebugPrintFlat(std::string_view format, const std::vector<Operand>& values);
}  // namespace detail

// Throws where a derivative of f at x, up to the order, disagrees with central differences along a
// fixed random direction.
template <class F, class X>
void CheckGrads(F&& f, const X& x, const CheckGradsOptions& options = {}) {
  detail::ReportArgument<0, X>();
  auto call = detail::Flatten("CheckGrads", f, x);
  detail::CheckGradsFlat(call.Function(), call.Inputs(), options);
}

// Prints a line to standard output when the code runs, with a value for each "{}" ("{{" and "}}"
// are braces). Under Vmap it prints a line for each example. A PJRT back end refuses it.
template <class... Values>
void DebugPrint(std::string_view format, const Values&... values) {
  detail::DebugPrintFlat(format, {Operand(values)...});
}

}  // namespace tenzr

#pragma GCC visibility pop
