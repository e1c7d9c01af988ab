// SPDX-License-Identifier: Apache-2.0
// Reads tensor types.

#include "stablehlo/parse/types.h"

#include <algorithm>
#include <charconv>

#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {
namespace {

Ints ParseDims(Lexer& lexer) {
  Ints dims;
  std::string_view rest = lexer.Rest();
  while (!rest.empty() && rest[0] >= '0' && rest[0] <= '9') {
    const auto [stop, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), dims.emplace_back());
    if (error != std::errc()) FailAt(rest, "this size overflows");
    rest.remove_prefix(stop - rest.data());
    if (!rest.starts_with('x')) FailAt(rest, "expected 'x' after a size");
    rest.remove_prefix(1);
  }
  if (rest.starts_with('?') || rest.starts_with('*')) {
    FailAt(rest, "dynamic shapes are not supported; export the function for fixed sizes");
  }
  lexer.Seek(rest.data());
  return dims;
}

DType ParseElementType(Lexer& lexer) {
  const Token first = lexer.Peek();
  if (!lexer.At(Token::Kind::kWord) && !lexer.At(Token::Kind::kBang)) {
    lexer.Unexpected("an element type");
  }
  std::string name(lexer.Next().text);
  if (name == "complex") {
    lexer.Expect("<");
    name = Format("complex<{}>", lexer.Expect(Token::Kind::kWord, "f32 or f64"));
    lexer.Expect(">");
  }
  if (name.starts_with("si")) name.erase(0, 1);
  const auto* found = std::ranges::find(kElementTypes, name);
  if (found == kElementTypes.end()) {
    FailAt(first.text,
           "the element type {} is not supported; convert to bool, an integer of 8 to 64 bits, "
           "f16, bf16, f32, f64 or a complex type before exporting",
           Excerpt(name));
  }
  return static_cast<DType>(found - kElementTypes.begin());
}

}  // namespace

ArrayType ParseType(Lexer& lexer) {
  const Token first = lexer.Peek();
  if (lexer.At("tuple") || lexer.At("!stablehlo.token")) {
    FailAt(first.text, "{} values are not supported; export a function of arrays without effects",
           first.text);
  }
  if (!lexer.Accept("tensor")) lexer.Unexpected("a tensor type");
  lexer.Expect("<");
  Ints dims = ParseDims(lexer);
  const DType dtype = ParseElementType(lexer);
  lexer.Expect(">");
  try {
    return {std::move(dims), dtype};
  } catch (const Error& error) {
    FailAt(first.text, "{}", error.what());
  }
}

}  // namespace tenzr::stablehlo
