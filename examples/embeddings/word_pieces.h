// SPDX-License-Identifier: Apache-2.0
// The tokeniser of an uncased BERT.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

class WordPieces {
 public:
  // From a tokenizer.json. Throws if that is of another kind.
  explicit WordPieces(const std::filesystem::path& path);

  // The ids of UTF-8 text, between those of [CLS] and [SEP], as Hugging Face's tokenizers gives
  // them. A special token in the text, such as [MASK], stands for itself.
  std::vector<int64_t> Encode(std::string_view text) const;

 private:
  void EncodeWord(const std::string& word, std::vector<int64_t>& ids) const;

  std::unordered_map<std::string, int64_t> ids_;
  std::map<std::string, int64_t, std::greater<>> special_ids_;  // A token precedes its prefixes.
};
