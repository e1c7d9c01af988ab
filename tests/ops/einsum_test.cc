// SPDX-License-Identifier: Apache-2.0
// Einsum's order of contraction.

#include "support/expect.h"

namespace tenzr::test {
namespace {

int64_t LargestIntermediate(const std::string& subscripts, const Arrays& operands) {
  const Txpr txpr = Trace([&](const Arrays& x) { return Einsum(subscripts, x); }, operands);
  int64_t largest = 0;
  for (const Equation& equation : txpr.Equations())
    largest = std::max(largest, txpr.ShapeOf(equation.outputs[0]).NumElements());
  return largest;
}

TEST(Einsum, WorksFromTheVectorEndOfAChain) {
  std::mt19937_64 engine(1);
  // Both below and above the number of operands for which every order is searched.
  for (const int count : {3, 12}) {
    std::string subscripts;
    Arrays operands;
    for (char label = 'a'; label < 'a' + count; ++label) {
      subscripts += {label, static_cast<char>(label + 1), ','};
      operands.push_back(RandomArray(engine, {9, 9}, DType::kFloat64));
    }
    subscripts += static_cast<char>('a' + count);
    Array expected = operands.emplace_back(RandomArray(engine, {9}, DType::kFloat64));
    for (int i = count - 1; i >= 0; --i) expected = Matmul(operands[i], expected);
    EXPECT_EQ(LargestIntermediate(subscripts, operands), 9);
    EXPECT_SAME(Einsum(subscripts, operands), expected, 1e-10);
  }
}

TEST(Einsum, Errors) {
  const Array m = Array::Ones({2, 3});
  EXPECT_ERROR(Einsum("ij,jk", m), "there are 2 terms for 1 operands");
  EXPECT_ERROR(Einsum("ijk", m), "\"ijk\" does not match the axes of f32[2,3]");
  EXPECT_ERROR(Einsum("ij,jk", m, m), "has size 2, but j has size 3 elsewhere");
  EXPECT_ERROR(Einsum("ii", m), "but i has size 2");
  EXPECT_ERROR(Einsum("ij->k", m), "'k' must appear once in the result, and in an operand");
  EXPECT_ERROR(Einsum("i{", m), "may hold only letters");
}

}  // namespace
}  // namespace tenzr::test
