// SPDX-License-Identifier: Apache-2.0
// What is done with trees, as visitors.

#include "tenzr/frontend/tree.h"

#include <cstring>

#include "common/format.h"
#include "frontend/array_impl.h"
#include "frontend/tree_paths.h"

namespace tenzr::detail {
namespace {

template <class F>
void ForEachLeaf(TreeRef tree, const F& f) {
  struct Visitor final : TreeVisitor {
    explicit Visitor(const F& action) : action(action) {}
    void Leaf(const Array& leaf) override { action(leaf); }
    const F& action;
  } visitor(f);
  tree.Walk(visitor);
}

template <class F>
void ForEachSetting(TreeRef tree, const F& f) {
  struct Visitor final : TreeVisitor {
    explicit Visitor(const F& action) : action(action) {}
    void Leaf(const Array&) override {}
    void Static(const Setting& setting) override { action(setting); }
    const F& action;
  } visitor(f);
  tree.Walk(visitor);
}

// A quiet NaN with a payload, which tells it from one that the user wrote. Empty for an integer.
std::string_view BlankOf(DType dtype) {
  static constexpr uint16_t kOfHalf = 0x7FD5;  // For both formats.
  static constexpr uint32_t kOfFloat[] = {0x7FD50000, 0x7FD50000};
  static constexpr uint64_t kOfDouble[] = {0x7FFAA00000000000, 0x7FFAA00000000000};
  const int64_t size = SizeOf(RealOf(dtype));
  const void* bits = size == 2   ? &kOfHalf
                     : size == 4 ? static_cast<const void*>(kOfFloat)
                                 : kOfDouble;
  return {static_cast<const char*>(bits),
          IsInexact(dtype) ? static_cast<size_t>(SizeOf(dtype)) : 0};
}

std::string FieldName(std::string_view names, size_t position) {
  for (; position > 0; --position) names.remove_prefix(names.find(',') + 1);
  names.remove_prefix(names.find_first_not_of(' '));
  return std::string(names.substr(0, names.find_first_of(", ")));
}

// Everything in a tree, in order, with its path.
class Outline final : public PathVisitor {
 public:
  enum class Kind : uint8_t { kLeaf, kSize, kStatic };
  struct Item {
    Kind kind;
    std::string path;
    std::string content;  // The leaf's type, the size or the static's bytes.
    bool is_blank = false;
  };

  explicit Outline(TreeRef tree) { tree.Walk(*this); }

  void Leaf(const Array& leaf) override {
    Add(Kind::kLeaf, IsNull(leaf) ? "" : leaf.type().ToString());
  }
  void Static(const Setting& setting) override {
    Add(Kind::kStatic, std::string(setting.bytes));
    items.back().is_blank = IsBlank(setting);
  }
  void Size(size_t size) override { Add(Kind::kSize, std::to_string(size)); }

  std::vector<Item> items;

 private:
  void Add(Kind kind, std::string content) { items.push_back({kind, path(), std::move(content)}); }
};

std::string Where(const std::string& path) { return path.empty() ? "" : " at " + path; }

std::string Describe(const std::vector<Outline::Item>& items, size_t i) {
  if (i >= items.size()) return "nothing more";
  const auto& [kind, path, content, is_blank] = items[i];
  if (kind == Outline::Kind::kSize) return content + " items" + Where(path);
  if (kind == Outline::Kind::kStatic) return "a static value" + Where(path);
  return (content.empty() ? "an array" : content) + Where(path);
}

}  // namespace

void PathVisitor::Enter(size_t position, const char* names) {
  EnterKey(names != nullptr ? FieldName(names, position) : std::to_string(position));
}

void PathVisitor::EnterKey(std::string_view key) {
  lengths_.push_back(path_.size());
  path_.append(lengths_.size() > 1 ? "." : "").append(key);
}

void PathVisitor::Leave() {
  path_.resize(lengths_.back());
  lengths_.pop_back();
}

Arrays Leaves(TreeRef tree) {
  Arrays leaves;
  ForEachLeaf(tree, [&](const Array& leaf) { leaves.push_back(leaf); });
  return leaves;
}

Arrays CheckedLeaves(const char* op, TreeRef tree) {
  Arrays leaves = Leaves(tree);
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (IsNull(leaves[i])) {
      Fail(
          "{}: the array{} holds nothing; it may have been donated or moved from. Use "
          "std::optional for a leaf that may be absent",
          op, Where(Paths(tree)[i]));
    }
  }
  return leaves;
}

std::vector<std::string> Paths(TreeRef tree) {
  std::vector<std::string> paths;
  for (Outline::Item& item : Outline(tree).items) {
    if (item.kind == Outline::Kind::kLeaf) paths.push_back(std::move(item.path));
  }
  return paths;
}

void Fill(TreeRef tree, std::span<const Array> leaves) {
  size_t next = 0;
  ForEachLeaf(tree, [&](const Array& leaf) {
    const_cast<Array&>(leaf) = next < leaves.size() ? leaves[next++] : Array();
  });
}

bool IsBlank(const Setting& setting) {
  return IsInexact(setting.dtype) && setting.bytes == BlankOf(setting.dtype);
}

void BlankSettings(TreeRef tree) {
  ForEachSetting(tree, [](const Setting& setting) {
    const std::string_view blank = BlankOf(setting.dtype);
    std::memcpy(const_cast<void*>(setting.object), blank.data(), blank.size());
  });
}

void FillBlanks(TreeRef tree, TreeRef other) {
  std::vector<Setting> own;
  ForEachSetting(tree, [&](const Setting& setting) { own.push_back(setting); });
  auto next = own.begin();
  ForEachSetting(other, [&](const Setting& given) {
    const Setting& setting = *next++;
    if (!IsInexact(given.dtype) || !IsBlank(setting) || IsBlank(given)) return;
    const Tensor value = Scalar::Load(given.dtype, given.object).ToTensor(setting.dtype);
    std::memcpy(const_cast<void*>(setting.object), value.data(), setting.bytes.size());
  });
}

void CheckAlike(const char* op, const char* what, TreeRef expected, TreeRef got,
                Likeness likeness) {
  using enum Outline::Kind;
  const std::vector<Outline::Item> want = Outline(expected).items;
  const std::vector<Outline::Item> have = Outline(got).items;
  for (size_t i = 0; i < std::max(want.size(), have.size()); ++i) {
    const bool lines_up = i < want.size() && i < have.size() && want[i].kind == have[i].kind &&
                          want[i].path == have[i].path;
    if (lines_up) {
      const Likeness needed = want[i].kind == kSize   ? Likeness::kStructure
                              : want[i].kind == kLeaf ? Likeness::kTypes
                                                      : Likeness::kStatics;
      if (likeness < needed || want[i].content == have[i].content) continue;
      if (want[i].is_blank || have[i].is_blank) continue;
      if (want[i].kind == kStatic) {
        throw StructureError(
            Format("{}: {} changes the static value{}, which as a plain C++ value must stay the "
                   "same; make it an Array",
                   op, what, Where(want[i].path)));
      }
    }
    throw StructureError(
        Format("{}: {} must have {}, but has {}", op, what, Describe(want, i), Describe(have, i)));
  }
}

}  // namespace tenzr::detail
