// SPDX-License-Identifier: Apache-2.0
// Text is put in lower case, loses its accents, and is cut into words and then into known pieces.

#include "word_pieces.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "hub/files.h"
#include "tenzr/common/error.h"

namespace {

constexpr size_t kMaxWordBytes = 400;

// Punctuation and ideographs are words by themselves.
bool StandsAlone(UChar32 letter) {
  return (letter < 128 && std::ispunct(letter) != 0) || u_ispunct(letter) != 0 ||
         u_hasBinaryProperty(letter, UCHAR_UNIFIED_IDEOGRAPH) != 0;
}

std::vector<std::string> Words(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
  if (U_FAILURE(status) != 0) throw tenzr::Error(u_errorName(status));
  const icu::UnicodeString plain = decomposer->normalize(
      icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()), status);
  std::vector<std::string> words(1);
  for (int32_t i = 0; i < plain.length(); i = plain.moveIndex32(i, 1)) {
    const UChar32 letter = plain.char32At(i);
    const bool is_space = u_isUWhiteSpace(letter) != 0;
    if (is_space || StandsAlone(letter)) words.emplace_back();
    if (is_space || (U_GET_GC_MASK(letter) & (U_GC_MN_MASK | U_GC_C_MASK)) != 0) continue;
    icu::UnicodeString(letter).toUTF8String(words.back());
    if (StandsAlone(letter)) words.emplace_back();
  }
  return words;
}

}  // namespace

WordPieces::WordPieces(const std::filesystem::path& path)
    : ids_(hub::ReadJson(path).at("model").at("vocab")) {}

std::vector<int64_t> WordPieces::Encode(const std::string& text) const {
  std::vector<int64_t> ids = {ids_.at("[CLS]")};
  for (const std::string& word : Words(text)) EncodeWord(word, ids);
  ids.push_back(ids_.at("[SEP]"));
  return ids;
}

// Takes the longest known piece each time. A word that cannot be finished is unknown as a whole.
void WordPieces::EncodeWord(const std::string& word, std::vector<int64_t>& ids) const {
  const size_t before = ids.size();
  for (size_t start = 0; start < word.size();) {
    const auto piece = [&](size_t length) {
      return (start > 0 ? "##" : "") + word.substr(start, length);
    };
    size_t length = word.size() > kMaxWordBytes ? 0 : word.size() - start;
    while (length > 0 && !ids_.contains(piece(length))) --length;
    if (length == 0) {
      ids.resize(before);
      return ids.push_back(ids_.at("[UNK]"));
    }
    ids.push_back(ids_.at(piece(length)));
    start += length;
  }
}
