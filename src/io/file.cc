// SPDX-License-Identifier: Apache-2.0
// Mapping and replacing files, through POSIX.

#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <system_error>

#include "common/format.h"

namespace tenzr::io {
namespace {

namespace fs = std::filesystem;

void Check(bool succeeded, std::string_view action) {
  if (!succeeded) Fail("cannot {}: {}", action, std::generic_category().message(errno));
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags, std::string_view action)
      : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    Check(fd_ >= 0, action);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  operator int() const { return fd_; }

 private:
  int fd_;
};

// Gives the whole pages within a range back to the system.
void DropPages(const char* start, size_t size) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t skipped = -reinterpret_cast<uintptr_t>(start) % page;
  if (size < skipped + page) return;
  madvise(const_cast<char*>(start) + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

}  // namespace

Bytes MapFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(path, O_RDONLY | O_NONBLOCK, "open it");
  struct stat status{};
  Check(fstat(file, &status) == 0, "read it");
  if (!S_ISREG(status.st_mode)) Fail("it is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  Check(start != MAP_FAILED, "map it");
  return {{static_cast<const char*>(start), size},
          std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); }),
          true};
}

detail::Buffer CopyOut(const Bytes& file, std::string_view part) {
  constexpr size_t kChunk = 4 << 20;
  const detail::Buffer copy = detail::Buffer::Allocate(std::ssize(part));
  char* out = reinterpret_cast<char*>(copy.data());
  for (size_t done = 0; done < part.size(); done += kChunk) {
    const size_t count = part.copy(out + done, kChunk, done);
    // The mapping is never written to, so a page is just read again if it is needed.
    if (file.is_mapped) DropPages(part.data() + done, count);
  }
  return copy;
}

// The allocator would keep the pages for an array of the same size, which seldom comes.
detail::Buffer AsIfMapped(const detail::Buffer& copy, size_t size) {
  const auto drop = [copy, size](const char* start) { DropPages(start, size); };
  const char* data = reinterpret_cast<const char*>(copy.data());
  return detail::Buffer::Wrap(data, std::shared_ptr<const void>(data, drop));
}

void ReplaceFile(const std::string& path, const std::function<void(const std::string&)>& write) {
  // A symbolic link stays, and what it points to is replaced.
  std::error_code error;
  fs::path target = fs::weakly_canonical(path, error);
  // That stops at a link whose target does not exist yet, and fails on a cycle of links.
  while (!error && fs::is_symlink(fs::symlink_status(target))) {
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), error);
  }
  if (error) Fail("cannot write it: {}", error.message());
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) Fail("it exists and is not a regular file");
  Check(!exists || access(target.c_str(), W_OK) == 0, "write it");

  const std::string temporary =
      target.parent_path() / Format(".tenzr-{}-{:x}.tmp", getpid(), std::random_device()());
  const Descriptor created(temporary, O_WRONLY | O_CREAT | O_EXCL, "create it");
  try {
    Check(!exists || fchmod(created, old.st_mode & 0777) == 0, "keep its permissions");
    write(temporary);
    // Otherwise a power cut could leave the new name on a file whose data never reached the disk.
    Check(fsync(Descriptor(temporary, O_WRONLY, "write it")) == 0, "write it");
    Check(rename(temporary.c_str(), target.c_str()) == 0, "replace it");
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void WriteFile(const std::string& path, std::span<const std::string_view> pieces) {
  const Descriptor file(path, O_WRONLY, "write it");
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(file, rest.data(), rest.size());
      Check(written >= 0 || errno == EINTR, "write it");
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
}

void ReplaceFile(const std::string& path, std::span<const std::string_view> pieces) {
  ReplaceFile(path, [&](const std::string& temporary) { WriteFile(temporary, pieces); });
}

}  // namespace tenzr::io
