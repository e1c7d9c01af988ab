// SPDX-License-Identifier: Apache-2.0
// Reads constants: one value, nested lists, or hexadecimal bytes.

#include "stablehlo/parse/literal.h"

#include <charconv>
#include <cstring>
#include <optional>

#include "stablehlo/parse/types.h"

namespace tenzr::stablehlo {
namespace {

using detail::Tensor;

template <class T, class... Base>
bool ParseWhole(std::string_view text, T& value, Base... base) {
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && stop == text.data() + text.size();
}

// The bits of an integer, or of a float in hexadecimal. As in MLIR, i8 takes both -1 and 255.
std::optional<uint64_t> BitsOf(std::string_view text, DType dtype) {
  if (dtype == DType::kBool && (text == "true" || text == "false")) return text == "true";
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const bool hex = text.starts_with("0x");
  uint64_t magnitude = 0;
  if (!ParseWhole(text.substr(hex ? 2 : 0), magnitude, hex ? 16 : 10)) return std::nullopt;
  const uint64_t largest = dtype == DType::kBool ? 1 : UINT64_MAX >> (64 - 8 * SizeOf(dtype));
  if (!negative) return magnitude <= largest ? std::optional(magnitude) : std::nullopt;
  if (!IsSignedInteger(dtype) || magnitude > largest / 2 + 1) return std::nullopt;
  return -magnitude;
}

bool StoreDecimal(std::string_view text, DType dtype, std::byte* out) {
  double value = 0;
  if (!ParseWhole(text, value)) return false;
  const auto store = [&](auto element) { std::memcpy(out, &element, sizeof(element)); };
  if (dtype == DType::kFloat64) store(value);
  if (dtype == DType::kFloat32) store(static_cast<float>(value));
  if (dtype == DType::kFloat16) store(Float16(static_cast<float>(value)));
  if (dtype == DType::kBFloat16) store(BFloat16(static_cast<float>(value)));
  return true;
}

void ParseElement(Lexer& lexer, DType dtype, std::byte* out) {
  if (IsComplex(dtype)) {
    const DType part = detail::RealOf(dtype);
    lexer.Expect("(");
    ParseElement(lexer, part, out);
    lexer.Expect(",");
    ParseElement(lexer, part, out + SizeOf(part));
    lexer.Expect(")");
    return;
  }
  const std::string_view text = lexer.Peek().text;
  if (IsFloating(dtype) && !text.starts_with("0x")) {
    if (!StoreDecimal(text, dtype, out)) lexer.Unexpected(Format("a value of type {}", dtype));
  } else {
    const std::optional<uint64_t> bits = BitsOf(text, dtype);
    if (!bits) lexer.Unexpected(Format("a value of type {}", dtype));
    std::memcpy(out, &*bits, SizeOf(dtype));
  }
  lexer.Next();
}

void ParseLists(Lexer& lexer, const ArrayType& type, int64_t axis, std::byte*& out) {
  if (axis == type.shape.Rank()) {
    ParseElement(lexer, type.dtype, out);
    out += SizeOf(type.dtype);
    return;
  }
  const Token first = lexer.Peek();
  const int64_t size = type.shape.Dim(axis);
  const auto mismatch = [&] {
    FailAt(first.text, "axis {} of {} needs a list of {} items", axis, type, size);
  };
  int64_t count = 0;
  lexer.Expect("[");
  lexer.List("]", [&] {
    if (count++ == size) mismatch();
    ParseLists(lexer, type, axis + 1, out);
  });
  if (count != size) mismatch();
}

std::string_view HexDigits(std::string_view quoted) {
  const std::string_view text = Unquoted(quoted);
  if (!text.starts_with("0x") || text.size() % 2 != 0) {
    FailAt(quoted, "expected \"0x\" and pairs of hexadecimal digits");
  }
  return text.substr(2);
}

uint8_t HexByte(std::string_view digits, int64_t index) {
  uint8_t byte = 0;
  const std::string_view pair = digits.substr(2 * index, 2);
  if (!ParseWhole(pair, byte, 16)) FailAt(pair, "expected hexadecimal digits");
  return byte;
}

// Little-endian elements. Booleans take a byte each, or in older files a bit.
Tensor FromHex(std::string_view digits, const ArrayType& type) {
  const int64_t bytes = std::ssize(digits) / 2;
  const bool is_bool = type.dtype == DType::kBool;
  const bool is_whole = bytes == type.NumBytes();
  const bool is_packed = is_bool && !is_whole && bytes == (type.NumBytes() + 7) / 8;
  if (!is_whole && !is_packed && bytes != SizeOf(type.dtype)) {
    FailAt(digits, "{} takes {} bytes, got {}", type, type.NumBytes(), bytes);
  }
  const Tensor value = Tensor::Allocate(is_whole || is_packed ? type : ArrayType{{}, type.dtype});
  auto* out = value.data<uint8_t>();
  for (int64_t i = 0, count = value.type.NumBytes(); i < count; ++i) {
    const uint8_t byte = is_packed ? (HexByte(digits, i / 8) >> (i % 8)) & 1 : HexByte(digits, i);
    out[i] = is_bool ? byte != 0 : byte;
  }
  return value;
}

Tensor ParseResource(Lexer& lexer, const ArrayType& type, const Resources& resources) {
  const std::string_view name = lexer.Next().text;
  const auto found = resources.find(Unquoted(name));
  if (found == resources.end()) {
    FailAt(name, "the data of {} is not in the text; print the module without eliding constants",
           Excerpt(name));
  }
  // A blob opens with its alignment, as four bytes.
  const std::string_view digits = HexDigits(found->second);
  return FromHex(digits.substr(std::min<size_t>(8, digits.size())), type);
}

Tensor ParseDense(Lexer& lexer, const ArrayType& type) {
  if (lexer.At(Token::Kind::kString)) return FromHex(HexDigits(lexer.Next().text), type);
  if (lexer.At(">") && type.shape.NumElements() == 0) return Tensor::Allocate(type);
  if (lexer.At("[") && type.shape.NumElements() > std::ssize(lexer.Rest())) {
    FailAt(lexer.Peek().text, "too few values for {}", type);
  }
  const Tensor value = Tensor::Allocate(lexer.At("[") ? type : ArrayType{{}, type.dtype});
  std::byte* out = value.data();
  ParseLists(lexer, value.type, 0, out);
  return value;
}

}  // namespace

double ParseFloat(std::string_view text) {
  double value = 0;
  if (!ParseWhole(text, value)) FailAt(text, "expected a number, got '{}'", Excerpt(text));
  return value;
}

Tensor ParseLiteral(std::string_view text, const ArrayType& type, const Resources& resources) {
  Lexer lexer(text);
  const bool is_resource = lexer.Accept("dense_resource");
  if (!is_resource) lexer.Expect("dense");
  lexer.Expect("<");
  Tensor value = is_resource ? ParseResource(lexer, type, resources) : ParseDense(lexer, type);
  lexer.Expect(">");
  if (lexer.Accept(":") && !ParseType(lexer).Admits(type))
    FailAt(text, "the value must have the result's type, {}", type);
  return value;
}

}  // namespace tenzr::stablehlo
