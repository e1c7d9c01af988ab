// SPDX-License-Identifier: Apache-2.0
// An entry is a file named by its key. It ends with a digest of the key and the contents.

#include "backend/cpu/cache/folder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/format.h"
#include "common/resources.h"

namespace tenzr::backend::cpu {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultCacheMegabytes = 1024;
// It follows the key. A file that is being written, or whose writer died, has more after it.
constexpr std::string_view kEntrySuffix = ".tenzr";

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File Adopt(int descriptor, const char* mode) {
  File file(descriptor >= 0 ? fdopen(descriptor, mode) : nullptr, std::fclose);
  if (descriptor >= 0 && !file) close(descriptor);
  return file;
}

std::string_view BytesOf(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

Digest SealOf(const std::string& key, std::span<const std::string_view> contents) {
  std::vector<std::string_view> pieces = {key};
  pieces.insert(pieces.end(), contents.begin(), contents.end());
  return DigestOf(pieces);
}

// An entry is code, so one that anyone else could have written is never run.
bool IsPrivate(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Writing past this limit would end the process with SIGXFSZ.
bool IsWithinFileLimit(int64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(bytes) <= limit.rlim_cur;
}

}  // namespace

CacheFolder::CacheFolder(fs::path path)
    : path_(std::move(path)),
      max_bytes_(static_cast<int64_t>(
          NumberSetting("TENZR_CACHE_MB", 0, 1e9).value_or(kDefaultCacheMegabytes) * (1 << 20))) {}

fs::path CacheFolder::PathOf(const std::string& key) const {
  return path_ / (key + std::string(kEntrySuffix));
}

bool CacheFolder::Touch(const std::string& key) const {
  return utimensat(AT_FDCWD, PathOf(key).c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0;
}

std::optional<detail::Buffer> CacheFolder::Read(const std::string& key) const {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const File file =
      Adopt(open(PathOf(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK), "r");
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0 || !IsPrivate(status) ||
      status.st_size < std::ssize(Digest()) ||
      status.st_size > std::min(max_bytes_, MemoryLimit() / 2)) {
    return std::nullopt;
  }
  // It is copied before it is checked, so that nothing can change it in between.
  const detail::Buffer copy = detail::Buffer::Allocate(status.st_size);
  const std::string_view all(reinterpret_cast<const char*>(copy.data()), status.st_size);
  const std::string_view contents = all.substr(0, all.size() - sizeof(Digest));
  if (std::fread(copy.data(), 1, all.size(), file.get()) != all.size() ||
      !all.ends_with(BytesOf(SealOf(key, {&contents, 1})))) {
    return std::nullopt;
  }
  futimens(fileno(file.get()), nullptr);
  return copy;
}

// There is no fsync, since the seal finds whatever a power cut leaves.
void CacheFolder::Write(const std::string& key, std::span<const std::string_view> pieces) const {
  int64_t bytes = std::ssize(key);
  for (const std::string_view piece : pieces) bytes += std::ssize(piece);
  if (bytes > max_bytes_ || !IsWithinFileLimit(bytes)) return;
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  mkdir(path_.c_str(), S_IRWXU);
  const fs::path entry = PathOf(key);
  std::string temporary = entry.string() + ".XXXXXX";
  File file = Adopt(mkostemp(temporary.data(), O_CLOEXEC), "w");  // For the user alone.
  if (!file) return;
  const auto put = [&](std::string_view piece) {
    return std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size();
  };
  const bool is_whole = std::ranges::all_of(pieces, put) && put(BytesOf(SealOf(key, pieces))) &&
                        std::fclose(file.release()) == 0;
  if (!is_whole || std::rename(temporary.c_str(), entry.c_str()) != 0) unlink(temporary.c_str());
  Trim();
}

// The folder may hold the user's own files too, and other processes may be changing it.
void CacheFolder::Trim() const {
  struct Entry {
    std::pair<time_t, int64_t> used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator item(path_, error), end; !error && item != end;
       item.increment(error)) {
    struct stat status{};
    if (item->path().filename().string().find(kEntrySuffix) != 2 * sizeof(Digest) ||
        lstat(item->path().c_str(), &status) != 0 || status.st_uid != geteuid()) {
      continue;
    }
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, *item});
    total += status.st_size;
  }
  if (total <= max_bytes_) return;
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= max_bytes_) break;
    unlink(entry.path.c_str());
    total -= entry.bytes;
  }
}

}  // namespace tenzr::backend::cpu
