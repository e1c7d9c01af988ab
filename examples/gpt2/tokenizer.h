// SPDX-License-Identifier: Apache-2.0
// GPT-2's byte-pair encoding, between UTF-8 text and token ids.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpt2 {

class Tokenizer {
 public:
  // Reads vocab.json and merges.txt.
  explicit Tokenizer(const std::filesystem::path& folder);

  // Throws tenzr::Error unless the text is UTF-8. "<|endoftext|>" is one token.
  std::vector<int> Encode(std::string_view text) const;
  // A token's bytes, which may start or end inside a character.
  const std::string& Bytes(int id) const;

  int size() const { return static_cast<int>(bytes_.size()); }
  int end_of_text() const { return end_of_text_; }

 private:
  struct Merge {
    int rank, result;  // Lower ranks are merged first.
  };

  void EncodeWord(std::string_view word, std::vector<int>& ids) const;

  std::vector<std::string> bytes_;
  std::array<int, 256> id_of_byte_;
  std::map<std::pair<int, int>, Merge> merges_;
  int end_of_text_;
};

// Removes and returns the bytes as UTF-8, with U+FFFD for any that are not. A character that is
// cut short at the end stays behind, unless no more bytes will follow.
std::string TakeText(std::string& bytes, bool is_last);

}  // namespace gpt2
