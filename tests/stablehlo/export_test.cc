// SPDX-License-Identifier: Apache-2.0
// What StableHLO leaves open keeps Txpr's meaning, through XLA and through the importer.

#include <cmath>
#include <cstring>
#include <random>

#include "common/dispatch.h"
#include "common/lists.h"
#include "stablehlo/helpers.h"
#include "support/arrays.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/builder.h"

namespace tenzr {
namespace {

using enum OpCode;
using enum DType;
using Arrays = std::vector<Array>;
using testing::HasSubstr;

constexpr Combiner kArithmetic[] = {Combiner::kAdd, Combiner::kMul, Combiner::kMin, Combiner::kMax};

Txpr OneEquation(const Primitive& primitive, const Arrays& operands) {
  Txpr txpr;
  for (const Array& operand : operands) txpr.AddInput(operand.type());
  for (const VarId var : VarIds(txpr.Append(primitive, txpr.InBinders()))) txpr.MarkOutput(var);
  return txpr;
}

// Printing shows NaN as equal to itself, and says where two arrays differ.
std::string Text(const Arrays& arrays) {
  std::string text;
  for (const Array& array : arrays) {
    text += array.type().ToString();
    if (!IsInexact(array.dtype())) {
      text += ListText(array.ToVector<int64_t>());
      continue;
    }
    for (const std::complex<double> z : array.ToVector<std::complex<double>>()) {
      text +=
          std::isnan(std::abs(z)) ? " nan" : Format(" {:.5g},{:.5g}", z.real() + 0, z.imag() + 0);
    }
  }
  return text;
}

// Gathers equations into one program, since compiling each alone would be slow.
class Export : public testing::Test {
 protected:
  void Add(const Primitive& primitive, const Arrays& operands) {
    VarIds in;
    for (const Array& operand : operands) in.push_back(txpr_.AddInput(operand.type()));
    for (const VarId var : VarIds(txpr_.Append(primitive, in))) {
      txpr_.MarkOutput(var);
      labels_.push_back(
          Format("{} {} of {}", InfoOf(primitive.op).name, primitive.attributes, Text(operands)));
    }
    inputs_ = Join(inputs_, operands);
  }

  // Returns the program after a round trip.
  Txpr Check() {
    const Arrays expected = Eval(txpr_, inputs_);
    const auto compare = [&](const char* how, const Arrays& actual) {
      for (size_t i = 0; i < expected.size(); ++i) {
        EXPECT_EQ(Text({actual[i]}), Text({expected[i]})) << how << ": " << labels_[i];
      }
    };
    Txpr again = FromStablehlo(ToStablehlo(txpr_));
    compare("round trip", Eval(again, inputs_));
    if (test::Backends().back() == test::PluginBackend()) {
      const auto run = [&](const Arrays& in) { return Eval(txpr_, in); };
      compare("plugin", test::RunIn(test::PluginBackend(), run, inputs_));
    }
    return again;
  }

  void CheckAndRecognise() {
    const Txpr again = Check();
    for (const Equation& equation : again.Equations()) {
      EXPECT_TRUE(equation.programs.empty()) << OneLine(equation);
    }
  }

  static std::string OneLine(const Equation& e) {
    return Format("{}\n{}", InfoOf(e.op).name, *e.programs[0]);
  }

  int64_t Draw(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }

  Array From(DType dtype, const Shape& shape, const std::function<Scalar(int64_t)>& element) {
    const detail::Tensor tensor = detail::Tensor::Allocate({shape, dtype});
    for (int64_t i = 0; i < tensor.size(); ++i) {
      std::memcpy(tensor.data() + i * SizeOf(dtype), element(i).ToTensor(dtype).data(),
                  SizeOf(dtype));
    }
    return Array(tensor);
  }

  Array List(DType dtype, std::vector<Scalar> values) {
    return From(dtype, {values.size()}, [&](int64_t i) { return values[i]; });
  }

  // Small whole numbers, so that there are ties and all arithmetic is exact.
  Array Small(DType dtype, const Shape& shape, int low = -2, int high = 2) {
    return From(dtype, shape, [&](int64_t) -> Scalar {
      if (IsComplex(dtype)) return std::complex<double>(Draw(low, high), Draw(low, high));
      return Draw(low, high);
    });
  }

  Array Special(DType dtype, const Shape& shape, bool with_nan = true) {
    constexpr double kValues[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1, -1};
    if (!IsFloating(dtype)) return Small(dtype, shape);
    return From(dtype, shape, [&](int64_t) { return kValues[Draw(with_nan ? 0 : 2, 7)]; });
  }

 private:
  std::mt19937 random_{1};
  Txpr txpr_;
  Arrays inputs_;
  std::vector<std::string> labels_;
};

TEST_F(Export, GuardsIntegerArithmetic) {
  for (const DType dtype : {kInt8, kInt32, kInt64, kUInt16, kUInt64}) {
    const Scalar lowest = IdentityOf(Combiner::kMax, dtype);
    const Arrays operands = {List(dtype, {7, lowest, -7, 0, 3, -1, 2, 1, 3}),
                             List(dtype, {0, -1, 2, 64, 100, -3, 65, -2, -1})};
    for (const OpCode op :
         {kDiv, kRem, kPow, kShiftLeft, kShiftRightArithmetic, kShiftRightLogical}) {
      Add({op}, operands);
    }
  }
  Check();
}

TEST_F(Export, ConvertsBetweenAllTypes) {
  for (const DType from : {kBool, kInt8, kUInt64, kFloat16, kFloat32, kComplex128}) {
    const Array x = List(from, {NAN, INFINITY, -INFINITY, -0.5, 300.5, -3e9, 2147483648.0, 1e19, 0,
                                std::complex(0.0, 1.0)});
    for (int to = 0; to < kNumDTypes; ++to)
      Add({kConvert, ConvertAttrs{static_cast<DType>(to)}}, {x});
  }
  Check();
}

TEST_F(Export, OrdersAndCombinesBooleansAndComplexNumbers) {
  for (const DType dtype : {kBool, kComplex64}) {
    const auto draw = [&](const Shape& shape) { return Small(dtype, shape, 0, 1); };
    for (const OpCode op : {kAdd, kMul, kMin, kMax, kLt, kLe, kGt, kGe})
      Add({op}, {draw({20}), draw({20})});
    Add({kClamp}, {draw({20}), draw({20}), draw({20})});
    Add({kDotGeneral, DotAttrs{{1}, {0}}}, {draw({3, 4}), draw({4, 3})});
    for (const Combiner combiner : kArithmetic) {
      Add({kReduce, ReduceAttrs{combiner, {1}}}, {draw({6, 3})});
      Add({kCumulative, CumulativeAttrs{combiner, 1, combiner == Combiner::kMin}}, {draw({6, 3})});
    }
  }
  CheckAndRecognise();
}

TEST_F(Export, SortsAndFindsExtremesWithNan) {
  for (const DType dtype : {kBool, kUInt8, kInt32, kBFloat16, kFloat32, kComplex64}) {
    for (const int64_t keys : {1, 2}) {
      Add({kSort, SortAttrs{1, keys, keys == 2}},
          {Special(dtype, {3, 20}), Special(kFloat64, {3, 20}), Small(kInt32, {3, 20}, 0, 999)});
    }
    if (IsComplex(dtype)) continue;
    Add({kArgMax, ArgReduceAttrs{1, kInt64}}, {Special(dtype, {20, 3})});
    Add({kArgMin, ArgReduceAttrs{0, kUInt8}}, {Special(dtype, {70, 2})});
    Add({kCumulative, CumulativeAttrs{Combiner::kMax, 1}}, {Special(dtype, {9, 4})});
  }
  CheckAndRecognise();
}

TEST_F(Export, AccumulatesSixteenBitFloatsWidely) {
  const Array ones = Small(kBFloat16, {1000}, 1, 1);
  Add({kReduce, ReduceAttrs{Combiner::kAdd, {0}}}, {ones});
  Add({kCumulative, CumulativeAttrs{}}, {ones});
  Add({kDotGeneral, DotAttrs{{0}, {0}}}, {ones, ones});
  CheckAndRecognise();
}

TEST_F(Export, LetsTheLastWriteWin) {
  for (const DType index : {kInt8, kUInt32, kInt64, kUInt64}) {
    const auto set = [&](const Shape& x, const Shape& indices, const Shape& updates,
                         IndexingDims dims) {
      Add({kScatter, ScatterAttrs{std::move(dims)}},
          {Small(kFloat32, x), Small(index, indices, -1, 3), Small(kFloat32, updates, 10, 99)});
    };
    set({3, 2}, {9, 1}, {9, 2}, {{1}, {0}, {0}});
    set({200}, {9, 1}, {9}, {{}, {0}, {0}});
    set({4, 4}, {2, 5, 2}, {2, 2, 5, 3}, {{0, 3}, {}, {1, 0}});
    set({3, 2}, {5, 2, 1}, {5, 2}, {{}, {0}, {0}, {1}, {1}});
    set({2}, {3, 0}, {3, 2}, {{1}});
    Add({kDynamicSlice, DynamicSliceAttrs{{2}}},
        {Small(kInt32, {300}, 0, 999), Small(index, {}, -1, -1)});
  }
  CheckAndRecognise();
}

TEST_F(Export, SelectsInWindowsPastPadding) {
  for (int i = 0; i < 10; ++i) {
    const WindowAttrs window{i % 2 == 0 ? Combiner::kMax : Combiner::kMin,
                             {Draw(1, 3), Draw(1, 3)},
                             {Draw(1, 2), Draw(1, 2)},
                             {Draw(-1, 3), Draw(0, 1)},
                             {Draw(0, 1), Draw(-1, 3)},
                             {1, 1},
                             {1, 1}};
    const Array x = Special(kFloat32, {5, 4}, /*with_nan=*/false);
    const Shape counts = InferTypes({kReduceWindow, window}, {x.type()})[0].shape;
    Add({kReduceWindow, window}, {x});
    Add({kSelectAndScatter, window}, {x, Small(kFloat32, counts, 1, 99)});
    Add({kSelectAndGather, window}, {x, Small(kFloat32, {5, 4}, 1, 99)});
  }
  CheckAndRecognise();
}

TEST_F(Export, ZeroesTheOtherTriangleOfAFactor) {
  for (const bool lower : {true, false}) {
    Add({kCholesky, CholeskyAttrs{lower}}, {Array::From<float>({4, 2, 2, 10}, {2, 2})});
    Add({kCholesky, CholeskyAttrs{lower}}, {Array::From<float>({4, 2, 2, -10}, {2, 2})});
  }
  Check();
}

TEST_F(Export, HandlesEmptyArrays) {
  const Array none = Small(kFloat32, {2, 0});
  for (const Combiner combiner : kArithmetic) Add({kReduce, ReduceAttrs{combiner, {1}}}, {none});
  Add({kDotGeneral, DotAttrs{{1}, {1}}}, {none, none});
  Add({kSort, SortAttrs{1}}, {none});
  Add({kCumulative, CumulativeAttrs{Combiner::kAdd, 1}}, {none});
  Add({kPad, PadAttrs{{0, 1}, {0, 1}, {0, 2}}}, {none, Array(7.0F)});
  Add({kConcatenate, ConcatenateAttrs{1}}, {none, Small(kFloat32, {2, 1})});
  Add({kDynamicUpdateSlice}, {Small(kFloat32, {2, 1}), none, Array(0), Array(0)});
  Add({kReduceWindow, WindowAttrs{Combiner::kMax, {1, 1}, {1, 1}, {0, 1}, {0, 1}, {1, 1}, {1, 1}}},
      {none});
  Check();
}

TEST(ExportConstants, KeepEveryBit) {
  std::mt19937 random(2);
  for (int type = 1; type < kNumDTypes; ++type) {
    for (int trial = 0; trial < 200; ++trial) {
      const auto value =
          detail::Tensor::Allocate({{trial % 50 == 0 ? 3 : 1}, static_cast<DType>(type)});
      // Bytes from the edges reach NaNs, infinities, -0 and subnormals.
      const uint8_t edges[] = {0, 0, 0x80, 0xFF, 0x7F, static_cast<uint8_t>(random())};
      for (int64_t i = 0; i < value.type.NumBytes(); ++i)
        value.data<uint8_t>()[i] = edges[random() % 6];
      const Txpr again =
          FromStablehlo(ToStablehlo(OneEquation({kConstant, ConstantAttrs{value}}, {})));
      const detail::Tensor& read = FindOp(again, kConstant)->As<ConstantAttrs>().value;
      ASSERT_EQ(std::memcmp(read.data(), value.data(), read.type.NumBytes()), 0) << again;
    }
  }
}

Txpr UserOp(OpDef def) {
  def.name = "mine";
  def.category = OpCategory::kBinaryElementwise;
  return OneEquation({kUserOp, UserOpAttrs{std::make_shared<OpDef>(def)}},
                     {Array(0.0F), Array(0.0F)});
}

TEST(ExportUserOps, RunEverywhereFromTheirText) {
  const auto emit = [](auto result, auto type, auto names, auto) {
    return Format("%t = stablehlo.multiply {0}, {1} : {2}\n{3} = stablehlo.add %t, {0} : {2}",
                  names[0], names[1], type, result);
  };
  const Txpr emitted = UserOp({.emit = emit});
  const Txpr named = UserOp({.stablehlo_op = "stablehlo.subtract"});
  const auto f = [&](const Array& x, const Array& y) {
    return Eval(named, {Eval(emitted, {Eval(emitted, {x, y})[0], y})[0], y})[0];
  };
  EXPECT_EQ(f(Array(2.0F), Array(3.0F)).Item<float>(), 29);
  for (const std::string& name : test::Backends()) {
    EXPECT_EQ(Jit(f, {.backend = name})(Array(2.0F), Array(3.0F)).Item<float>(), 29) << name;
  }
}

TEST(ExportErrors, NameTheOpAndTheRemedy) {
  const auto error = [](const Txpr& txpr) { return ErrorOf([&] { ToStablehlo(txpr); }); };
  EXPECT_THAT(error(UserOp({.compute = [](auto, auto) {}})),
              HasSubstr("mine: the op has no StableHLO form; give it a StablehloOp or Emit step"));
  EXPECT_THAT(error(UserOp({.stablehlo_op = "a\"(%x)"})),
              HasSubstr("mine: StablehloOp takes a name"));
  EXPECT_THAT(error(OneEquation({kDebugPrint, DebugPrintAttrs{{"hello"}}}, {})),
              HasSubstr("DebugPrint has no StableHLO form"));
  EXPECT_THAT(ErrorOf([] { Eval(UserOp({.stablehlo_op = "my.op"}), {Array(0.0F), Array(0.0F)}); }),
              HasSubstr("mine: its StableHLO:2:16: the op my.op is not supported"));
}

}  // namespace
}  // namespace tenzr
