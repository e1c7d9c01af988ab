// SPDX-License-Identifier: Apache-2.0
// An Image as an entry of the cache, and back.
//
// An entry is a list of 64-bit words, with their count first, and then texts: symbols, object code
// and the small constants that the compiler computed, each on a cache line. A large derived
// constant is an entry of its own, which all the programs that need it name. Only the build that
// wrote an entry ever reads it, so the format has no version.

#include "backend/cpu/cache/cache.h"

#include <set>

#include "backend/backend.h"
#include "backend/cpu/cache/folder.h"
#include "backend/cpu/cache/key.h"
#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t kMinBytesOfOwnEntry = 64 << 10;

constexpr int64_t PaddingAfter(int64_t bytes) { return -bytes & (detail::Buffer::kAlignment - 1); }

std::string IdentityOf(const HostOp& op) {
  std::string identity = Format("{} {} ", InfoOf(op.primitive.op).name, op.types);
  detail::AppendKey(op.primitive.attributes, identity);
  return identity;
}

class EntryWriter {
 public:
  void Add(int64_t word) { words_.push_back(word); }
  void AddList(const Ints& list) { words_ = Join(std::move(words_), Ints{std::ssize(list)}, list); }
  void AddText(std::string_view text) {
    Add(std::ssize(text));
    texts_.push_back(text);
  }
  void AddTexts(const std::vector<std::string>& texts) {
    Add(std::ssize(texts));
    for (const std::string& text : texts) AddText(text);
  }

  void Write(const CacheFolder& folder, const std::string& key) {
    words_[0] = std::ssize(words_);
    texts_.emplace(texts_.begin(), reinterpret_cast<const char*>(words_.data()), 8 * words_.size());
    static constexpr char kZeros[detail::Buffer::kAlignment] = {};
    std::vector<std::string_view> pieces;
    for (const std::string_view text : texts_)
      pieces.insert(pieces.end(), {text, std::string_view(kZeros, PaddingAfter(std::ssize(text)))});
    folder.Write(key, pieces);
  }

 private:
  Ints words_ = {0};
  std::vector<std::string_view> texts_;
};

class EntryReader {
 public:
  explicit EntryReader(const detail::Buffer& entry)
      : word_(reinterpret_cast<const int64_t*>(entry.data())),
        text_(reinterpret_cast<const char*>(entry.data())) {
    Take(8 * Next());
  }

  int64_t Next() { return *word_++; }
  Ints NextList() {
    const int64_t count = Next();
    word_ += count;
    return {word_ - count, word_};
  }
  std::string_view NextText() { return Take(Next()); }
  std::vector<std::string> NextTexts() {
    std::vector<std::string> texts(Next());
    for (std::string& text : texts) text = NextText();
    return texts;
  }

 private:
  std::string_view Take(int64_t bytes) {
    return {std::exchange(text_, text_ + bytes + PaddingAfter(bytes)), static_cast<size_t>(bytes)};
  }

  const int64_t* word_;
  const char* text_;
};

void WriteCode(const PlanCode& code, EntryWriter& entry) {
  for (const Ints* list : {&code.table.words, &code.table.links, &code.table.calls})
    entry.AddList(*list);
  entry.AddTexts(code.table.symbols);
  std::set<const Object*> objects;
  for (const auto& function : code.functions) objects.insert(function->object);
  entry.Add(std::ssize(objects));
  for (const Object* object : objects) {
    entry.AddText(object->code);
    entry.AddTexts(object->symbols);
  }
}

PlanCode ReadCode(EntryReader& entry) {
  SizeTable table = {entry.NextList(), entry.NextList(), entry.NextList(), entry.NextTexts()};
  std::vector<Object> objects(entry.Next());
  for (Object& object : objects) object = {std::string(entry.NextText()), entry.NextTexts()};
  return PlanCode::Of(std::move(table), std::move(objects));
}

void WriteEntry(const CacheFolder& folder, const CacheKey& key, const Image& image) {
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
  EntryWriter entry;
  WriteCode(image.code, entry);
  for (const int64_t word : {image.arena_bytes, image.work_bytes, image.team_size}) entry.Add(word);
  entry.Add(image.has_tasks ? 1 : 0);
  for (const Ints& list : {image.overwritten, image.result_slots, host_ops}) entry.AddList(list);

  // The program's own constants are not stored, and stay shared with it.
  std::unordered_map<const std::byte*, int64_t> positions;
  for (int64_t i = 0; i < std::ssize(key.constants); ++i) positions[key.constants[i].data()] = i;
  entry.Add(std::ssize(image.constants));
  for (const Image::Constant& constant : image.constants) {
    const auto found = positions.find(constant.buffer.data());
    const bool is_given = constant.key.empty() && found != positions.end();
    const bool is_apart = !constant.key.empty() && constant.bytes >= kMinBytesOfOwnEntry;
    const std::string_view contents(reinterpret_cast<const char*>(constant.buffer.data()),
                                    constant.bytes);
    entry.AddList({constant.slot, constant.bytes, is_given ? found->second : kNone});
    entry.AddText(constant.key);
    entry.AddText(is_given || is_apart ? "" : contents);
    if (is_apart && !(constant.is_shared && folder.Touch(constant.key)))
      folder.Write(constant.key, {&contents, 1});
  }
  entry.Write(folder, key.digest);
}

// Nothing if a constant that it names has gone.
std::optional<Image> ReadEntry(const CacheFolder& folder, const CacheKey& key) {
  const std::optional<detail::Buffer> contents = folder.Read(key.digest);
  if (!contents) return std::nullopt;
  EntryReader entry(*contents);
  Image image = {ReadCode(entry), entry.Next(), entry.Next(), entry.Next(), entry.Next() != 0};
  image.overwritten = entry.NextList();
  image.result_slots = entry.NextList();
  image.host_ops = Pick(key.host_ops, entry.NextList());
  for (int64_t left = entry.Next(); left > 0; --left) {
    const Ints fields = entry.NextList();
    const int64_t slot = fields[0], bytes = fields[1], position = fields[2];
    const std::string name(entry.NextText());
    const std::string_view inside = entry.NextText();
    const auto read = [&]() -> std::optional<detail::Buffer> {
      if (std::ssize(inside) < bytes) return folder.Read(name);
      const detail::Buffer copy = detail::Buffer::Allocate(bytes);
      inside.copy(reinterpret_cast<char*>(copy.data()), bytes);
      return copy;
    };
    const std::optional<HeldConstant> held =
        name.empty() ? HeldConstant{position != kNone ? key.constants[position] : *read(), bytes}
                     : HeldConstant::Of(name, bytes, read);
    if (!held) return std::nullopt;
    image.constants.push_back({*held, slot});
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
  if (std::optional<Image> stored = ReadEntry(folder, key)) return *std::move(stored);
  Image image = compile();
  WriteEntry(folder, key, image);
  return image;
}

}  // namespace tenzr::backend::cpu
