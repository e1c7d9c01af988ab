// SPDX-License-Identifier: Apache-2.0
// Walks the op table: every op on every back end, in every derivative mode, and under Vmap.

#include "common/dispatch.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "support/expect.h"
#include "txpr/op_samples.h"

namespace tenzr::test {
namespace {

using enum OpCode;

// The others cannot run alone on every back end, and are tested with the features that make them.
std::vector<OpCode> RunnableOps() {
  std::vector<OpCode> ops;
  for (const OpInfo& info : OpTable()) {
    if (info.op != kCustomLinear && info.op != kDebugPrint && info.op != kCaptured &&
        info.op != kUserOp && !HasTrait(info.op, kOpaque) && info.op != kUninitialized &&
        info.op != kBatchTest && !IsCollective(info.op))
      ops.push_back(info.op);
  }
  return ops;
}

class EachOp : public testing::TestWithParam<OpCode> {
 protected:
  void ForEachSample(const std::function<void(const OpSample&)>& check) const {
    const std::vector<OpSample> samples = SamplesOf(GetParam());
    ASSERT_FALSE(samples.empty());
    for (size_t i = 0; i < samples.size(); ++i) {
      SCOPED_TRACE("sample " + std::to_string(i));
      EXPECT_NO_THROW(check(samples[i]));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, EachOp, testing::ValuesIn(RunnableOps()),
                         [](const auto& op) { return std::string(InfoOf(op.param).name); });

TEST_P(EachOp, BackEndsEqualEager) {
  ForEachSample([&](const OpSample& sample) {
    const Txpr txpr = Trace(sample.f, sample.inputs);
    txpr.Validate();
    EXPECT_GT(CountOps(txpr, GetParam()), 0);
    for (const std::string& name : Backends()) {
      EXPECT_SAME(RunIn(name, sample.f, sample.inputs), sample.f(sample.inputs), 1e-11) << name;
    }
  });
}

TEST_P(EachOp, TwoOrdersOfDerivativesMatchDifferences) {
  ForEachSample([&](const OpSample& sample) {
    // The sine gives a linear op a second derivative to get wrong.
    const auto bent = [&](const Arrays& x) {
      return TreeMap([](const Array& y) { return IsInexact(y.dtype()) ? Sin(y / 4) : y; },
                     sample.f(x));
    };
    CheckGrads(bent, sample.inputs, {.order = 2});
  });
}

TEST_P(EachOp, VmapEqualsALoopWhicheverOperandsAreMapped) {
  ForEachSample([&](const OpSample& sample) {
    const size_t count = sample.inputs.size();
    for (unsigned subset = 1; subset < 1U << count; ++subset) {
      std::vector<bool> mapped;
      Arrays inputs = sample.inputs;
      for (Array& x : inputs) {
        mapped.push_back((subset >> mapped.size() & 1) != 0);
        const Array other = IsInexact(x.dtype()) ? x * 0.9 : x.dtype() == DType::kBool ? !x : x + 1;
        if (mapped.back())
          x = Stack({x, other, Flip(x, x.shape().Rank() == 3 ? Axes(0) : Axes(kAll))});
      }
      const auto vmapped = [&](const Arrays& x) { return MapWithVmap(sample.f, x, mapped); };
      EXPECT_SAME(vmapped(inputs), MapWithLoop(sample.f, inputs, mapped), 1e-12)
          << "subset " << subset;
      if (GetParam() != kScan && GetParam() != kRngBitGenerator) {
        EXPECT_EQ(CountOps(Trace(vmapped, inputs), kScan), 0);
      }
      for (size_t i = 0; i < count; ++i)
        inputs[i] = mapped[i] ? inputs[i][Slice{.stop = 0}] : inputs[i];
      EXPECT_EQ(vmapped(inputs)[0].shape().Dim(0), 0);
    }
  });
}

// One program a type, since compiling is what takes the time.
TEST(ElementwiseOps, BackEndsEqualEagerInEveryType) {
  for (int index = 0; index < kNumDTypes; ++index) {
    const auto dtype = static_cast<DType>(index);
    std::vector<OpCode> ops;
    Arrays inputs;
    for (const OpInfo& info : OpTable()) {
      const bool takes_type = info.op == kSelect || (info.kinds & KindOf(dtype)) != 0;
      const bool has_attributes =
          info.op == kConvert || info.op == kReducePrecision || info.op == kMap;
      if (!IsElementwise(info.op) || has_attributes || !takes_type ||
          (info.op == kComplex && SizeOf(dtype) == 2)) {
        continue;
      }
      ops.push_back(info.op);
      inputs = Join(inputs, ElementwiseOperands(info.op, dtype));
    }
    const auto all = [&](const Arrays& x) {
      Arrays results;
      size_t next = 0;
      for (const OpCode op : ops) {
        results.push_back(BindOne(op, Part(x, next, next + InfoOf(op).arity)));
        next += InfoOf(op).arity;
      }
      for (int to = 0; to < kNumDTypes; ++to)
        results.push_back(Astype(x[0], static_cast<DType>(to)));
      return results;
    };
    const int64_t bytes = SizeOf(detail::RealOf(dtype));
    const double tolerance = bytes == 8                 ? 1e-11
                             : bytes == 4               ? 2e-5
                             : dtype == DType::kFloat16 ? 5e-3
                                                        : 4e-2;
    const Arrays expected = all(inputs);
    for (const std::string& name : Backends()) {
      const Arrays got = RunIn(name, all, inputs);
      for (size_t i = 0; i < got.size(); ++i) {
        EXPECT_SAME(got[i], expected[i], tolerance)
            << (i < ops.size() ? InfoOf(ops[i]).name : "convert") << " of " << dtype << " on "
            << name;
      }
    }
  }
}

}  // namespace
}  // namespace tenzr::test
