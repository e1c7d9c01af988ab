// SPDX-License-Identifier: Apache-2.0
// Trees of users' types.

#include "support/expect.h"
#include "tenzr/ops/ravel.h"

namespace tenzr::test {
namespace {

enum class Activation { kRelu, kTanh };

struct Layer {
  Array w;
  std::optional<Array> b;
  Activation activation;
};
TENZR_TREE(Layer, w, b, activation);

template <class T>
struct Net {
  std::vector<T> layers;
  std::map<std::string, std::array<Array, 1>> heads;
  std::string name;
  Shape shape;
  TENZR_FIELDS(layers, heads, name, shape);
};

Net<Layer> MakeNet() {
  return {{{F32({1}), F32({2, 3}), Activation::kTanh}, {Array(4), std::nullopt, Activation::kRelu}},
          {{"z", {Array(5.0)}}},
          "net",
          {2}};
}

TEST(Tree, LeavesHavePaths) {
  EXPECT_SAME(TreeLeaves(MakeNet()), {F32({1}), F32({2, 3}), Array(4), Array(5.0)});
  EXPECT_EQ(detail::Paths(MakeNet()),
            (std::vector<std::string>{"layers.0.w", "layers.0.b", "layers.1.w", "heads.z.0"}));
}

TEST(Tree, MapKeepsStaticsAndChecksStructure) {
  const Net<Layer> doubled = TreeMap(std::plus(), MakeNet(), MakeNet());
  EXPECT_SAME(*doubled.layers[0].b, F32({4, 6}));
  EXPECT_EQ(doubled.layers[0].activation, Activation::kTanh);
  EXPECT_EQ(doubled.name, "net");
  Net<Layer> other = MakeNet();
  other.layers[0].b.reset();
  EXPECT_ERROR(TreeMap(std::plus(), doubled, other),
               "must have 1 items at layers.0.b, but has 0 items");
}

TEST(Tree, MayBeLocalAndRecursive) {
  struct Node {
    std::vector<Node> children;
    Array value;
    TENZR_FIELDS(children, value);
  };
  const Node root{{{{}, Array(2.0F)}}, Array(3.0F)};
  const Node gradient =
      Jit(Grad([](const Node& node) { return node.value * node.children[0].value; }))(root);
  EXPECT_SAME(TreeLeaves(gradient), {Array(3.0F), Array(2.0F)});
}

TEST(Tree, MayListTheFieldsOfItsBase) {
  struct Base {
    Array w;
    TENZR_FIELDS(w);
  };
  struct Scaled : Base {
    Array scale;
    TENZR_FIELDS(w, scale);
  };
  const auto f = Jit(Grad([](const Scaled& m) { return m.w * m.scale; }));
  for (const float scale : {7.0F, 100.0F})
    EXPECT_SAME(TreeLeaves(f(Scaled{{Array(2.0F)}, Array(scale)})), {Array(scale), Array(2.0F)});
}

TEST(Tree, ANullPointerIsNotText) {
  const char* name = nullptr;
  EXPECT_ERROR(TreeLeaves(std::pair{Array(1.0F), name}), "A null pointer is not text");
}

TEST(Ravel, RoundTripsMixedTypes) {
  const auto [vector, unravel] = Ravel(MakeNet());
  EXPECT_SAME(vector, F64({1, 2, 3, 4, 5}));
  EXPECT_SAME(TreeLeaves(unravel(vector)), TreeLeaves(MakeNet()));
  EXPECT_ERROR(unravel(F32({1})), "needs a vector of 5 elements, got f32[1]");
}

}  // namespace
}  // namespace tenzr::test
