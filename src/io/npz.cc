// SPDX-License-Identifier: Apache-2.0
// NumPy's .npz format, through libzip.

#include "io/npz.h"

#if TENZR_HAS_LIBZIP
#include <zip.h>
#endif

#include <deque>
#include <set>

#include "common/format.h"

namespace tenzr::io {

#if TENZR_HAS_LIBZIP

namespace {

constexpr std::string_view kSuffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

// Takes over `source`, which is null if making it set `error`.
Archive Open(zip_source_t* source, int flags, zip_error_t& error) {
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, flags, &error);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) {
    zip_source_free(source);
    Fail("cannot open it as a zip archive: {}", reason);
  }
  return {archive, zip_discard};
}

class MemberReader {
 public:
  MemberReader(zip_t* archive, const zip_stat_t& member)
      : file_(zip_fopen_index(archive, member.index, 0), zip_fclose), size_(member.size) {
    if (!file_) Fail("{}", zip_strerror(archive));
    if (std::string_view(member.name).ends_with('/')) Fail("it is a folder");
  }

  NpySource Source() const {
    return {size_, [this](char* out, size_t count) {
              // libzip inflates at most 4 GiB in a call.
              for (size_t done = 0, got = 0; done < count; done += got) {
                got = Read(out + done, std::min<size_t>(count - done, 1 << 30));
                if (got == 0) Fail("it is cut short");
              }
            }};
  }

  NpyArray Decode() const {
    NpyArray array = DecodeNpy(Source());
    // Reaching the end is what makes libzip compare the checksum.
    if (char extra = 0; Read(&extra, 1) != 0) Fail("it is longer than the archive says");
    return array;
  }

 private:
  size_t Read(char* out, size_t count) const {
    const zip_int64_t got = zip_fread(file_.get(), out, count);
    if (got < 0) Fail("{}", zip_file_strerror(file_.get()));
    return got;
  }

  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
  uint64_t size_;
};

Archive OpenToRead(std::string_view bytes) {
  if (bytes.empty()) Fail("it is empty");
  zip_error_t error;
  zip_error_init(&error);
  return Open(zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error), ZIP_RDONLY, error);
}

// By their names without the suffix.
std::map<std::string, zip_stat_t> MembersOf(zip_t* archive) {
  std::map<std::string, zip_stat_t> members;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive, i, 0, &member) != 0) Fail("{}", zip_strerror(archive));
    std::string name = member.name;
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
    if (!members.emplace(name, member).second) Fail("it has two arrays named {}", name);
  }
  return members;
}

void AddMember(zip_t* archive, const std::string& name, std::string& header,
               const detail::Tensor& tensor, bool compress) {
  if (name.find('\0') != std::string::npos) Fail("an array's name holds a zero byte");
  const zip_buffer_fragment_t pieces[] = {
      {reinterpret_cast<uint8_t*>(header.data()), header.size()},
      {tensor.data<uint8_t>(), BytesOf(tensor).size()}};
  zip_source_t* source = zip_source_buffer_fragment(archive, pieces, std::size(pieces), 0);
  const std::string member = name + std::string(kSuffix);
  const zip_int64_t index = zip_file_add(archive, member.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  // Level 6 is zlib's default, and several times faster than libzip's 9.
  if (index < 0 ||
      zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                               compress ? 6 : 0) != 0) {
    Fail("{}: {}", name, zip_strerror(archive));
  }
}

}  // namespace

std::vector<Entry> ListNpz(std::string_view bytes) {
  const Archive archive = OpenToRead(bytes);
  std::vector<Entry> entries;
  for (const auto& [name, member] : MembersOf(archive.get())) {
    Entry& entry = entries.emplace_back();
    try {
      entry = DescribeNpy(MemberReader(archive.get(), member).Source());
    } catch (const Error& failure) {
      entry.problem = failure.what();
    }
    entry.name = name;
  }
  return entries;
}

NpzMembers OpenNpz(std::string_view bytes) {
  const std::shared_ptr<zip_t> archive = OpenToRead(bytes);
  NpzMembers members;
  for (const auto& [name, member] : MembersOf(archive.get())) {
    members[name] = [archive, member = member] {
      try {
        return MemberReader(archive.get(), member).Decode();
      } catch (const Error& failure) {
        Fail("{}: {}", member.name, failure.what());
      }
    };
  }
  return members;
}

std::map<std::string, NpyArray> DecodeNpz(std::string_view bytes,
                                          const std::vector<std::string>* names) {
  constexpr int kMaxReported = 20;
  const NpzMembers members = OpenNpz(bytes);
  std::set<std::string> wanted;
  if (names == nullptr) {
    for (const auto& [name, member] : members) wanted.insert(name);
  } else {
    wanted.insert(names->begin(), names->end());
  }
  std::map<std::string, NpyArray> arrays;
  std::string problems;
  int num_problems = 0;
  for (auto name = wanted.begin(); name != wanted.end() && num_problems < kMaxReported; ++name) {
    const auto found = members.find(*name);
    if (found == members.end()) Fail("it has no member '{}'; io::List gives their names", *name);
    try {
      arrays[*name] = found->second();
    } catch (const Error& failure) {
      problems += Format("{}\n  ", failure.what());
      ++num_problems;
    }
  }
  if (num_problems > 0) {
    Fail("{}io::List shows every member, and LoadNpzEntries loads those that you name", problems);
  }
  return arrays;
}

void WriteNpz(const std::string& path, const std::map<std::string, detail::Tensor>& tensors,
              bool compress) {
  // libzip writes no file for an empty archive, which is only an end record.
  const std::string end_record = std::string("PK\5\6").append(18, '\0');
  if (tensors.empty()) return ReplaceFile(path, {{end_record}});
  ReplaceFile(path, [&](const std::string& temporary) {
    zip_error_t error;
    zip_error_init(&error);
    Archive archive = Open(zip_source_file_create(temporary.c_str(), 0, -1, &error),
                           ZIP_CREATE | ZIP_TRUNCATE, error);
    std::deque<std::string> headers;  // Read only when the archive is closed.
    for (const auto& [name, tensor] : tensors) {
      AddMember(archive.get(), name, headers.emplace_back(NpyHeader(tensor.type)), tensor,
                compress);
    }
    if (zip_close(archive.get()) != 0) Fail("cannot write it: {}", zip_strerror(archive.get()));
    static_cast<void>(archive.release());
  });
}

#else

constexpr std::string_view kNoLibzip =
    "this build cannot read or write .npz; install libzip and build Tenzr again";

std::vector<Entry> ListNpz(std::string_view) { Fail(kNoLibzip); }

NpzMembers OpenNpz(std::string_view) { Fail(kNoLibzip); }

std::map<std::string, NpyArray> DecodeNpz(std::string_view, const std::vector<std::string>*) {
  Fail(kNoLibzip);
}

void WriteNpz(const std::string&, const std::map<std::string, detail::Tensor>&, bool) {
  Fail(kNoLibzip);
}

#endif

}  // namespace tenzr::io
