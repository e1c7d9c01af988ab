// SPDX-License-Identifier: Apache-2.0
// The tokeniser of an uncased BERT.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

class WordPieces {
 public:
  // From a tokenizer.json.
  explicit WordPieces(const std::filesystem::path& path);

  // The ids of UTF-8 text, between those of [CLS] and [SEP].
  std::vector<int64_t> Encode(const std::string& text) const;

 private:
  void EncodeWord(const std::string& word, std::vector<int64_t>& ids) const;

  std::unordered_map<std::string, int64_t> ids_;
};
