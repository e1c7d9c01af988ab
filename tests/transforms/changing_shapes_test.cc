// SPDX-License-Identifier: Apache-2.0
// Serving many shapes: compile_after, Vmap in chunks, and symbolic exports.

#include <filesystem>

#include "support/expect.h"
#include "tenzr/backend/cache.h"
#include "tenzr/stablehlo/stablehlo.h"

namespace tenzr::test {
namespace {

Array Rows(int64_t count) {
  return Reshape(Sin(Array::Arange(3.0 * static_cast<double>(count))), {count, 3});
}

Array Residual(const Array& row, const Array& weights) { return Sqrt(Sum(Square(row * weights))); }

// The cache on disk gains an entry for each compilation, and so counts them.
class Compilations : public testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(Backends(), "cpu") == 0) GTEST_SKIP() << "it needs cpu";
    std::filesystem::remove_all(folder_);
    SetCacheDirectory(folder_);
  }
  void TearDown() override {
    SetCacheDirectory("");
    std::filesystem::remove_all(folder_);
  }

  int64_t Count() const {
    if (!std::filesystem::exists(folder_)) return 0;
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }

 private:
  std::string folder_ = testing::TempDir() + "compilations" + std::to_string(getpid());
};

TEST_F(Compilations, WaitForEachSignaturesLaterCalls) {
  const auto f = Jit(Tanh, {.backend = "cpu", .compile_after = 2});
  for (const int rows : {1, 2, 1, 2, 3}) EXPECT_SAME(f(Rows(rows)), Tanh(Rows(rows)), 1e-6);
  EXPECT_EQ(Count(), 0);
  EXPECT_SAME(f(Rows(2)), Tanh(Rows(2)), 1e-6);
  EXPECT_EQ(Count(), 1);
  f.Compile(Rows(9));
  EXPECT_EQ(Count(), 2);
  EXPECT_SAME(Vmap(f)(Rows(4)), Tanh(Rows(4)), 1e-6);
  EXPECT_EQ(Count(), 2);
  EXPECT_ERROR(Jit(Tanh, {.compile_after = -1}), "compile_after must be 0 or more");
}

TEST_F(Compilations, AreOneForAllBatchSizesInChunks) {
  const auto mapped =
      Vmap(Jit(Residual, {.backend = "cpu"}), {.in_axes = {0, kNoAxis}, .chunk = 4});
  const Array weights = F32({1, 2, 3});
  for (const int rows : {1, 4, 5, 11}) {
    EXPECT_SAME(mapped(Rows(rows), weights),
                Vmap(Residual, {.in_axes = {0, kNoAxis}})(Rows(rows), weights), 1e-6);
  }
  EXPECT_EQ(Count(), 1);
}

class Chunks : public EveryMode {};
RUN_IN_EVERY_MODE(Chunks);

// Padding with zeros would put NaN into the weights' gradient.
TEST_P(Chunks, GiveTheValuesAndGradientsOfTheWholeBatch) {
  const auto both = [](Int chunk) {
    return [chunk](const Array& columns, const Array& weights) {
      const auto mapped = Vmap([](const Array& x, const Array& w) { return x / Residual(x, w); },
                               {.in_axes = {1, kNoAxis}, .out_axis = 1, .chunk = chunk});
      const auto [by_columns, by_weights] = Grad<0, 1>(
          [&](const Array& x, const Array& w) { return Sum(Sin(mapped(x, w))); })(columns, weights);
      return Arrays{mapped(columns, weights), by_columns, by_weights};
    };
  };
  for (const int rows : {0, 2, 6, 7}) {
    const Array columns = Transpose(Rows(rows));
    EXPECT_SAME(Run(both(3), columns, F32({1, 2, 3})), both(0)(columns, F32({1, 2, 3})), 1e-5);
  }
}

TEST(VmapInChunks, BoundsTheMemoryOfAProgram) {
  const auto peak = [](Int chunk) {
    const auto f = Jit(Vmap([](const Array& x) { return Sum(Sin(Outer(x, x))); }, {.chunk = chunk}),
                       {.backend = "interpreter"});
    const Array batch = Array::Ones({64, 128}) * 2;
    ResetPeakMemory();
    const int64_t before = HostMemoryUse().peak_bytes;
    f(batch);
    return HostMemoryUse().peak_bytes - before;
  };
  EXPECT_LT(8 * peak(2), peak(0));
}

TEST(VmapInChunks, RefusesWhatItCannotDo) {
  EXPECT_ERROR(Vmap(Sin, {.chunk = -1})(Rows(2)), "chunk must be 0 or more");
  EXPECT_ERROR(Vmap(Sin, {.axis_name = "i", .chunk = 1})(Rows(2)),
               "a named axis cannot have chunks");
}

TEST(FromStablehloWithShapes, GivesTheInputsTheirSizes) {
  const char* const text = R"(func.func @main(%x: tensor<?x3xf32>) -> tensor<?xf32> {
    %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
    %three = stablehlo.constant dense<3> : tensor<i32>
    %size = stablehlo.multiply %n, %three : tensor<i32>
    %shape = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>
    %y = stablehlo.dynamic_reshape %x, %shape : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  })";
  EXPECT_SAME(Eval(FromStablehloWithShapes(text, {{5, 3}}), {Rows(5)})[0], Flatten(Rows(5)));
  EXPECT_ERROR(FromStablehloWithShapes(text, {}), "it takes 1 inputs (f32[?,3]), got 0 shapes");
  EXPECT_ERROR(FromStablehlo(text), "give their sizes with FromStablehloWithShapes");
}

}  // namespace
}  // namespace tenzr::test
