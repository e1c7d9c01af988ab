// SPDX-License-Identifier: Apache-2.0
// DebugPrint's format strings.

#include "ops/promotion.h"
#include "tenzr/transforms/debug.h"
#include "transforms/derived.h"

namespace tenzr::detail {

void DebugPrintFlat(std::string_view format, const std::vector<Operand>& values) {
  std::vector<std::string> pieces(1);
  for (size_t i = 0; i < format.size(); ++i) {
    const std::string_view two = format.substr(i, 2);
    if (two == "{}") {
      pieces.emplace_back();
    } else if (two == "{{" || two == "}}" || (two[0] != '{' && two[0] != '}')) {
      pieces.back() += format[i];
    } else {
      Fail("DebugPrint: \"{}\" has a lone brace; write {{}} for a value, and double a literal one",
           format);
    }
    if (two[0] == '{' || two[0] == '}') ++i;
  }
  if (pieces.size() != values.size() + 1) {
    Fail("DebugPrint: \"{}\" has {} places for {} values", format, pieces.size() - 1,
         values.size());
  }
  Arrays arrays;
  for (const Operand& value : values)
    arrays.push_back(BareNumber(value) ? ToArray(value, BareNumber(value)->dtype())
                                       : HeldArray(value));
  Bind({OpCode::kDebugPrint, DebugPrintAttrs{std::move(pieces)}}, std::move(arrays));
}

}  // namespace tenzr::detail
