// SPDX-License-Identifier: Apache-2.0
// Downloads with libcurl.

#include "hub/files.h"

#include <curl/curl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "tenzr/common/error.h"

namespace hub {
namespace {

namespace fs = std::filesystem;

std::string Setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// The file gets its name only when it is whole.
void Fetch(const std::string& url, const fs::path& path) {
  std::fprintf(stderr, "downloading %s to %s\n", url.c_str(), path.c_str());
  const std::string partial = path.string() + "." + std::to_string(getpid()) + ".part";
  std::FILE* file = std::fopen(partial.c_str(), "wb");
  if (file == nullptr) throw tenzr::Error("cannot write " + partial + ": " + std::strerror(errno));
  char reason[CURL_ERROR_SIZE] = "";
  CURL* curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 300L);
  const CURLcode result = curl_easy_perform(curl);
  curl_easy_cleanup(curl);
  const bool is_written = std::fclose(file) == 0;
  if (result != CURLE_OK || !is_written) {
    fs::remove(partial);
    throw tenzr::Error("cannot download " + url + ": " +
                       (result != CURLE_OK ? reason : "the file could not be written"));
  }
  fs::rename(partial, path);
}

}  // namespace

fs::path Download(const std::string& repository, const std::vector<std::string>& files) {
  const std::string source = Setting("HF_ENDPOINT", "https://huggingface.co") + "/" + repository;
  std::string name = repository;
  std::ranges::replace(name, '/', '+');
  fs::path folder = Setting("XDG_CACHE_HOME", Setting("HOME", ".") + "/.cache") + "/tenzr/" + name;
  for (const std::string& file : files) {
    fs::create_directories((folder / file).parent_path());
    if (!fs::exists(folder / file)) Fetch(source + "/resolve/main/" + file, folder / file);
  }
  return folder;
}

nlohmann::json ReadJson(const fs::path& path) {
  std::ifstream file(path);
  if (!file) throw tenzr::Error("cannot open " + path.string());
  nlohmann::json json = nlohmann::json::parse(file, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) throw tenzr::Error(path.string() + " does not hold a JSON object");
  return json;
}

nlohmann::json ReadConfig(const fs::path& path, const nlohmann::json& fixed,
                          const std::vector<std::string>& sizes) {
  nlohmann::json config = ReadJson(path);
  for (const auto& [name, value] : fixed.items()) {
    if (config.contains(name) && config[name] != value) {
      throw tenzr::Error(path.string() + ": " + name + " must be " + value.dump());
    }
  }
  for (const std::string& name : sizes) {
    if (!config[name].is_number_unsigned() || config[name] == 0 || config[name] > INT32_MAX) {
      throw tenzr::Error(path.string() + ": " + name + " must be a positive integer");
    }
  }
  return config;
}

}  // namespace hub
