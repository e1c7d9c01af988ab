// SPDX-License-Identifier: Apache-2.0
// Finds the name in a location, through its aliases.

#include "stablehlo/parse/parser.h"

namespace tenzr::stablehlo {

// JAX may wrap the name in another that gives only the op: loc("mul:"(#loc2)). A string that a
// colon follows is a file.
std::string_view LocationName(const Module& module, const Operation& op) {
  constexpr int kMaxTokens = 32;
  if (op.location.empty()) return "";
  Lexer lexer(op.location);
  for (int i = 0; i < kMaxTokens; ++i) {
    const Token token = lexer.Next();
    if (const auto alias = module.locations.find(token.text); alias != module.locations.end()) {
      lexer = Lexer(alias->second);
    } else if (token.kind == Token::Kind::kString && !Unquoted(token.text).ends_with(':')) {
      return lexer.At(":") ? "" : Unquoted(token.text);
    } else if (token.kind != Token::Kind::kString && token.text != "loc" && token.text != "(") {
      break;
    }
  }
  return "";
}

}  // namespace tenzr::stablehlo
