// SPDX-License-Identifier: Apache-2.0
// A plugin's buffers: where they live, who may overwrite them, and for how long.

#include <gmock/gmock.h>

#include <cmath>
#include <thread>

#include "backend/backend.h"
#include "common/dispatch.h"
#include "support/expect.h"
#include "txpr/builder.h"

namespace tenzr::backend {
namespace {

using enum OpCode;
using testing::Each;

constexpr int64_t kSize = 1024;
const ArrayType kVector{{kSize}, DType::kFloat32};

Backend& Tested() { return Get(test::PluginBackend()); }
bool OnHost() { return test::PluginBackend() == "xla"; }

Tensor Filled(float value, const ArrayType& type = kVector) {
  const Tensor tensor = Tensor::Allocate(type);
  std::fill_n(tensor.data<float>(), tensor.size(), value);
  return tensor;
}

std::vector<float> Read(const Value& value) {
  const Tensor tensor = ToHost(value);
  return {tensor.data<float>(), tensor.data<float>() + tensor.size()};
}

// x + y + 1, where the ones are a large constant.
std::unique_ptr<Executable> CompileSum(const ExecutableOptions& options = {}) {
  Txpr txpr;
  Builder b(txpr);
  const VarId sum = b.Op(kAdd, {txpr.AddInput(kVector), txpr.AddInput(kVector)});
  txpr.MarkOutput(b.Op(kAdd, {sum, b.Constant(Filled(1))}));
  return Tested().Compile(txpr, options);
}

Value Call(const Executable& executable, Value x, Value y) {
  Value inputs[] = {std::move(x), std::move(y)};
  Value output;
  executable.Run(inputs, {&output, 1});
  return output;
}

TEST(Xla, KeepsResultsOnTheDevice) {
  const auto sum = CompileSum();
  const Value first = Call(*sum, {Filled(1)}, {Filled(2)});
  ASSERT_NE(first.device, nullptr);
  EXPECT_THAT(Read(Call(*sum, first, first)), Each(9));
  EXPECT_THAT(Read(first), Each(4));
}

TEST(Xla, SharesOwnedHostMemoryUntilItIsDone) {
  if (!OnHost()) GTEST_SKIP() << "an accelerator takes a copy";
  const Tensor host = Filled(5);
  Value placed = Tested().Put({host}, 0);
  EXPECT_FALSE(host.buffer.IsExclusive());
  placed = {};
  EXPECT_TRUE(host.buffer.IsExclusive());
}

TEST(Xla, CopiesBorrowedMemoryDuringTheCall) {
  const Tensor owner = Filled(5);
  const Value placed = Tested().Put({{kVector, detail::Buffer::Wrap(owner.data(), nullptr)}}, 0);
  std::fill_n(owner.data<float>(), kSize, 0.0F);
  EXPECT_THAT(Read(placed), Each(5));
}

TEST(Xla, DonatesOnlyWhatNobodyElseSees) {
  const auto sum = CompileSum({.donated = {0}});
  const Tensor host = Filled(1);
  const Value placed = Tested().Put({host}, 0);
  const Value kept = Call(*sum, {host}, placed);
  Value state = Call(*sum, kept, kept);
  for (int i = 0; i < 3; ++i) state = Call(*sum, std::move(state), placed);
  EXPECT_THAT(Read(state), Each(13));
  EXPECT_THAT(Read(kept), Each(3));
  EXPECT_THAT(Read(Call(*sum, Tested().Put({host}, 0), placed)), Each(3));
  EXPECT_THAT(Read({host}), Each(1));
}

TEST(Xla, RunsOnInputsFromSeveralDevices) {
  Backend& xla = Tested();
  const Value x = xla.Put({Filled(1)}, xla.NumDevices() - 1);
  EXPECT_THAT(Read(Call(*CompileSum(), x, xla.Put({Filled(2)}, 0))), Each(4));
}

TEST(Xla, CompilesAndRunsFromManyThreads) {
  const auto shared = CompileSum({.donated = {0}});
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      const auto own = CompileSum();
      Value state{Filled(0)};
      for (int i = 0; i < 200; ++i) {
        state =
            Call(i % 2 == 0 ? *shared : *own, std::move(state), {Filled(static_cast<float>(t))});
      }
      EXPECT_THAT(Read(state), Each(200 * (t + 1)));
    });
  }
}

TEST(Xla, PropagatesNanBetweenConstants) {
  Txpr txpr;
  Builder b(txpr);
  const ArrayType pair{{2}, DType::kFloat32};
  const VarId numbers = b.Op(kIota, {}, IotaAttrs{pair});
  for (const VarId nan : {b.Constant(Filled(NAN, pair)), b.Full(pair, NAN)}) {
    for (const OpCode op : {kMin, kMax}) {
      txpr.MarkOutput(b.Op(op, {numbers, nan}));
      txpr.MarkOutput(b.Op(op, {nan, numbers}));
    }
  }
  std::vector<Value> outputs(txpr.OutBinders().size());
  Tested().Compile(txpr, {})->Run({}, outputs);
  for (const Value& output : outputs) EXPECT_THAT(Read(output), Each(testing::IsNan()));
}

// Applies every elementwise op to values that Tenzr's passes leave alone and the plugin's fold.
Txpr FoldableProgram(DType dtype) {
  Txpr txpr;
  Builder b(txpr);
  const VarId nothing = b.Constant(Tensor::Allocate({{0}, dtype}));
  const VarId zero = b.Op(kReduce, {nothing}, ReduceAttrs{Combiner::kAdd, {0}});
  const auto hidden = [&](int value) { return b.Op(kAdd, {zero, b.FullLike(zero, value)}); };
  for (const auto& [x, y] : {std::pair{-3, 2}, {5, -2}, {0, 0}}) {
    const VarIds operands = {hidden(x), hidden(y), hidden(1)};
    for (const OpInfo& info : OpTable()) {
      const bool is_special = info.stablehlo.starts_with("chlo.");
      const bool is_plain = IsElementwise(info.op) && info.arity < 3 && info.op != kConvert &&
                            info.op != kReducePrecision && info.op != kMap &&
                            info.op != kStopGradient;
      if (!is_plain || is_special || (info.kinds & KindOf(dtype)) == 0) continue;
      txpr.MarkOutput(b.Op(info.op, {operands.begin(), operands.begin() + info.arity}));
    }
    txpr.MarkOutput(b.Op(kClamp, operands));
    for (int to = 0; to < kNumDTypes; ++to) {
      txpr.MarkOutput(b.Convert(operands[0], static_cast<DType>(to)));
    }
  }
  return txpr;
}

TEST(Xla, FoldsConstantsAsTheKernelsComputeThem) {
  for (const DType dtype : {DType::kBool, DType::kInt32, DType::kUInt8, DType::kFloat32}) {
    const Txpr txpr = FoldableProgram(dtype);
    const auto f = [&](const std::vector<Array>& none) { return Eval(txpr, none); };
    EXPECT_SAME(test::RunIn(test::PluginBackend(), f, {}), f({}), 1e-6) << dtype;
  }
}

TEST(Xla, MultipliesByEachCallsOwnMatrix) {
  const ArrayType left{{128, 784}, DType::kFloat32};
  const ArrayType right{{784, 256}, DType::kFloat32};
  Txpr txpr;
  const VarIds in = {txpr.AddInput(left), txpr.AddInput(right)};
  txpr.MarkOutput(Builder(txpr).Op(kDotGeneral, in, DotAttrs{{1}, {0}}));
  const auto product = Tested().Compile(txpr, {});
  const Tensor weights = Filled(0, right);
  // The same memory with other contents, as in a training loop.
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    std::fill_n(weights.data<float>(), weights.size(), value);
    EXPECT_THAT(Read(Call(*product, {Filled(1, left)}, {weights})), Each(784 * value));
  }
}

TEST(Xla, ReadsAnUpdateBeforeWritingIt) {
  const auto f = [](const std::vector<Array>& in) {
    const Array x = Sort(in[0], -1) * 2;
    const Array update = Reshape(Flatten(x)[Slice{.stop = 5}], {5, 1});
    return std::vector{plax::DynamicUpdateSlice(x, update, {Array(0), Array(2)})};
  };
  const Array x = Reshape(Array::Arange(20.0), {5, 4});
  EXPECT_SAME(test::RunIn(test::PluginBackend(), f, {x}), f({x}));
  const auto loop = [&](const std::vector<Array>& in) {
    const auto halve = [](const Array&, const Array& y) { return y.At(0).Set(y[1] / 2); };
    return f({For(0, 5, halve, in[0])});
  };
  EXPECT_SAME(test::RunIn(test::PluginBackend(), loop, {x}), loop({x}));
}

TEST(Xla, GoesOnAfterRunningOutOfMemory) {
  const auto huge = [](const std::vector<Array>& in) {
    return std::vector{BroadcastTo(in[0], {1 << 20, 1 << 20}) * Array::Arange(1 << 20)};
  };
  EXPECT_ERROR(Wait(test::RunIn(test::PluginBackend(), huge, {Array(2.0F)})), "ut of memory");
  EXPECT_THAT(Read(Call(*CompileSum(), {Filled(1)}, {Filled(2)})), Each(4));
}

TEST(Xla, RefusesAResultLargerThanMemory) {
  if (!OnHost()) GTEST_SKIP() << "an accelerator has an allocator of its own";
  Txpr txpr;
  txpr.MarkOutput(Builder(txpr).Full({{1 << 25, 1 << 25}, DType::kFloat32}, 1));
  EXPECT_THAT([&] { Tested().Compile(txpr, {}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("out of memory")));
}

}  // namespace
}  // namespace tenzr::backend
