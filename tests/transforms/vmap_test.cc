// SPDX-License-Identifier: Apache-2.0
// Vmap's axes and errors.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;

const Array kMatrix = Reshape(Array::Arange(6.0), {2, 3});

TEST(Vmap, MapsAnyAxisToAnyAxis) {
  EXPECT_SAME(Vmap(Dot, {.in_axes = {kNoAxis, -1}})(F32({1, 2}), kMatrix), F32({6, 9, 12}));
  EXPECT_SAME(Vmap(Square, {.out_axis = 1})(kMatrix), Transpose(kMatrix * kMatrix));
  EXPECT_SAME(Vmap([](A, double n) { return Array(n); })(kMatrix, 2.0), F64({2, 2}));
}

TEST(Vmap, TakesAnyListOfAxes) {
  const std::vector<int> columns = {1, 1};
  const std::vector<BatchAxis> second = {kNoAxis, 1};
  EXPECT_SAME(Vmap(Dot, {.in_axes = columns})(kMatrix, kMatrix), F32({9, 17, 29}));
  EXPECT_SAME(Vmap(Dot, {.in_axes = std::span(second)})(F32({1, 2}), kMatrix), F32({6, 9, 12}));
  static_assert(!std::is_convertible_v<std::vector<double>, BatchAxes>);
}

TEST(Vmap, NestsWithCapturedValues) {
  const auto outer = Vmap([](A x) { return Vmap([&](A y) { return x * y; })(F32({1, 2, 3})); });
  EXPECT_SAME(outer(F32({1, 10})), Outer(F32({1, 10}), F32({1, 2, 3})));
}

TEST(Vmap, OverKeysEqualsALoop) {
  const auto draw = [](const Arrays& data) {
    const auto key = random::Key::FromData(data[0]);
    return Arrays{
        random::Normal(key, {3}), random::Permutation(key, 5), random::RandInt(key, {2}, 0, 9),
        random::Categorical(random::FoldIn(key, 1), F32({0, 1, 2})), random::Split(key, 2).data()};
  };
  const Arrays keys = {random::Split(random::Key(7), 4).data()};
  EXPECT_SAME(MapWithVmap(draw, keys, {true}), MapWithLoop(draw, keys, {true}));
}

TEST(Vmap, Errors) {
  EXPECT_ERROR(Vmap(Dot)(kMatrix, F32({1, 2, 3})),
               "sizes differ: 2 for f32[2,3] in argument 0, and 3 for f32[3] in argument 1");
  EXPECT_ERROR(Vmap(Dot, {.in_axes = {0}})(kMatrix, kMatrix),
               "in_axes has 1 entries for 2 arguments");
  EXPECT_ERROR(Vmap(Sin, {.axis_name = "i"})(Array(1)),
               "Vmap over \"i\": i32[] in argument 0 has no axis 0");
  EXPECT_ERROR(Vmap(Sin, {.in_axes = {kNoAxis}})(kMatrix), "no argument has an array to map over");
  EXPECT_ERROR(Vmap(Sin, {.out_axis = 2})(kMatrix), "out_axis: axis 2 is out of range");
  EXPECT_ERROR(Vmap(plax::Add)(kMatrix, F32({1, 2})), "shapes differ: [3] and []");
}

}  // namespace
}  // namespace tenzr::test
