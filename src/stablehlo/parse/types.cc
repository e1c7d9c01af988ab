// SPDX-License-Identifier: Apache-2.0
// Reads tensor types.

#include "stablehlo/parse/types.h"

#include <algorithm>
#include <charconv>

#include "common/lists.h"
#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {
namespace {

Ints ParseDims(Lexer& lexer) {
  Ints dims;
  std::string_view rest = lexer.Rest();
  while (rest.starts_with("?x") || (!rest.empty() && rest[0] >= '0' && rest[0] <= '9')) {
    if (rest.starts_with("?x")) {
      dims.push_back(DeclaredType::kUnknown);
      rest.remove_prefix(2);
      continue;
    }
    const auto [stop, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), dims.emplace_back());
    if (error != std::errc()) FailAt(rest, "this size overflows");
    rest.remove_prefix(stop - rest.data());
    if (!rest.starts_with('x')) FailAt(rest, "expected 'x' after a size");
    rest.remove_prefix(1);
  }
  if (rest.starts_with('*'))
    FailAt(rest, "unknown ranks are not supported; export the function for fixed ranks");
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

bool DeclaredType::IsStatic() const { return !Contains(dims, kUnknown); }

ArrayType DeclaredType::Static() const {
  if (!IsStatic())
    Fail("the sizes of {} are not known; export the function for fixed sizes", *this);
  return {dims, dtype};
}

bool DeclaredType::Admits(const ArrayType& type) const {
  const auto fits = [](int64_t declared, int64_t size) {
    return declared == kUnknown || declared == size;
  };
  return dtype == type.dtype && std::ranges::equal(dims, type.shape.Dims(), fits);
}

std::string DeclaredType::ToString() const {
  std::string sizes;
  for (const int64_t size : dims) {
    sizes += (sizes.empty() ? "" : ",") + (size == kUnknown ? "?" : std::to_string(size));
  }
  return Format("{}[{}]", dtype, sizes);
}

DeclaredType ParseType(Lexer& lexer) {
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
    Ints smallest = dims;
    std::ranges::replace(smallest, DeclaredType::kUnknown, 1);
    return {std::move(dims),
            ArrayType{std::move(smallest), dtype}.dtype};  // That checks the limits.
  } catch (const Error& error) {
    FailAt(first.text, "{}", error.what());
  }
}

}  // namespace tenzr::stablehlo
