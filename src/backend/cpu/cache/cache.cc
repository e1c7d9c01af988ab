// SPDX-License-Identifier: Apache-2.0
// An Image as an entry of the cache, and back.
//
// An entry is a list of 64-bit words, with their count first, and then the object code and the
// constants that the compiler computed, each on a cache line. Only the build that wrote an entry
// ever reads it, so the format has no version.

#include "backend/cpu/cache/cache.h"

#include "backend/backend.h"
#include "backend/cpu/cache/folder.h"
#include "backend/cpu/cache/key.h"
#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t PaddingAfter(int64_t bytes) { return -bytes & (detail::Buffer::kAlignment - 1); }

std::string IdentityOf(const HostOp& op) {
  std::string identity = Format("{} {} ", InfoOf(op.primitive.op).name, op.types);
  detail::AppendKey(op.primitive.attributes, identity);
  return identity;
}

void WriteEntry(const CacheFolder& folder, const CacheKey& key, const Image& image) {
  Ints words = {0, image.arena_bytes, image.work_bytes, image.team_size, image.has_tasks ? 1 : 0};
  std::vector<std::string_view> blobs = {image.object};
  words.push_back(std::ssize(image.object));

  std::unordered_map<std::string, int64_t> op_positions;
  for (int64_t i = 0; i < std::ssize(key.host_ops); ++i)
    op_positions[IdentityOf(key.host_ops[i])] = i;
  Ints host_ops;
  for (const HostOp& op : image.host_ops) {
    const auto found = op_positions.find(IdentityOf(op));
    // It can only fail, as a collective does outside Pmap.
    if (found == op_positions.end()) return;
    host_ops.push_back(found->second);
  }

  // The program's own constants are not stored, and stay shared with it.
  std::unordered_map<const std::byte*, int64_t> positions;
  for (int64_t i = 0; i < std::ssize(key.constants); ++i) positions[key.constants[i].data()] = i;
  Ints constants;
  for (const auto& [slot, buffer, bytes] : image.constants) {
    const auto found = positions.find(buffer.data());
    constants.insert(constants.end(),
                     {slot, bytes, found != positions.end() ? found->second : kNone});
    if (found == positions.end())
      blobs.emplace_back(reinterpret_cast<const char*>(buffer.data()), bytes);
  }

  for (const Ints& list : {image.overwritten, image.result_slots, host_ops, constants})
    words = Join(std::move(words), Ints{std::ssize(list)}, list);
  words[0] = std::ssize(words);
  blobs.emplace(blobs.begin(), reinterpret_cast<const char*>(words.data()), 8 * words.size());
  static constexpr char kZeros[detail::Buffer::kAlignment] = {};
  std::vector<std::string_view> pieces;
  for (const std::string_view blob : blobs)
    pieces.insert(pieces.end(), {blob, std::string_view(kZeros, PaddingAfter(std::ssize(blob)))});
  folder.Write(key.digest, pieces);
}

Image ReadEntry(const detail::Buffer& entry, const CacheKey& key) {
  const auto* word = reinterpret_cast<const int64_t*>(entry.data());
  const auto* blob = reinterpret_cast<const char*>(entry.data());
  const auto next_blob = [&](int64_t bytes) {
    return std::string_view(std::exchange(blob, blob + bytes + PaddingAfter(bytes)), bytes);
  };
  const auto next_list = [&] {
    const int64_t* first = word + 1;
    word = first + *word;
    return Ints(first, word);
  };
  next_blob(8 * word[0]);
  Image image = {ObjectCode(next_blob(word[5])), word[1], word[2], word[3], word[4] != 0};
  word += 6;
  image.overwritten = next_list();
  image.result_slots = next_list();
  image.host_ops = Pick(key.host_ops, next_list());
  const Ints constants = next_list();
  const auto owner = std::make_shared<const detail::Buffer>(entry);
  for (size_t i = 0; i < constants.size(); i += 3) {
    const int64_t slot = constants[i], bytes = constants[i + 1], position = constants[i + 2];
    image.constants.push_back({slot,
                               position != kNone
                                   ? key.constants[position]
                                   : detail::Buffer::Wrap(next_blob(bytes).data(), owner),
                               bytes});
  }
  return image;
}

}  // namespace

Image ThroughCache(const Txpr& txpr, const Options& options,
                   const std::function<Image()>& compile) {
  const std::string path = CacheDirectory();
  if (path.empty()) return compile();
  const CacheFolder folder(path);
  const CacheKey key = KeyOf(txpr, options);
  if (const auto entry = folder.Read(key.digest)) return ReadEntry(*entry, key);
  Image image = compile();
  WriteEntry(folder, key, image);
  return image;
}

}  // namespace tenzr::backend::cpu
