// SPDX-License-Identifier: Apache-2.0
// Building, validating, printing and evaluating programs.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using enum OpCode;
using A = const Array&;
constexpr DType kF32 = DType::kFloat32;

// Inputs %0: f32[2] and %1: i32[2], and an undefined %2: f32[2].
Txpr Started() {
  Txpr txpr;
  txpr.MarkInput(txpr.AddVar({2}, kF32));
  txpr.MarkInput(txpr.AddVar({2}, DType::kInt32));
  txpr.AddVar({2}, kF32);
  return txpr;
}

void ValidateWith(OpCode op, VarIds inputs, VarId output, Attributes attributes = {}) {
  Txpr txpr = Started();
  txpr.AppendInstruction(op, std::move(inputs), output, std::move(attributes));
  EXPECT_FALSE(txpr.ToString().empty());
  txpr.Validate();
}

TEST(Txpr, BuiltByHandRunsUnderEveryTransformation) {
  Txpr txpr = Started();
  const VarIds sorted = {txpr.AddVar({2}, DType::kInt32), txpr.AddVar({2}, kF32)};
  txpr.AppendInstruction(kMul, {0, 0}, 2);
  txpr.AppendMultiOutInstruction(kSort, {1, 2}, sorted, SortAttrs{});
  txpr.MarkOutput(sorted[1]);
  const auto first = [&](A x) { return Eval(txpr, {x, I32({1, 0})})[0][0]; };
  EXPECT_SAME(first(F32({2, 3})), Array(9.0F));
  EXPECT_SAME(Jit(Vmap(Grad(first)))(Array::From<float>({2, 3}, {1, 2}))[0], F32({0, 6}));
  EXPECT_ERROR(Eval(txpr, {F32({1, 2})}), "takes 2 inputs");
  EXPECT_ERROR(Eval(txpr, {F32({1, 2}), F32({1, 2})}), "input 1 must be i32[2], got f32[2]");
}

TEST(Txpr, ConstantsAreMadeAndReadAsArrays) {
  const auto scale_by = [](A factors) {
    Txpr txpr;
    const VarId x = txpr.AddInput({{2}, kF32});
    txpr.MarkOutput(txpr.Append({kMul}, {x, AddConstant(txpr, factors)})[0]);
    return txpr;
  };
  const Txpr txpr = scale_by(F32({2, 3}));
  EXPECT_SAME(Eval(txpr, {F32({1, 2})})[0], F32({2, 6}));
  EXPECT_SAME(ConstantValue(txpr.Equations()[0]), F32({2, 3}));
  const auto total = [&](A factors) { return Sum(Eval(scale_by(factors), {F32({1, 2})})[0]); };
  EXPECT_SAME(Jit(Grad(total))(F32({2, 3})), F32({1, 2}));
  EXPECT_ERROR(ConstantValue(txpr.Equations()[1]), "ConstantValue: expected a constant, got mul");
  EXPECT_ERROR(ConstantValue({{OpCode::kConstant}, {}, {0}}), "ConstantValue: ");
  EXPECT_ERROR(scale_by(Array()), "AddConstant: the array holds nothing");
}

TEST(Validate, ChecksSsaArityAndTypes) {
  EXPECT_NO_THROW(ValidateWith(kNeg, {0}, 2));
  EXPECT_ERROR(ValidateWith(kNeg, {2}, 2), "%2 is used before it is defined");
  EXPECT_ERROR(ValidateWith(kNeg, {0}, 0), "%0 is defined twice");
  EXPECT_ERROR(ValidateWith(kNeg, {9}, 2), "there is no variable %9");
  EXPECT_ERROR(ValidateWith(kAdd, {0}, 2), "add: expected 2 operands, got 1");
  EXPECT_ERROR(ValidateWith(kAdd, {0, 1}, 2), "element types differ: f32 and i32");
  EXPECT_ERROR(ValidateWith(kSin, {1}, 2), "expected floating-point or complex elements, got i32");
  EXPECT_ERROR(ValidateWith(kNeg, {1}, 2), "gives (i32[2]), but its results are declared (f32[2])");
  EXPECT_ERROR(ValidateWith(kReverse, {0}, 2, ConcatenateAttrs{}), "not the op's attributes");
  EXPECT_ERROR(ValidateWith(kReverse, {0}, 2, ReverseAttrs{{1}}), "out of range for rank 1");
  EXPECT_ERROR(ValidateWith(kCall, {0}, 2, CallAttrs{}), "expected 1 sub-programs, got 0");
}

TEST(Validate, LooksInsideSubPrograms) {
  Txpr inner = Started();
  inner.MarkOutput(2);
  Txpr outer = Started();
  outer.AppendMultiOutInstruction(kCall, {0, 1}, {2}, CallAttrs{}, {inner});
  EXPECT_ERROR(outer.Validate(), "equation 0: %2 is used before");
}

TEST(Txpr, PrintsAttributesAndSubPrograms) {
  const auto f = [](A x) {
    return Scan([](A c, A y) { return std::pair{c + y, c}; }, Array(0.5F), x[Slice{.step = 2}],
                {.reverse = true});
  };
  EXPECT_EQ(Trace(f, F32({1, 2, 3})).ToString(), R"(txpr(%0: f32[3]) {
  %1: f32[2] = slice[starts=[0] limits=[3] strides=[2]] %0
  %2: f32[] = constant[value=0.5]
  %3: f32[], %4: f32[2] = scan[length=2 num_captured=0 num_carry=1 reverse=true] %2, %1 (%0: f32[], %1: f32[]) {
    %2: f32[] = add %0, %1
    return %2, %0
  }
  return %3, %4
}
)");
}

TEST(Trace, KeepsWhatTheFunctionCaptured) {
  const Txpr txpr =
      Trace([weights = Array::Arange(100.0)](A x) { return Sum(x * weights); }, Array(0.0F));
  EXPECT_EQ(txpr.InBinders().size(), 1);
  EXPECT_SAME(Eval(txpr, {Array(2.0F)})[0], Array(9900.0F));

  const auto through_trace = [](A w) {
    return Eval(Trace([&](A x) { return x * w * w; }, w), {Array(2.0F)})[0];
  };
  EXPECT_SAME(Grad(through_trace)(Array(3.0F)), Array(12.0F));
  EXPECT_ERROR(Jit([](A w) { return ToStablehlo(Trace([&] { return w; })).size(); })(Array(1)),
               "captured a traced");
}

TEST(Program, RefusesNestingPastTheLimit) {
  const std::function<Array(int, A)> nest = [&](int depth, A x) {
    return depth == 0 ? x : Checkpoint([&](A y) { return nest(depth - 1, y); })(x);
  };
  EXPECT_SAME(nest(150, Array(1)), Array(1));
  EXPECT_ERROR(nest(100'000, Array(1)), "nest more than 200 deep");
}

}  // namespace
}  // namespace tenzr::test
