// SPDX-License-Identifier: Apache-2.0
// Between functions and programs.
#pragma once

#include "tenzr/frontend/flat.h"
#include "tenzr/txpr/txpr.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
Txpr TraceFlat(const FlatFn& f, const Arrays& inputs);
}

// The program that `f` runs for arguments of these shapes and types. Its inputs and results are the
// leaves of the arguments and the result. Arrays that `f` captured are kept in it.
template <class F, class... Args>
Txpr Trace(F&& f, const Args&... args) {
  using Fn = std::remove_reference_t<F>;
  if constexpr (detail::Flattens<Fn, Args...>) {
    detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<Fn, detail::Held<Args>...>>();
    auto call = detail::Flatten("Trace", f, args...);
    return detail::TraceFlat(call.Function(), call.Inputs());
  } else {
    detail::ReportFlatten<Fn, Args...>();
    return {};
  }
}

// Runs a program op by op, so it can be differentiated, mapped and compiled like any other code.
// Throws if the program is invalid or the inputs do not have its types.
std::vector<Array> Eval(const Txpr& txpr, const ArrayList& inputs);

// Appends an equation whose result is `value`, as Trace does for a captured array.
VarId AddConstant(Txpr& txpr, const Array& value);
// The array of such an equation: a kConstant or kCaptured. Throws for any other.
Array ConstantValue(const Equation& equation);

}  // namespace tenzr

#pragma GCC visibility pop
