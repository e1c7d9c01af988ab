// SPDX-License-Identifier: Apache-2.0
// Short programs as text, and ways to look at what they become.
#pragma once

#include <gmock/gmock.h>

#include "common/format.h"
#include "tenzr/common/error.h"
#include "tenzr/frontend/trace.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "txpr/op_table.h"

namespace tenzr {

// A function of `parameters` whose `body`, which starts on line 2, defines its result %r.
inline std::string Main(std::string_view parameters, std::string_view result,
                        std::string_view body) {
  return Format("func.func @main({0}) -> {1} {{\n{2}\nreturn %r : {1}\n}}\n", parameters, result,
                body);
}

// The first equation of the top level with this op, or null.
inline const Equation* FindOp(const Txpr& txpr, OpCode op) {
  const auto found = std::ranges::find(txpr.Equations(), op, &Equation::op);
  return found == txpr.Equations().end() ? nullptr : &*found;
}

template <class F>
std::string ErrorOf(const F& f) {
  try {
    f();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace tenzr
