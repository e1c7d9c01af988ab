// SPDX-License-Identifier: Apache-2.0
// Sums of booleans and narrow integers do not wrap.

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/convolution.h"

namespace tenzr::test {
namespace {

class NarrowSums : public EveryMode {};
RUN_IN_EVERY_MODE(NarrowSums);

TEST_P(NarrowSums, OfAWhiteFrame) {
  const auto f = [](const Array& frame) {
    return Arrays{Sum(frame), Sum(frame, {0, 1}), Round(Mean(frame))};
  };
  EXPECT_SAME(Run(f, Array::Full({2160, 3840, 3}, 255, DType::kUInt8)),
              {Array(int64_t{6'345'216'000}), Array::Full({3}, 2'115'072'000), Array(255.0F)});
}

TEST_P(NarrowSums, WidenJustWhereInt32CouldWrap) {
  const auto f = [](const Array& x) {
    return Arrays{Sum(x), CumSum(x)[-1], CumSum(x, 0, {.reverse = true})[0]};
  };
  const auto expect = [&](DType dtype, int64_t value, int64_t count, DType result) {
    EXPECT_SAME(Run(f, Array::Full({count}, value, dtype)),
                Arrays(3, Array::Full({}, value * count, result)));
  };
  expect(DType::kUInt8, 255, 2, DType::kInt32);
  expect(DType::kUInt16, 65'535, 32'768, DType::kInt32);
  expect(DType::kUInt16, 65'535, 32'769, DType::kInt64);
  expect(DType::kInt16, -32'768, 65'536, DType::kInt32);
  expect(DType::kInt16, -32'768, 65'537, DType::kInt64);
  expect(DType::kInt32, 1, 100'000, DType::kInt32);
}

TEST_P(NarrowSums, WithinOtherFunctions) {
  const auto f = [](const Array& x) {
    const Array image = Reshape(x, {1, 256, 256, 1});
    return Arrays{CumSum(x, {0, 1})(-1, -1), linalg::Trace(x),
                  CumProd(Astype(x(0, Slice{.stop = 2}), DType::kUInt8)),
                  nn::AvgPool(image, {2, 2})(0, 0, 0, 0)};
  };
  EXPECT_SAME(
      Run(f, Array::Full({256, 256}, 65'535, DType::kUInt16)),
      {Array(int64_t{65'535} << 16), Array(65'535 << 8), I32({255, 65'025}), Array(65'535.0F)});
}

TEST(NarrowSumTypes, OfMoreElementsThanATestCouldAdd) {
  const auto type_of_sum = [](DType dtype, int64_t count) {
    const auto f = [&](const Array& x) { return Sum(BroadcastTo(x, {count})); };
    return Trace(f, Array::Zeros({}, dtype)).OutputTypes()[0].dtype;
  };
  for (const auto& [dtype, most] : {std::pair<DType, int64_t>{DType::kBool, INT32_MAX},
                                    {DType::kInt8, 1 << 24},
                                    {DType::kUInt8, INT32_MAX / 255}}) {
    EXPECT_EQ(type_of_sum(dtype, most), DType::kInt32);
    EXPECT_EQ(type_of_sum(dtype, most + 1), DType::kInt64);
  }
}

}  // namespace
}  // namespace tenzr::test
