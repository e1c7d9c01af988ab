// SPDX-License-Identifier: Apache-2.0
// Exported code gives eager mode's values, for every op and on every target.

#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "library/machines.h"
#include "support/expect.h"
#include "tenzr/fft/fft.h"
#include "tenzr/linalg/linalg.h"
#include "txpr/op_samples.h"

namespace tenzr::test {
namespace {

using Programs = std::vector<AwkwardProgram>;
using enum OpCode;

constexpr double kHuge = std::numeric_limits<double>::infinity();

double ToleranceFor(DType dtype) {
  const int64_t bytes = SizeOf(detail::RealOf(dtype));
  return bytes == 8 ? 1e-11 : bytes == 4 ? 2e-5 : dtype == DType::kFloat16 ? 5e-3 : 4e-2;
}

// Every elementwise op that takes the type, on what `operands` gives for it.
Programs ElementwisePrograms(DType dtype, const std::function<Arrays(OpCode)>& operands) {
  Programs programs;
  for (const OpInfo& info : OpTable()) {
    if (!IsElementwise(info.op) || (info.kinds & KindOf(dtype)) == 0 || info.op == kConvert ||
        info.op == kReducePrecision || info.op == kMap ||
        (info.op == kComplex && SizeOf(dtype) == 2)) {
      continue;
    }
    programs.push_back({Format("{} of {}", info.name, dtype),
                        [op = info.op](const Arrays& x) { return Arrays{BindOne(op, x)}; },
                        operands(info.op), ToleranceFor(dtype)});
  }
  return programs;
}

class Exported : public testing::TestWithParam<std::string> {
 protected:
  void ExpectAgree(const Programs& programs) const {
    ExpectExportedAgree(MachineNamed(GetParam()), programs);
  }
};
const auto kMachineName = [](const auto& machine) { return machine.param; };
#ifdef __x86_64__
// With neither FMA nor conversions of float16, it takes the most from libm and from integers.
INSTANTIATE_TEST_SUITE_P(, Exported, testing::Values("baseline"), kMachineName);
#endif
INSTANTIATE_TEST_SUITE_P(Emulated, Exported,
                         testing::Values("native", "aarch64", "cortex_m7", "source", "riscv"),
                         kMachineName);

TEST_P(Exported, EveryOp) {
  Programs programs;
  for (const OpInfo& info : OpTable()) {
    if (IsElementwise(info.op)) continue;
    for (const OpSample& sample : SamplesOf(info.op))
      programs.push_back({std::string(info.name), sample.f, sample.inputs, 1e-11});
  }
  ExpectAgree(programs);
}

TEST_P(Exported, ElementwiseOpsInEveryKindOfType) {
  using enum DType;
  Programs programs;
  for (const DType dtype : {kBool, kInt8, kUInt64, kFloat16, kFloat32, kComplex64, kComplex128}) {
    programs =
        Join(programs,
             ElementwisePrograms(dtype, [&](OpCode op) { return ElementwiseOperands(op, dtype); }));
  }
  ExpectAgree(programs);
}

TEST_P(Exported, FunctionsAtPolesAndFarAway) {
  const Array x = F64({0,     -0.0, 1,    -1,   2,     -2,  3,    0.5,   -0.5,   0.999999, 1e-9,
                       -3.25, 7.5,  21.9, 22.1, -40.5, 150, 1e10, kHuge, -kHuge, kNan});
  const int64_t count = x.shape().NumElements();
  const auto operands = [&](OpCode op) {
    // The eager kernels leave the orders of these undefined unless they are modest.
    const Array first = op == kZeta || op == kPolygamma ? Where(Abs(x) > 25, 4, x) : x;
    const Array finite = Where(IsFinite(x), x, 5);
    const Arrays all = {Repeat(first, count),
                        Tile(op == kZeta || op == kPolygamma ? finite : x, {count}),
                        Tile(Flip(x), {count})};
    return InfoOf(op).arity == 1 ? Arrays{x} : Part(all, 0, InfoOf(op).arity);
  };
  Programs programs = ElementwisePrograms(DType::kFloat64, operands);
  // newlib's fma rounds twice.
  std::erase_if(programs, [](const auto& program) { return program.name == "fma of f64"; });
  ExpectAgree(programs);
}

TEST_P(Exported, BitsOfFloats) {
  const Array every_half =
      plax::BitcastConvert(Astype(Array::Arange(1 << 16), DType::kUInt16), DType::kFloat16);
  const auto f = [](const Arrays& x) {
    const Array wide = Astype(x[0], DType::kFloat32);
    const Array next = BindOne(kNextAfter, {x[0], FullLike(x[0], kInf)});
    // Ties, and the numbers on both sides of them.
    const Array tie = (wide + Astype(next, DType::kFloat32)) / 2;
    Arrays results = {wide, next, Astype(wide * 3, DType::kFloat16)};
    for (const float factor : {1.0F, 1.00001F, 0.99999F})
      results.push_back(Astype(tie * factor, DType::kFloat16));
    for (const ReducePrecisionAttrs attrs : {ReducePrecisionAttrs{5, 10}, {4, 3}, {8, 0}, {1, 23}})
      results.push_back(Bind({kReducePrecision, attrs}, {tie})[0]);
    return results;
  };
  ExpectAgree({{"halves", f, {every_half}}});
}

TEST_P(Exported, Sorts) {
  std::mt19937_64 engine(1);
  Programs programs;
  const auto f = [](const Arrays& x) {
    const auto [values, places] = TopK(x[0], std::min<int64_t>(x[0].shape().Dim(1), 5));
    return Arrays{ArgSort(x[0]), values, places};
  };
  for (const DType dtype : {DType::kBool, DType::kInt8, DType::kUInt16, DType::kInt32,
                            DType::kInt64, DType::kFloat32, DType::kFloat64}) {
    for (const int64_t length : {1, 48, 49, 5000}) {
      Array x = RandomArray(engine, {2, length}, dtype, IsUnsignedInteger(dtype) ? 0 : -99, 99);
      if (IsFloating(dtype)) x = Where(x > 90, kNan, Where(Abs(x) < 9, x * 0, x));
      programs.push_back({x.type().ToString(), f, {x}});
    }
  }
  ExpectAgree(programs);
}

class ExportedAwkward : public Exported {};
INSTANTIATE_TEST_SUITE_P(Emulated, ExportedAwkward, testing::Values("native", "aarch64", "source"),
                         kMachineName);

TEST_P(ExportedAwkward, Programs) {
  for (const std::string& family : AwkwardFamilies()) ExpectAgree(AwkwardPrograms(family));
}

class ExportedFew : public Exported {};
INSTANTIATE_TEST_SUITE_P(, ExportedFew,
                         testing::Values("native", "aarch64", "cortex_m7", "cortex_m4", "source",
                                         "riscv"),
                         kMachineName);

TEST_P(ExportedFew, AModelASolverAndASpectrum) {
  std::mt19937_64 engine(2);
  const Array weights = RandomArray(engine, {40, 24}, DType::kFloat32);
  const auto loss = [=](const Array& x) { return Sum(Tanh(Matmul(x, weights))); };
  const auto model = [=](const Arrays& x) { return Arrays{Grad(loss)(x[0]), Sort(x[0])}; };
  const auto swing = [](const Array& x) {
    return For(0, 50, [](const Array&, const Array& y) { return y + 0.01 * Sin(Flip(y)); }, x);
  };
  const auto solver = [=](const Arrays& x) {
    return Arrays{linalg::Solve(JacFwd(swing)(x[0]), Tan(x[0])), Exp(fft::Fft(x[0]))};
  };
  ExpectAgree({{"model", model, {RandomArray(engine, {12, 40}, DType::kFloat32)}, 2e-5},
               {"solver", solver, {RandomArray(engine, {6}, DType::kFloat64)}, 1e-11}});
}

}  // namespace
}  // namespace tenzr::test
