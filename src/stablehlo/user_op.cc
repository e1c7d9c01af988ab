// SPDX-License-Identifier: Apache-2.0
// A user's op that is defined by StableHLO text.

#include "stablehlo/user_op.h"

#include <algorithm>
#include <cctype>

#include "common/format.h"
#include "stablehlo/import/import.h"
#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {
namespace {

using Texts = std::vector<std::string>;

std::string Body(const OpDef& def, const std::string& result, const std::string& result_type,
                 const Texts& names, const Texts& types) {
  if (def.emit) return def.emit(result, result_type, names, types);
  if (def.stablehlo_op.empty()) {
    Fail(
        "{}: the op has no StableHLO form; give it a StablehloOp or Emit step or an Expand step, "
        "or run it on a host back end",
        def.name);
  }
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  if (!std::ranges::all_of(def.stablehlo_op, fits)) {
    Fail("{}: StablehloOp takes a name such as stablehlo.tanh, got '{}'; Emit takes whole lines",
         def.name, def.stablehlo_op);
  }
  return Format("    {} = \"{}\"({}) : ({}) -> {}", result, def.stablehlo_op, CommaList(names),
                CommaList(types), result_type);
}

}  // namespace

std::string UserOpFunction(const OpDef& def, std::string_view function, const Types& operands,
                           const ArrayType& result) {
  const Texts types = TypeTexts(operands);
  Texts names;
  Texts parameters;
  for (const std::string& type : types) {
    names.push_back(Format("%arg{}", names.size()));
    parameters.push_back(Format("{}: {}", names.back(), type));
  }
  return Format("  func.func private @{0}({1}) -> {2} {{\n{3}\n    return %result : {2}\n  }}\n",
                function, CommaList(parameters), TypeText(result),
                Body(def, "%result", TypeText(result), names, types));
}

Txpr UserOpProgram(const OpDef& def, const Types& operands, const ArrayType& result) {
  return Import(UserOpFunction(def, "main", operands, result),
                Format("{}: its StableHLO", def.name))
      .program;
}

}  // namespace tenzr::stablehlo
