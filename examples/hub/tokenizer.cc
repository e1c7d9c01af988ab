// SPDX-License-Identifier: Apache-2.0
// Cuts text into words by Unicode's classes, then merges each word's bytes pair by pair.

#include "hub/tokenizer.h"

#include <unicode/regex.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "hub/files.h"
#include "tenzr/common/error.h"

namespace hub {
namespace {

using tenzr::Error;

constexpr char16_t kDigitOrOthers[] = uR"(\p{N}|\P{N}+)";
// A contraction; letters, digits or other signs, with one space before; or white space.
constexpr char16_t kWord[] =
    uR"('(?:[sdmt]|ll|re|ve)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)";

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// The files spell a printable Latin-1 byte as itself, and the others as U+0100 onwards.
std::map<char16_t, char> BytesBySpelling() {
  std::map<char16_t, char> bytes;
  char16_t spare = 0x100;
  for (char16_t byte = 0; byte < 256; ++byte) {
    const bool is_printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    bytes[is_printable ? byte : spare++] = static_cast<char>(byte);
  }
  return bytes;
}

std::vector<std::string> Matches(const char16_t* pattern, std::string_view bytes) {
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(bytes);
  if (ToUtf8(text) != bytes) throw Error("the text is not UTF-8");
  UErrorCode status = U_ZERO_ERROR;
  icu::RegexMatcher matcher(pattern, text, 0, status);
  std::vector<std::string> words;
  while (matcher.find(status)) words.push_back(ToUtf8(matcher.group(status)));
  if (U_FAILURE(status)) throw Error(std::string("cannot cut the text: ") + u_errorName(status));
  return words;
}

}  // namespace

Tokenizer::Tokenizer(const std::filesystem::path& folder, const TokenizerOptions& options)
    : splits_digits_(options.splits_digits) {
  const nlohmann::json vocabulary = ReadJson(folder / "vocab.json");
  const auto id_of = [&](const std::string& token) {
    const auto found = vocabulary.find(token);
    if (found == vocabulary.end() || !found->is_number_unsigned() || *found >= vocabulary.size()) {
      throw Error((folder / "vocab.json").string() + " has no valid id for '" + token + "'");
    }
    return found->get<int>();
  };
  const std::map<char16_t, char> byte_of = BytesBySpelling();
  for (const auto& [spelling, byte] : byte_of) {
    const std::string token = ToUtf8(spelling);
    if (vocabulary.contains(token)) id_of_byte_[static_cast<uint8_t>(byte)] = id_of(token);
  }
  for (const std::string& token : options.special_tokens) special_ids_[token] = id_of(token);
  special_ids_.erase("");
  bytes_.resize(vocabulary.size());
  for (const auto& entry : vocabulary.items()) {
    const icu::UnicodeString spelling = icu::UnicodeString::fromUTF8(entry.key());
    std::string& bytes = bytes_[id_of(entry.key())];
    for (int i = 0; i < spelling.length(); ++i) {
      if (!byte_of.contains(spelling[i])) throw Error("'" + entry.key() + "' is no GPT-2 token");
      bytes += byte_of.at(spelling[i]);
    }
  }

  std::ifstream merges(folder / "merges.txt");
  std::string line, left, right;
  for (int rank = 0; std::getline(merges, line); ++rank) {
    const bool is_header = rank == 0 && line.find("#version") != std::string::npos;
    if (is_header || !(std::istringstream(line) >> left >> right)) continue;
    merges_.insert({{id_of(left), id_of(right)}, {rank, id_of(left + right)}});
  }
  if (merges_.empty()) throw Error("cannot read merges from " + (folder / "merges.txt").string());
}

void Tokenizer::EncodeWord(std::string_view word, std::vector<int>& ids) const {
  std::map<size_t, int> tokens;  // By their first byte.
  for (size_t i = 0; i < word.size(); ++i) {
    if (const std::optional<int> id = id_of_byte_[static_cast<uint8_t>(word[i])]) tokens[i] = *id;
  }
  const auto merge_at = [&](auto left) -> const Merge* {
    if (left == tokens.end() || std::next(left) == tokens.end()) return nullptr;
    const auto found = merges_.find({left->second, std::next(left)->second});
    return found == merges_.end() ? nullptr : &found->second;
  };
  std::set<std::pair<int, size_t>> queue;  // The rank and place of each pair that may merge.
  const auto consider = [&](auto left) {
    if (const Merge* merge = merge_at(left)) queue.emplace(merge->rank, left->first);
  };
  for (auto left = tokens.begin(); left != tokens.end(); ++left) consider(left);
  while (!queue.empty()) {
    const auto [rank, place] = queue.extract(queue.begin()).value();
    const auto left = tokens.find(place);
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // An earlier merge took one of the two.
    left->second = merge->result;
    tokens.erase(std::next(left));
    consider(left);
    if (left != tokens.begin()) consider(std::prev(left));
  }
  for (const auto& [place, id] : tokens) ids.push_back(id);
}

void Tokenizer::EncodePlain(std::string_view text, std::vector<int>& ids) const {
  const std::vector<std::string> parts =
      splits_digits_ ? Matches(kDigitOrOthers, text) : std::vector{std::string(text)};
  for (const std::string& part : parts) {
    for (const std::string& word : Matches(kWord, part)) EncodeWord(word, ids);
  }
}

std::vector<int> Tokenizer::Encode(std::string_view text) const {
  std::vector<int> ids;
  size_t plain = 0;  // Where the text since the last special token starts.
  for (size_t place = 0; place < text.size();) {
    // Of those that start here, the last in order is the longest.
    const auto special = std::find_if(
        special_ids_.rbegin(), special_ids_.rend(),
        [&](const auto& entry) { return text.substr(place).starts_with(entry.first); });
    if (special == special_ids_.rend()) {
      ++place;
      continue;
    }
    EncodePlain(text.substr(plain, place - plain), ids);
    ids.push_back(special->second);
    plain = place += special->first.size();
  }
  EncodePlain(text.substr(plain), ids);
  return ids;
}

const std::string& Tokenizer::Bytes(int id) const {
  if (id >= size()) throw Error("vocab.json has no token " + std::to_string(id));
  return bytes_[id];
}

std::string TakeText(std::string& bytes, bool is_last) {
  auto length = static_cast<int32_t>(bytes.size());
  if (!is_last) U8_TRUNCATE_IF_INCOMPLETE(bytes.data(), 0, length);
  std::string text = ToUtf8(icu::UnicodeString::fromUTF8({bytes.data(), length}));
  bytes.erase(0, length);
  return text;
}

}  // namespace hub
