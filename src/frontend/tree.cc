// SPDX-License-Identifier: Apache-2.0
// What is done with trees, as visitors.

#include "tenzr/frontend/tree.h"

#include "common/format.h"
#include "frontend/array_impl.h"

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

std::string FieldName(std::string_view names, size_t position) {
  for (; position > 0; --position) names.remove_prefix(names.find(',') + 1);
  names.remove_prefix(names.find_first_not_of(' '));
  return std::string(names.substr(0, names.find_first_of(", ")));
}

// Everything in a tree, in order, with its path.
class Outline final : public TreeVisitor {
 public:
  enum class Kind : uint8_t { kLeaf, kSize, kStatic };
  struct Item {
    Kind kind;
    std::string path;
    std::string content;  // The leaf's type, the size or the static's bytes.
  };

  explicit Outline(TreeRef tree) { tree.Walk(*this); }

  void Leaf(const Array& leaf) override {
    Add(Kind::kLeaf, IsNull(leaf) ? "" : leaf.type().ToString());
  }
  void Static(std::string_view bytes) override { Add(Kind::kStatic, std::string(bytes)); }
  void Size(size_t size) override { Add(Kind::kSize, std::to_string(size)); }
  void Enter(size_t position, const char* names) override {
    EnterKey(names != nullptr ? FieldName(names, position) : std::to_string(position));
  }
  void EnterKey(std::string_view key) override {
    lengths_.push_back(path_.size());
    path_.append(lengths_.size() > 1 ? "." : "").append(key);
  }
  void Leave() override {
    path_.resize(lengths_.back());
    lengths_.pop_back();
  }

  std::vector<Item> items;

 private:
  void Add(Kind kind, std::string content) { items.push_back({kind, path_, std::move(content)}); }

  std::string path_;
  std::vector<size_t> lengths_;
};

std::string Where(const std::string& path) { return path.empty() ? "" : " at " + path; }

std::string Describe(const std::vector<Outline::Item>& items, size_t i) {
  if (i >= items.size()) return "nothing more";
  const auto& [kind, path, content] = items[i];
  if (kind == Outline::Kind::kSize) return content + " items" + Where(path);
  if (kind == Outline::Kind::kStatic) return "a static value" + Where(path);
  return (content.empty() ? "an array" : content) + Where(path);
}

}  // namespace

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
      if (want[i].kind == kStatic) {
        Fail("{}: {} changes the static value{}; make it an Array", op, what, Where(want[i].path));
      }
    }
    Fail("{}: {} must have {}, but has {}", op, what, Describe(want, i), Describe(have, i));
  }
}

}  // namespace tenzr::detail
