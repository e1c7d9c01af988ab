// SPDX-License-Identifier: Apache-2.0
// Text is put in lower case, loses its accents, and is cut into words and then into known pieces.

#include "word_pieces.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uniset.h>

#include <algorithm>

#include "hub/files.h"
#include "tenzr/common/error.h"

namespace {

constexpr int kMaxWordLetters = 100;

void Check(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw tenzr::Error(u_errorName(status));
}

icu::UnicodeSet Letters(const char* pattern) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeSet set(icu::UnicodeString::fromUTF8(pattern), status);
  Check(status);
  return set;
}

// Hugging Face's tokenizers has the categories of Unicode 8 and the decompositions of Unicode 9. To
// it, a later character is a plain letter. The few listed by number have changed category since.
struct Alphabet {
  icu::UnicodeSet dropped = Letters(R"([[[:Cc:][:Cf:][:Co:]\uFFFD] & [:age=8.0:] - [\t\n\r]])");
  icu::UnicodeSet decomposed = Letters("[:age=9.0:]");
  icu::UnicodeSet accents =
      Letters(R"([[[:Mn:]\u1734\U0001171E] & [:age=8.0:] - [\u1885\u1886\uA9BD\U000111C9]])");
  icu::UnicodeSet punctuation =
      Letters(R"([[[:P:] & [:age=8.0:]] [!-/ \:-@ \[-` \{-~ \u166D\U000111C9]])");
  // Its list lacks U+2B820 to U+2B91F, and the blocks from U+2CEB0 on.
  icu::UnicodeSet ideographs =
      Letters(R"([\u3400-\u4DBF \u4E00-\u9FFF \uF900-\uFAFF \U00020000-\U0002A6DF)"
              R"( \U0002A700-\U0002B81F \U0002B920-\U0002CEAF \U0002F800-\U0002FA1F])");
};

// Without control characters, with spaces around ideographs, and with accents as separate marks.
icu::UnicodeString Decomposed(std::string_view text, const Alphabet& alphabet) {
  const auto given = icu::UnicodeString::fromUTF8(text);
  icu::UnicodeString clean;
  for (int32_t i = 0; i < given.length(); i = given.moveIndex32(i, 1)) {
    const UChar32 letter = given.char32At(i);
    if (alphabet.ideographs.contains(letter) != 0) {
      clean.append(u' ').append(letter).append(u' ');
    } else if (alphabet.dropped.contains(letter) == 0) {
      clean.append(letter);
    }
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfd = icu::Normalizer2::getNFDInstance(status);
  Check(status);
  icu::UnicodeString decomposed;
  icu::FilteredNormalizer2(*nfd, alphabet.decomposed).normalize(clean, decomposed, status);
  Check(status);
  return decomposed;
}

// Some may be empty. A punctuation mark is a word by itself.
std::vector<std::string> Words(std::string_view text) {
  static const Alphabet kAlphabet;
  const icu::UnicodeString plain = Decomposed(text, kAlphabet);
  std::vector<std::string> words(1);
  for (int32_t i = 0; i < plain.length(); i = plain.moveIndex32(i, 1)) {
    const UChar32 letter = plain.char32At(i);
    const bool is_space = u_isUWhiteSpace(letter) != 0;
    const bool stands_alone = kAlphabet.punctuation.contains(letter) != 0;
    if (is_space || stands_alone) words.emplace_back();
    if (is_space || kAlphabet.accents.contains(letter) != 0) continue;
    // Letter by letter, so a capital sigma at the end of a word does not take its final form.
    icu::UnicodeString(u_tolower(letter)).toUTF8String(words.back());
    if (stands_alone) words.emplace_back();
  }
  return words;
}

}  // namespace

WordPieces::WordPieces(const std::filesystem::path& path) {
  const nlohmann::json file = hub::ReadJson(path);
  const auto setting = [&](const char* name) {
    return file.value(nlohmann::json::json_pointer(name), nlohmann::json());
  };
  if (setting("/model/type") != "WordPiece" || setting("/normalizer/lowercase") != true) {
    throw tenzr::Error(path.string() + " is not the WordPiece tokeniser of an uncased BERT");
  }
  file.at("model").at("vocab").get_to(ids_);
  for (const nlohmann::json& token : setting("/added_tokens")) {
    special_ids_.emplace(token.at("content"), token.at("id"));
  }
  special_ids_.erase("");
}

std::vector<int64_t> WordPieces::Encode(std::string_view text) const {
  std::vector<int64_t> ids = {ids_.at("[CLS]")};
  size_t done = 0;
  const auto encode_up_to = [&](size_t end) {
    for (const std::string& word : Words(text.substr(done, end - done))) EncodeWord(word, ids);
  };
  for (size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
    for (const auto& [token, id] : special_ids_) {
      if (!text.substr(at).starts_with(token)) continue;
      encode_up_to(at);
      ids.push_back(id);
      done = at + token.size();
      break;
    }
  }
  encode_up_to(text.size());
  ids.push_back(ids_.at("[SEP]"));
  return ids;
}

// Takes the longest known piece each time. A word that cannot be finished is unknown as a whole.
void WordPieces::EncodeWord(const std::string& word, std::vector<int64_t>& ids) const {
  const size_t before = ids.size();
  const bool is_too_long = icu::UnicodeString::fromUTF8(word).countChar32() > kMaxWordLetters;
  for (size_t start = 0; start < word.size();) {
    const auto piece = [&](size_t length) {
      return (start > 0 ? "##" : "") + word.substr(start, length);
    };
    size_t length = is_too_long ? 0 : word.size() - start;
    while (length > 0 && !ids_.contains(piece(length))) --length;
    if (length == 0) {
      ids.resize(before);
      return ids.push_back(ids_.at("[UNK]"));
    }
    ids.push_back(ids_.at(piece(length)));
    start += length;
  }
}
