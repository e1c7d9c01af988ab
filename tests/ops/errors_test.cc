// SPDX-License-Identifier: Apache-2.0
// The array functions refuse bad input, naming themselves and what they got.

#include "support/expect.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

const Array kM = Array::Ones({3, 4});
const Array kV = Array::Ones({3});

TEST(Errors, Elementwise) {
  EXPECT_ERROR(kM + kV, "Add: shapes do not broadcast: f32[3,4] and f32[3]");
  EXPECT_ERROR(Where(kV, kM, 0), "Where: shapes do not broadcast");
  EXPECT_ERROR(kM & kM,
               "and: expected bool or signed integer or unsigned integer elements, got f32");
  EXPECT_ERROR(Pow(Array(2), -1), "i32[] cannot be raised to the power -1");
  EXPECT_ERROR(Signbit(Array(std::complex<float>())), "Signbit: expected real numbers");
  EXPECT_ERROR(plax::Add(kV, Array(1.0F)), "add: shapes differ");
}

TEST(Errors, Factories) {
  EXPECT_ERROR(Array::Arange(0, 5, 0), "Arange: steps of 0 from 0 do not reach 5");
  EXPECT_ERROR(Array::Arange(kNan), "Arange");
  EXPECT_ERROR(Array::Linspace(0, 1, -1), "Linspace: the count must not be negative");
}

TEST(Errors, Axes) {
  EXPECT_ERROR(Sum(kM, 2), "Sum: axis 2 is out of range for f32[3,4]");
  EXPECT_ERROR(Mean(kM, {1, -1}), "Mean: axes [1, -1] repeat an axis");
  EXPECT_ERROR(Sort(kM, {0, 1}), "Sort: expected one axis or kAll");
  EXPECT_ERROR(Array::Eye(-1), "Eye: sizes must not be negative, got -1 and -1");
  EXPECT_ERROR(ArgMin(Array::Ones({0})), "hold no element");
  EXPECT_ERROR(ArgMax(Array::Ones({0, 2, 3}), {0, 2}), "ArgMax: axes [0, 2] of f32[0,2,3] hold no");
  EXPECT_ERROR(Transpose(kM, {0}), "is not a permutation");
  EXPECT_ERROR(Squeeze(kM, 0), "axis 0 of f32[3,4] does not have size 1");
  EXPECT_ERROR(ExpandDims(kM, kAll), "got kAll");
}

TEST(Errors, Shapes) {
  EXPECT_ERROR(Reshape(kM, {5, -1}), "cannot reshape f32[3,4] to [5,-1]");
  EXPECT_ERROR(Reshape(kM, {-1, -1}), "only one size may be -1");
  EXPECT_ERROR(BroadcastTo(kM, {4}), "cannot broadcast f32[3,4] to [4]");
  EXPECT_ERROR(Concatenate({kM, kV}), "shapes differ outside axis 0: f32[3,4] and f32[3]");
  EXPECT_ERROR(Concatenate({}), "expected at least one array");
  EXPECT_ERROR(Stack({kM, kV}), "Stack: shapes differ");
  EXPECT_ERROR(Split(kM, 2), "does not divide into 2 equal parts");
  EXPECT_ERROR(Split(kM, {2, 1}), "must ascend");
  EXPECT_ERROR(Pad(kM, -1), "widths must not be negative");
  EXPECT_ERROR(Pad(kV, {{1, 1}, {1, 1}}), "one for each axis");
  EXPECT_ERROR(Pad(Array::Ones({0}), 1, {PadMode::kEdge}), "only kConstant can pad it");
  EXPECT_ERROR(Tile(kM, {-1}), "repeats must not be negative");
  EXPECT_ERROR(Repeat(kM, -1), "the count must not be negative");
  EXPECT_ERROR(Diff(kM, -1), "the order must not be negative");
  EXPECT_ERROR(Tril(kV), "expected at least two axes");
  EXPECT_ERROR(Diag(Array(1)), "expected a vector or a matrix");
  EXPECT_ERROR(Meshgrid({kM}), "expected vectors");
}

TEST(Errors, Indexing) {
  EXPECT_ERROR(kM(0, 0, 0), "3 indices are too many for f32[3,4]");
  EXPECT_ERROR(kM(kEllipsis, kEllipsis), "at most one kEllipsis");
  EXPECT_ERROR(kM[Slice{.step = 0}], "must not be 0");
  EXPECT_ERROR(kM[INT64_MAX], "out of range");
  EXPECT_ERROR(kM[kV], "indices must be integers or booleans, got f32[3]");
  EXPECT_ERROR(kM(I32({0, 1}), I32({0, 1, 2})), "shapes do not broadcast");
  EXPECT_ERROR(kM(kAll, kV > 0), "the mask bool[3] does not match f32[3,4] from axis 1");
  EXPECT_ERROR(Jit([](const Array& x) { return x[x > 0]; })(kV), "use Where");
  EXPECT_ERROR(Array::Ones({0})[I32({0})], "nothing to read");
  EXPECT_ERROR(kM.At(0).Set(kM), "Set: cannot broadcast f32[3,4] to the indexed shape [4]");
  EXPECT_ERROR(Take(kM, kV), "Take: indices must be integers");
  EXPECT_ERROR(TakeAlongAxis(kM, I32({0})), "ranks differ");
  EXPECT_ERROR(TakeAlongAxis(Array::Ones({0}), I32({0})), "there is nothing to read in f32[0]");
}

TEST(Errors, ProductsAndOrder) {
  EXPECT_ERROR(Matmul(kM, Array::Ones({5, 2})),
               "Matmul: inner sizes differ: f32[3,4] and f32[5,2]");
  EXPECT_ERROR(Matmul(kM, Array(1)), "each operand needs an axis");
  EXPECT_ERROR(Matmul(Array::Ones({2, 1, 1}), Array::Ones({3, 1, 1})),
               "batch sizes do not broadcast");
  EXPECT_ERROR(Tensordot(kM, kV, {1}, {0}), "differ in size");
  EXPECT_ERROR(Cross(kM, kV), "a last axis of size 3");
  EXPECT_ERROR(plax::Convolution(Array::Ones({1, 2, 5}), Array::Ones({1, 3, 2})),
               "the input has 2 features");
  EXPECT_ERROR(TopK(kV, 4), "k must be from 0 to 3");
  EXPECT_ERROR(SearchSorted(kM, 1), "expected a sorted vector");
  EXPECT_ERROR(Interp(1, kV, kM), "two vectors of one size");
  EXPECT_ERROR(nn::CrossEntropy(kM, kV), "integer labels[...], got f32[3,4] and f32[3]");
  EXPECT_ERROR(nn::OneHot(kV, 2), "OneHot: labels must be integers, got f32[3]");
  EXPECT_ERROR(nn::OneHot(I32({0}), -1), "OneHot: the number of classes must not be negative");
}

TEST(Errors, Random) {
  const random::Key key(0);
  EXPECT_ERROR(random::Normal(random::Split(key, 3)), "expected one key, got keys u32[3,2]");
  EXPECT_ERROR(random::Key(kV), "expected a rank-0 integer");
  EXPECT_ERROR(random::Key::FromData(kV), "must be u32[..., 2]");
  EXPECT_ERROR(random::Split(key, -1), "must not be negative");
  EXPECT_ERROR(random::Bits(key, {}, DType::kInt32), "expected an unsigned type");
  EXPECT_ERROR(random::Normal(key, {}, DType::kInt32), "Normal: expected a floating type");
  EXPECT_ERROR(random::Uniform(key, {}, {.maxval = kV}), "cannot broadcast f32[3] to []");
  EXPECT_ERROR(random::RandInt(key, {}, 0, 1.5), "the bounds must be integers");
  EXPECT_ERROR(random::RandInt(key, {}, 0, 1, DType::kFloat32),
               "expected an integer type, got f32");
  EXPECT_ERROR(random::Permutation(key, -1), "Permutation: the count must not be negative, got -1");
}

}  // namespace
}  // namespace tenzr::test
