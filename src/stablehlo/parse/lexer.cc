// SPDX-License-Identifier: Apache-2.0
// Splits MLIR text into tokens.

#include "stablehlo/parse/lexer.h"

#include <charconv>

namespace tenzr::stablehlo {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kOpening = "([{<";
constexpr std::string_view kClosing = ")]}>";

// <cctype> depends on the locale.
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool IsPrintable(char c) { return c >= ' ' && c <= '~'; }

Kind KindOfSigil(char c) {
  constexpr Kind kKinds[] = {Kind::kValue, Kind::kSymbol, Kind::kHash, Kind::kBang, Kind::kLabel};
  const size_t position = std::string_view("%@#!^").find(c);
  return position == std::string_view::npos ? Kind::kPunctuation : kKinds[position];
}

}  // namespace

std::string Excerpt(std::string_view text) {
  constexpr size_t kMaxLength = 60;
  std::string excerpt(text.substr(0, kMaxLength));
  for (char& c : excerpt) c = IsPrintable(c) ? c : '?';
  return text.size() > kMaxLength ? excerpt + "..." : excerpt;
}

std::string_view Unquoted(std::string_view text) {
  if (text.starts_with('@')) text.remove_prefix(1);
  return text.size() >= 2 && text.front() == '"' ? text.substr(1, text.size() - 2) : text;
}

const char* Lexer::SkipSpace(const char* p) {
  token_.starts_line = false;
  for (bool in_comment = false; p != end_; ++p) {
    if (*p == '\n' || *p == '\r') {
      token_.starts_line = true;
      in_comment = false;
    } else if (*p == '/' && p + 1 != end_ && p[1] == '/') {
      in_comment = true;
    } else if (*p != ' ' && *p != '\t' && !in_comment) {
      break;
    }
  }
  return p;
}

const char* Lexer::StringEnd(const char* quote) const {
  for (const char* p = quote + 1; p != end_ && *p != '\n'; ++p) {
    if (*p == '"') return p + 1;
    if (*p == '\\' && p + 1 != end_) ++p;
  }
  FailAt({quote, 1}, "this string has no closing quote");
}

// Takes whatever looks like a number; whoever needs its value checks the digits.
const char* Lexer::NumberEnd(const char* p) const {
  for (++p; p != end_; ++p) {
    const bool is_exponent_sign = (*p == '+' || *p == '-') && (p[-1] == 'e' || p[-1] == 'E');
    if (!IsDigit(*p) && !IsLetter(*p) && *p != '.' && !is_exponent_sign) break;
  }
  return p;
}

const char* Lexer::NameEnd(const char* p, bool with_dashes) const {
  while (p != end_ &&
         (IsLetter(*p) || IsDigit(*p) || *p == '.' || *p == '$' || (with_dashes && *p == '-'))) {
    ++p;
  }
  return p;
}

void Lexer::Seek(const char* position) {
  taken_end_ = position;
  const char* p = SkipSpace(position);
  const std::string_view rest(p, end_);
  const auto take = [&](Kind kind, const char* token_end) {
    token_.kind = kind;
    token_.text = {p, token_end};
  };
  if (rest.empty()) return take(Kind::kEnd, p);
  if (IsLetter(*p)) return take(Kind::kWord, NameEnd(p, false));
  if (IsDigit(*p) || (*p == '-' && rest.size() > 1 && IsDigit(p[1]))) {
    return take(Kind::kNumber, NumberEnd(p));
  }
  if (*p == '"') return take(Kind::kString, StringEnd(p));
  if (rest.starts_with("->")) return take(Kind::kPunctuation, p + 2);
  if (rest.starts_with("{-#") || rest.starts_with("#-}")) return take(Kind::kPunctuation, p + 3);
  if (rest.starts_with("@\"")) return take(Kind::kSymbol, StringEnd(p + 1));
  if (!IsPrintable(*p)) {
    FailAt(rest, "unexpected byte 0x{:02X}; a program is UTF-8 text", static_cast<uint8_t>(*p));
  }
  const Kind kind = KindOfSigil(*p);
  take(kind, kind == Kind::kPunctuation ? p + 1 : NameEnd(p + 1, kind == Kind::kValue));
}

Token Lexer::Next() {
  const Token token = token_;
  Seek(token.text.data() + token.text.size());
  return token;
}

bool Lexer::Accept(std::string_view text) {
  if (!At(text)) return false;
  Next();
  return true;
}

void Lexer::Expect(std::string_view text) {
  if (!Accept(text)) Unexpected(Format("'{}'", text));
}

std::string_view Lexer::Expect(Kind kind, std::string_view what) {
  if (!At(kind)) Unexpected(what);
  return Next().text;
}

int64_t Lexer::ExpectInteger() {
  int64_t value = 0;
  const char* end = token_.text.data() + token_.text.size();
  const auto [stop, error] = std::from_chars(token_.text.data(), end, value);
  if (error != std::errc() || stop != end) Unexpected("a 64-bit integer");
  Next();
  return value;
}

void Lexer::Unexpected(std::string_view wanted) const {
  if (At(Kind::kEnd)) FailAt(token_.text, "expected {}, but the text ends", wanted);
  FailAt(token_.text, "expected {}, got '{}'", wanted, Excerpt(token_.text));
}

void Lexer::SkipItem() {
  std::string awaited;
  do {
    const char c = At(Kind::kPunctuation) ? token_.text[0] : '\0';
    if (const size_t bracket = kOpening.find(c); bracket != std::string_view::npos) {
      if (awaited.size() == kMaxNesting) {
        FailAt(token_.text, "brackets nest more than {} deep", kMaxNesting);
      }
      awaited += kClosing[bracket];
    } else if (At(Kind::kEnd) || kClosing.find(c) != std::string_view::npos) {
      if (awaited.empty()) Unexpected("a value");
      if (c != awaited.back()) Unexpected(Format("'{}'", awaited.back()));
      awaited.pop_back();
    }
    Next();
  } while (!awaited.empty());
}

}  // namespace tenzr::stablehlo
