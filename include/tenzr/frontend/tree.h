// SPDX-License-Identifier: Apache-2.0
// Trees: nested containers and structs with arrays at their leaves.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

// Makes a struct a tree. Goes in the struct's namespace, and lists every field.
#define TENZR_TREE(Type, ...)                                                 \
  [[maybe_unused]] inline auto TenzrFields(const Type& tenzr_node) {          \
    return ::tenzr::detail::MakeFields(                                       \
        #__VA_ARGS__ TENZR_DETAIL_RESCAN(TENZR_DETAIL_MEMBERS(__VA_ARGS__))); \
  }                                                                           \
  static_assert(true)

// The same from inside the struct, for templates and local types.
#define TENZR_FIELDS(...)                                                                     \
  auto TenzrFields() const { return ::tenzr::detail::MakeFields(#__VA_ARGS__, __VA_ARGS__); } \
  static_assert(true)

// Each rescan turns one more name into ", tenzr_node.name".
#define TENZR_DETAIL_MEMBERS(name, ...) \
  , tenzr_node.name __VA_OPT__(TENZR_DETAIL_MEMBERS_AGAIN TENZR_DETAIL_PARENS(__VA_ARGS__))
#define TENZR_DETAIL_MEMBERS_AGAIN() TENZR_DETAIL_MEMBERS
#define TENZR_DETAIL_PARENS ()
#define TENZR_DETAIL_RESCAN(...) TENZR_DETAIL_R3(TENZR_DETAIL_R3(TENZR_DETAIL_R3(__VA_ARGS__)))
#define TENZR_DETAIL_R3(...) TENZR_DETAIL_R2(TENZR_DETAIL_R2(TENZR_DETAIL_R2(__VA_ARGS__)))
#define TENZR_DETAIL_R2(...) TENZR_DETAIL_R1(TENZR_DETAIL_R1(TENZR_DETAIL_R1(__VA_ARGS__)))
#define TENZR_DETAIL_R1(...) TENZR_DETAIL_R0(TENZR_DETAIL_R0(TENZR_DETAIL_R0(__VA_ARGS__)))
#define TENZR_DETAIL_R0(...) __VA_ARGS__

namespace tenzr {
namespace detail {

using Arrays = std::vector<Array>;

// A static value of a tree: a number, an enum, a string or a shape.
struct Setting {
  enum class Kind : uint8_t { kNumber, kString, kFixedText, kShape };

  Kind kind;
  const void* object;
  std::string_view bytes;
  DType dtype = DType::kUInt8;  // Of a number. An enum counts as an integer.
};

// Walking a tree is the only template; everything done with one is a visitor, compiled once.
class TreeVisitor {
 public:
  virtual void Leaf(const Array& leaf) = 0;
  // One that lives only for this call, and stands for a Number.
  virtual void PassingLeaf(const Array& leaf) { Leaf(leaf); }
  virtual void Static(const Setting& /*setting*/) {}
  // The length of a container whose length is not in its type.
  virtual void Size(size_t /*size*/) {}
  // A child: by position, named by the comma-separated `names` if there are any; or by a map's key.
  virtual void Enter(size_t /*position*/, const char* /*names*/) {}
  virtual void EnterKey(std::string_view /*key*/) {}
  virtual void Leave() {}

 protected:
  ~TreeVisitor() = default;
};

template <class... T>
struct Fields {
  const char* names;
  std::tuple<const T&...> values;
};
template <class... T>
Fields<T...> MakeFields(const char* names, const T&... values) {
  return {names, {values...}};
}

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... A>
inline constexpr bool kIsA<Template<A...>, Template> = true;
template <class T>
inline constexpr bool kIsSequence = kIsA<T, std::vector>;
template <class T, size_t kSize>
inline constexpr bool kIsSequence<std::array<T, kSize>> = true;
template <>
inline constexpr bool kIsSequence<IntList> = true;
template <>
inline constexpr bool kIsSequence<IntPairs> = true;
template <class T>
inline constexpr bool kIsTuple = kIsA<T, std::tuple> || kIsA<T, std::pair>;

template <class T>
concept Number = Element<T> || std::is_enum_v<T> || std::same_as<T, Int>;
template <class T>
concept Nothing = std::same_as<T, std::nullptr_t> || std::same_as<T, std::nullopt_t>;
template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view> && !Nothing<T>;
template <class T>
concept Struct = requires(const T& node) { node.TenzrFields(); } ||
                 requires(const T& node) { TenzrFields(node); };

// A Number, and one of Eigen's matrices, quaternions or transforms of those.
template <class T>
concept ScalarLeaf = requires(const T& node, TreeVisitor& visitor) { node.Visit(visitor); };
template <class T>
concept EigenOfLeaves = ScalarLeaf<typename T::Scalar>;

template <Struct T>
auto FieldsOf(const T& node) {
  if constexpr (requires { node.TenzrFields(); }) {
    return node.TenzrFields();
  } else {
    return TenzrFields(node);
  }
}

// Initialises one field of T. It will not stand for a base, whose own fields then count one by one.
template <class T, class... Listed>
struct AnyField {
  template <class Field>
    requires(!std::is_base_of_v<Field, T> || (std::is_same_v<Field, Listed> || ...))
  operator Field() const;
};
template <class T, class... Listed>
concept HasUnlistedField = std::is_aggregate_v<T> && requires(AnyField<T, Listed...> field) {
  T{(static_cast<void>(sizeof(Listed)), field)..., field};
};

// A class or a base with constructors cannot be counted that way, but may make T too large for the
// listed fields.
template <class T, class... Listed>
concept HasUnlistedBytes = !std::is_polymorphic_v<T> &&
                           sizeof(T) >
                               (((sizeof(Listed) + alignof(T) - 1) / alignof(T) * alignof(T)) +
                                ...);

template <class T>
inline constexpr bool kHasReferences = false;
template <template <class...> class Tuple, class... T>
inline constexpr bool kHasReferences<Tuple<T...>> = (std::is_reference_v<T> || ...);

// False, and named so that the compiler's error shows which type is meant.
template <class T>
inline constexpr bool kIsTree = false;

template <class T>
void Walk(const T& node, TreeVisitor& visitor);

// Not through std::apply, whose layers would fill the backtrace of an error about a child.
template <class Tuple, size_t... kI>
void WalkChildren(TreeVisitor& visitor, [[maybe_unused]] const char* names, const Tuple& children,
                  std::index_sequence<kI...>) {
  ((visitor.Enter(kI, names), Walk(std::get<kI>(children), visitor), visitor.Leave()), ...);
}

template <class T, class... Listed>
void WalkFields(const Fields<Listed...>& fields, TreeVisitor& visitor) {
  // Given the trait itself, g++ 16 goes on to explain it for fifty lines.
  constexpr bool kIsAssignable = std::is_copy_assignable_v<T>;
  static_assert(kIsAssignable, "A tree's fields must not be references or const");
  static_assert(!HasUnlistedField<T, Listed...> && !HasUnlistedBytes<T, Listed...>,
                "TENZR_TREE and TENZR_FIELDS must list every field of the struct and of its bases");
  WalkChildren(visitor, fields.names, fields.values, std::index_sequence_for<Listed...>());
}

template <class Key>
void EnterKey(const Key& key, TreeVisitor& visitor) {
  if constexpr (Text<Key>) {
    visitor.EnterKey(key);
  } else if constexpr (std::is_integral_v<Key> || std::is_enum_v<Key> || Integer<Key>) {
    visitor.EnterKey(std::to_string(static_cast<int64_t>(key)));
  } else {
    static_assert(Text<Key>, "The keys of a map in a tree must be strings, integers or enums");
  }
}

template <Number T>
constexpr DType StoredType() {
  if constexpr (std::is_enum_v<T>) {
    return DTypeOf<std::underlying_type_t<T>>();
  } else {
    return DTypeOf<std::conditional_t<Element<T>, T, int64_t>>();
  }
}

template <class T>
void WalkEigen(const T& node, TreeVisitor& visitor) {
  if constexpr (requires { node.coeffs(); }) {
    WalkEigen(node.coeffs(), visitor);
  } else if constexpr (requires { node.affine(); }) {
    WalkEigen(node.matrix(), visitor);
  } else {
    static_assert(std::is_same_v<T, typename T::PlainObject>,
                  "A tree holds Eigen's matrices, not their expressions or maps; call eval()");
    visitor.Size(node.rows());
    visitor.Size(node.cols());
    for (size_t i = 0; i < static_cast<size_t>(node.size()); ++i) {
      visitor.Enter(i, nullptr);
      node.data()[i].Visit(visitor);
      visitor.Leave();
    }
  }
}

template <class T>
void Walk(const T& node, TreeVisitor& visitor) {
  using enum Setting::Kind;
  if constexpr (std::is_same_v<T, Array>) {
    visitor.Leaf(node);
  } else if constexpr (Number<T>) {
    visitor.Static(
        {kNumber, &node, {reinterpret_cast<const char*>(&node), sizeof(T)}, StoredType<T>()});
  } else if constexpr (Text<T>) {
    if constexpr (std::is_pointer_v<T>) {
      if (node == nullptr) throw Error("A null pointer is not text, and so is not a tree");
    }
    visitor.Static({std::is_same_v<T, std::string> ? kString : kFixedText, &node, node});
  } else if constexpr (std::is_same_v<T, Shape>) {
    const Ints& dims = node.Dims();
    visitor.Static({kShape, &node, {reinterpret_cast<const char*>(dims.data()), dims.size() * 8}});
  } else if constexpr (Struct<T>) {
    WalkFields<T>(FieldsOf(node), visitor);
  } else if constexpr (ScalarLeaf<T>) {
    node.Visit(visitor);
  } else if constexpr (EigenOfLeaves<T>) {
    WalkEigen(node, visitor);
  } else if constexpr (kIsTuple<T>) {
    static_assert(!kHasReferences<T>,
                  "A tree holds values: use std::tuple{a, b}, not std::tie(a, b)");
    WalkChildren(visitor, nullptr, node, std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (kIsA<T, std::optional>) {
    visitor.Size(node.has_value());
    if (node) Walk(*node, visitor);
  } else if constexpr (kIsSequence<T>) {
    visitor.Size(node.size());
    for (size_t i = 0; i < node.size(); ++i) {
      visitor.Enter(i, nullptr);
      if constexpr (std::is_same_v<T, std::vector<bool>>) {
        // Its elements have no address at which a visitor could set them.
        bool flag = node[i];
        Walk(flag, visitor);
        if (flag != node[i]) const_cast<T&>(node)[i] = flag;
      } else {
        Walk(node[i], visitor);
      }
      visitor.Leave();
    }
  } else if constexpr (kIsA<T, std::map>) {
    visitor.Size(node.size());
    for (const auto& [key, child] : node) {
      EnterKey(key, visitor);
      Walk(child, visitor);
      visitor.Leave();
    }
  } else if constexpr (Nothing<T>) {
    static_assert(kIsTree<T>,
                  "nullptr and std::nullopt are not trees; std::tuple{} stands for nothing");
  } else if constexpr (std::is_same_v<T, Updater>) {
    static_assert(kIsTree<T>, "At(...) alone is not a tree or an Array. Finish it with Set or Add");
  } else if constexpr (requires { typename T::PlainObject; }) {
    static_assert(kIsTree<T>,
                  "An Eigen object of plain numbers is not a tree. Convert it with FromEigen, of "
                  "tenzr/eigen.h, or capture it in the function");
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>> || requires {
                         &T::operator();
                         requires !std::is_aggregate_v<T>;
                       }) {
    static_assert(kIsTree<T>,
                  "A function is not a tree. Capture it instead of passing it; a class with arrays "
                  "lists its fields with TENZR_FIELDS");
  } else if constexpr (std::is_pointer_v<T> || requires { typename T::element_type; }) {
    static_assert(kIsTree<T>,
                  "A pointer is not a tree. Pass what it points to, or capture it in the function");
  } else if constexpr (std::is_array_v<T> || requires { node.begin(); }) {
    static_assert(kIsTree<T>,
                  "This container is not a tree. Use std::vector, std::array or std::map, or "
                  "capture it in the function");
  } else {
    static_assert(
        kIsTree<T>,
        "This type is not a tree. Write TENZR_TREE(Type, field, ...) after the struct, in "
        "its own namespace, or TENZR_FIELDS(field, ...) inside it; capture anything else "
        "in the function");
  }
}

// Asks for the walks of these types ahead of the code that uses them, so that an error has a short
// backtrace. It cannot check them now, since a TENZR_TREE may follow the struct's own functions.
template <class... T>
constexpr void ExpectTrees() {
  (static_cast<void>(&Walk<T>), ...);
}

// Whether a value of the type can hold an array. The depth ends the search in recursive types.
template <class T, int kDepth = 12>
constexpr bool HoldsArrays() {
  if constexpr (std::is_same_v<T, Array> || kDepth == 0) {
    return true;
  } else if constexpr (Number<T> || Text<T> || std::is_same_v<T, Shape>) {
    return false;
  } else if constexpr (Struct<T>) {
    return HoldsArrays<decltype(FieldsOf(std::declval<T>()).values), kDepth - 1>();
  } else if constexpr (kIsTuple<T>) {
    return []<size_t... kI>(std::index_sequence<kI...>) {
      return (HoldsArrays<std::remove_cvref_t<std::tuple_element_t<kI, T>>, kDepth - 1>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (kIsA<T, std::optional> || kIsSequence<T> || kIsA<T, std::map>) {
    return HoldsArrays<typename T::value_type, kDepth - 1>();
  } else {
    return true;  // Not a tree, which Walk reports.
  }
}

// A tree of any type, by reference.
class TreeRef {
 public:
  template <class T>
  TreeRef(const T& tree)
      : tree_(&tree), walk_([](const void* node, TreeVisitor& visitor) {
          detail::Walk(*static_cast<const T*>(node), visitor);
        }) {}

  void Walk(TreeVisitor& visitor) const { walk_(tree_, visitor); }

 private:
  const void* tree_;
  void (*walk_)(const void*, TreeVisitor&);
};

Arrays Leaves(TreeRef tree);
// The same, but an empty leaf is an error that names `op` and the leaf's path.
Arrays CheckedLeaves(const char* op, TreeRef tree);
// The path of each leaf, as in "layers.0.w"; "" for a tree that is one array.
std::vector<std::string> Paths(TreeRef tree);
// Overwrites the leaves of a tree that is not const with the first of `leaves`; empties any beyond.
void Fill(TreeRef tree, std::span<const Array> leaves);

// A derivative has no value for a floating setting, such as a norm's epsilon, and so has a blank
// there: a NaN that matches any value and gives way to it. These change a tree that is not const.
void BlankSettings(TreeRef tree);
// `other` has the tree's structure.
void FillBlanks(TreeRef tree, TreeRef other);

// What two trees must have in common. Each level includes those before it.
enum class Likeness : uint8_t { kStructure, kTypes, kStatics };
// Throws "op: what ..." naming the first path that differs.
void CheckAlike(const char* op, const char* what, TreeRef expected, TreeRef got, Likeness likeness);

template <class T>
T Rebuild(T like, std::span<const Array> leaves) {
  Fill(like, leaves);
  return like;
}

template <class T>
T RebuildDerivative(T like, std::span<const Array> leaves) {
  Fill(like, leaves);
  BlankSettings(like);
  return like;
}

}  // namespace detail

// The arrays of a tree: fields in their listed order, maps by key.
template <class Tree>
std::vector<Array> TreeLeaves(const Tree& tree) {
  return detail::Leaves(tree);
}

// A tree like the first, with f(leaf, leaves at the same path in the others...) for each leaf.
// Where the first is a gradient, and so has NaN for a floating setting, it takes the others' value.
template <class F, class Tree, class... Others>
Tree TreeMap(F&& f, const Tree& tree, const Others&... others) {
  detail::ExpectTrees<Tree, Others...>();
  (detail::CheckAlike("TreeMap", "a later tree", tree, others, detail::Likeness::kStructure), ...);
  detail::Arrays leaves = detail::Leaves(tree);
  [&](const auto&... other_leaves) {
    constexpr bool kMaps = requires { leaves[0] = f(leaves[0], other_leaves[0]...); };
    static_assert(kMaps, "TreeMap's function takes an Array for each tree, and returns an Array");
    if constexpr (kMaps) {
      for (size_t i = 0; i < leaves.size(); ++i) leaves[i] = f(leaves[i], other_leaves[i]...);
    }
  }(detail::Leaves(others)...);
  Tree result = detail::Rebuild(tree, leaves);
  (detail::FillBlanks(result, others), ...);
  return result;
}

}  // namespace tenzr

#pragma GCC visibility pop
