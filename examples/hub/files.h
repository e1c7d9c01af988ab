// SPDX-License-Identifier: Apache-2.0
// A model's files: fetching them from Hugging Face, and reading its JSON.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace hub {

// The folder in the user's cache that holds a repository such as "openai-community/gpt2".
// Downloads the files that are not there yet, from $HF_ENDPOINT if that is set.
std::filesystem::path Download(const std::string& repository,
                               const std::vector<std::string>& files);

// Throws tenzr::Error, naming the file, unless it holds a JSON object.
nlohmann::json ReadJson(const std::filesystem::path& path);

// Reads a model's config.json. Throws unless each of `fixed` is absent or has that value, and each
// of `sizes` is a positive integer.
nlohmann::json ReadConfig(const std::filesystem::path& path, const nlohmann::json& fixed,
                          const std::vector<std::string>& sizes);

}  // namespace hub
