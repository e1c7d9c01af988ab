// SPDX-License-Identifier: Apache-2.0
// GPT-2's byte-pair encoding, between UTF-8 text and token ids.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hub {

struct TokenizerOptions {
  std::vector<std::string> special_tokens;  // Each is one token, wherever it appears.
  bool splits_digits = false;               // Whether each digit is a word by itself.
};

class Tokenizer {
 public:
  // Reads vocab.json and merges.txt.
  Tokenizer(const std::filesystem::path& folder, const TokenizerOptions& options);

  // Throws tenzr::Error unless the text is UTF-8. A byte that has no token is left out.
  std::vector<int> Encode(std::string_view text) const;
  // A token's bytes, which may start or end inside a character.
  const std::string& Bytes(int id) const;

  int size() const { return static_cast<int>(bytes_.size()); }

 private:
  struct Merge {
    int rank, result;  // Lower ranks are merged first.
  };

  void EncodePlain(std::string_view text, std::vector<int>& ids) const;
  void EncodeWord(std::string_view word, std::vector<int>& ids) const;

  std::vector<std::string> bytes_;
  std::array<std::optional<int>, 256> id_of_byte_;
  std::map<std::pair<int, int>, Merge> merges_;
  std::map<std::string, int> special_ids_;
  bool splits_digits_;
};

// Removes and returns the bytes as UTF-8, with U+FFFD for any that are not. A character that is
// cut short at the end stays behind, unless no more bytes will follow.
std::string TakeText(std::string& bytes, bool is_last);

}  // namespace hub
