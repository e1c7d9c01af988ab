// SPDX-License-Identifier: Apache-2.0
// Splits MLIR text into tokens.
#pragma once

#include <string_view>

#include "common/format.h"

namespace tenzr::stablehlo {

// Brackets, regions and calls nest at most this deep, which bounds every recursion of the importer.
inline constexpr int kMaxNesting = 100;

// An error at a place in the text. Every piece of syntax is a view of the text, so knows its place.
struct SourceError {
  const char* where;
  std::string message;
};

template <class... Args>
[[noreturn]] void FailAt(std::string_view place, std::string_view format, const Args&... args) {
  throw SourceError{place.data(), Format(format, args...)};
}

// The start of `text`, fit to be quoted in an error.
std::string Excerpt(std::string_view text);

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kWord,
    kNumber,
    kString,  // With its quotes.
    kValue,   // %name
    kSymbol,  // @name
    kHash,    // #name
    kBang,    // !name
    kLabel,   // ^name
    kPunctuation,
  };
  Kind kind = Kind::kEnd;
  bool starts_line = false;
  std::string_view text;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text) : end_(text.data() + text.size()) { Seek(text.data()); }

  const Token& Peek() const { return token_; }
  bool At(Token::Kind kind) const { return token_.kind == kind; }
  bool At(std::string_view text) const { return token_.text == text; }
  Token Next();
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  std::string_view Expect(Token::Kind kind, std::string_view what);
  int64_t ExpectInteger();
  [[noreturn]] void Unexpected(std::string_view wanted) const;

  // Calls `item` for each of the comma-separated items before `close`, and takes that.
  template <class F>
  void List(std::string_view close, const F& item) {
    if (Accept(close)) return;
    do {
      item();
    } while (Accept(","));
    if (!Accept(close)) Unexpected(Format("',' or '{}'", close));
  }

  // Takes one token, or an opening bracket and everything up to its match.
  void SkipItem();
  // The text from `first` to the last token taken.
  std::string_view Since(const Token& first) const { return {first.text.data(), taken_end_}; }

  // For what does not split into tokens, like "2x3xf32": the text left, and a place to go on from.
  std::string_view Rest() const { return {token_.text.data(), end_}; }
  void Seek(const char* position);

 private:
  const char* SkipSpace(const char* p);
  const char* StringEnd(const char* quote) const;
  const char* NumberEnd(const char* p) const;
  const char* NameEnd(const char* p, bool with_dashes) const;

  const char* end_;
  const char* taken_end_ = nullptr;
  Token token_;
};

// A string or symbol without its quotes and sigil.
std::string_view Unquoted(std::string_view text);

}  // namespace tenzr::stablehlo
