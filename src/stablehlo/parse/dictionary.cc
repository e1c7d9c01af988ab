// SPDX-License-Identifier: Apache-2.0
// Reading attributes.

#include "stablehlo/parse/dictionary.h"

#include <algorithm>

#include "stablehlo/parse/literal.h"
#include "stablehlo/parse/types.h"
#include "tenzr/common/scalar.h"

namespace tenzr::stablehlo {
namespace {

using Kind = Token::Kind;

// No list of an op is longer than a pair for each axis.
constexpr int64_t kMaxListLength = 2 * Shape::kMaxRank;

int64_t ParseInteger(Lexer& lexer) {
  return lexer.Accept("true") ? 1 : lexer.Accept("false") ? 0 : lexer.ExpectInteger();
}

void ExpectShortList(const Token& first, int64_t length) {
  if (length > kMaxListLength) FailAt(first.text, "a list has at most {} entries", kMaxListLength);
}

Ints ParseDenseIntegers(Lexer& lexer) {
  const Token first = lexer.Next();
  lexer.SkipItem();
  const std::string_view text = lexer.Since(first);
  lexer.Expect(":");
  const ArrayType type = ParseType(lexer).Static();
  ExpectShortList(first, type.shape.NumElements());
  if (IsInexact(type.dtype)) FailAt(first.text, "expected integers, got {}", type);
  const detail::Tensor value = ParseLiteral(text, type, {});
  Ints values(type.shape.NumElements());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const std::byte* element = value.data() + (i % value.size()) * SizeOf(type.dtype);
    values[i] = Scalar::Load(type.dtype, element).AsInteger();
  }
  return values;
}

Dictionary ParseFields(Lexer& lexer) {
  Dictionary fields;
  if (lexer.Accept("{")) {
    fields.Parse(lexer, "}");
    return fields;
  }
  if (!lexer.At("<")) lexer.Expect(Kind::kHash, "'{' or a dialect's attribute");
  lexer.Expect("<");
  fields.Parse(lexer, ">");
  return fields;
}

}  // namespace

Ints ParseIntegers(Lexer& lexer) {
  if (lexer.At("dense")) return ParseDenseIntegers(lexer);
  const Token first = lexer.Peek();
  Ints values;
  const auto element = [&] {
    values.push_back(ParseInteger(lexer));
    ExpectShortList(first, std::ssize(values));
  };
  if (lexer.Accept("array")) {
    lexer.Expect("<");
    lexer.Expect(Kind::kWord, "an element type");
    lexer.Accept(":");
    lexer.List(">", element);
  } else {
    lexer.Expect("[");
    lexer.List("]", [&] { lexer.Accept("[") ? lexer.List("]", element) : element(); });
  }
  return values;
}

void Dictionary::Parse(Lexer& lexer, std::string_view close) {
  lexer.List(close, [&] {
    if (!lexer.At(Kind::kWord) && !lexer.At(Kind::kString)) lexer.Unexpected("an attribute's name");
    const std::string_view name = Unquoted(lexer.Next().text);
    if (!lexer.Accept("=") && !lexer.Accept(":")) return Add(name, name);
    const Token first = lexer.Peek();
    do {
      lexer.SkipItem();
    } while (!lexer.At(",") && !lexer.At(close));
    Add(name, lexer.Since(first));
  });
}

std::optional<std::string_view> Dictionary::Find(const Key& key) const {
  for (const auto& [name, value] : entries_) {
    if (name == key.generic || (name == key.pretty && !name.empty())) return value;
  }
  return std::nullopt;
}

std::string_view Dictionary::Text(const Key& key) const {
  if (const auto value = Find(key)) return *value;
  Fail("the attribute {} is missing", key.generic);
}

int64_t Dictionary::Integer(const Key& key, std::optional<int64_t> fallback) const {
  if (fallback && !Find(key)) return *fallback;
  Lexer lexer(Text(key));
  return ParseInteger(lexer);
}

Ints Dictionary::Integers(const Key& key, std::optional<Ints> fallback) const {
  if (fallback && !Find(key)) return *fallback;
  Lexer lexer(Text(key));
  return ParseIntegers(lexer);
}

int Dictionary::Choice(const Key& key, std::span<const std::string_view> names) const {
  Lexer lexer(Text(key));
  if (lexer.At(Kind::kHash)) {
    lexer.Next();
    lexer.Expect("<");
    if (std::ranges::find(names, lexer.Peek().text) == names.end()) lexer.Next();
  }
  const auto found = std::ranges::find(names, lexer.Peek().text);
  if (found == names.end()) lexer.Unexpected(Format("a {} such as {}", key.generic, names[0]));
  return static_cast<int>(found - names.begin());
}

Dictionary Dictionary::Nested(const Key& key) const {
  if (!Find(key)) return {};
  Lexer lexer(Text(key));
  return ParseFields(lexer);
}

std::vector<Dictionary> Dictionary::NestedList(const Key& key) const {
  std::vector<Dictionary> list;
  Lexer lexer(Find(key).value_or("[]"));
  lexer.Expect("[");
  lexer.List("]", [&] { list.push_back(ParseFields(lexer)); });
  return list;
}

}  // namespace tenzr::stablehlo
