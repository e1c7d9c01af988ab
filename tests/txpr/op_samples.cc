// SPDX-License-Identifier: Apache-2.0
// Sample uses of each primitive, chosen to reach every branch of its rules.

#include "txpr/op_samples.h"

#include "frontend/bind.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

using enum OpCode;
using X = const Arrays&;
using Samples = std::vector<OpSample>;

constexpr DType kF64 = DType::kFloat64;
constexpr DType kC128 = DType::kComplex128;

std::mt19937_64 engine;

Array R(const Shape& shape, DType dtype = kF64) { return RandomArray(engine, shape, dtype); }
Array Indices(const Shape& shape, double low, double high) {
  return RandomArray(engine, shape, DType::kInt32, low, high);
}
Array WellConditioned(DType dtype) { return R({2, 3, 3}, dtype) + 4 * Array::Eye(3); }

OpSample Of(OpCode op, Attributes attributes, Arrays inputs, std::vector<Program> programs = {}) {
  return {[primitive = Primitive{op, std::move(attributes), std::move(programs)}](X x) {
            return Bind(primitive, x);
          },
          std::move(inputs)};
}

// Associative and commutative, with identity 0.
Program Region() {
  return Trace([](const Array& a, const Array& b) { return a + b + a * b; }, R({}), R({}));
}

OpSample WithZeroInit(OpCode op, Attributes attributes, const Array& input) {
  return {[inner = Of(op, std::move(attributes), {}, {Region()}).f](X x) {
            return inner({x[0], Array(0.0)});
          },
          {input}};
}

Samples ElementwiseSamples(OpCode op) {
  if (op == kConvert) {
    return {Of(op, ConvertAttrs{kC128}, {R({3})}), Of(op, ConvertAttrs{kF64}, {R({3}, kC128)}),
            Of(op, ConvertAttrs{DType::kInt8}, {R({5}) * 300})};
  }
  if (op == kReducePrecision) return {Of(op, ReducePrecisionAttrs{11, 50}, {R({3})})};
  if (op == kStopGradient)
    return {{[](X x) { return Arrays{x[0] + plax::StopGradient(Floor(x[0]))}; }, {R({3})}}};
  if (op == kPolygamma || op == kZeta) {
    return {{[op](X x) { return Arrays{BindOne(op, {FullLike(x[0], 2), x[0]})}; }, {R({3}) + 2}}};
  }
  if (op == kNextAfter)
    return {{[](X x) { return Arrays{plax::NextAfter(x[0], x[0] + 1)}; }, {R({3})}}};
  Samples samples;
  for (const DType dtype : {kF64, kC128, DType::kInt32}) {
    if (op == kSelect || (InfoOf(op).kinds & KindOf(dtype)) != 0)
      samples.push_back(Of(op, {}, ElementwiseOperands(op, dtype)));
  }
  return samples;
}

Samples IndexingSamples(OpCode op) {
  const IndexingDims rows{{1}, {0}, {0}};
  const IndexingDims overlapping{{0, 2}, {}, {1, 0}};
  const IndexingDims batched{{2}, {}, {1}, {0}, {1}};
  if (op == kGather) {
    return {Of(op, GatherAttrs{rows, {1, 3}}, {R({4, 3}), Indices({5, 1}, -1, 6)}),
            Of(op, GatherAttrs{overlapping, {2, 3}}, {R({4, 5}), Indices({3, 2}, -1, 5)}),
            Of(op, GatherAttrs{batched, {1, 2}}, {R({3, 4}), Indices({2, 3, 1}, 0, 4)})};
  }
  Samples samples;
  for (const Combiner combiner :
       {Combiner::kSet, Combiner::kAdd, Combiner::kMul, Combiner::kMin, Combiner::kMax}) {
    samples.push_back(
        Of(op, ScatterAttrs{rows, combiner}, {R({3, 2}), Indices({6, 1}, -1, 4), R({6, 2})}));
    samples.push_back(Of(op, ScatterAttrs{overlapping, combiner},
                         {R({4, 5}), Indices({4, 2}, 0, 3.5), R({2, 4, 3})}));
  }
  samples.push_back(Of(op, ScatterAttrs{batched, Combiner::kSet},
                       {R({3, 4}), Indices({2, 3, 1}, 0, 4), R({2, 3, 2})}));
  return samples;
}

Samples ReductionSamples(OpCode op) {
  const WindowAttrs pooled{Combiner::kMax, {2, 3}, {1, 2}, {1, 0}, {0, 1}, {1, 1}, {1, 1}};
  const WindowAttrs dilated{Combiner::kMax, {2, 2}, {2, 1}, {0, 0}, {0, -1}, {1, 2}, {2, 1}};
  const auto with = [](WindowAttrs window, Combiner combiner) {
    return window.combiner = combiner, window;
  };
  if (op == kSelectAndScatter)
    return {Of(op, pooled, {R({3, 6}), R({3, 3})}),
            Of(op, with(pooled, Combiner::kMin), {R({3, 6}), R({3, 3})})};
  if (op == kSelectAndGather)
    return {Of(op, pooled, {R({3, 6}), R({3, 6})}),
            Of(op, with(pooled, Combiner::kMin), {R({3, 6}), R({3, 6})})};
  Samples samples;
  for (const Combiner combiner : {Combiner::kAdd, Combiner::kMul, Combiner::kMin, Combiner::kMax}) {
    if (op == kReduce) samples.push_back(Of(op, ReduceAttrs{combiner, {0, 2}}, {R({3, 2, 3})}));
    if (op == kCumulative)
      samples.push_back(Of(op, CumulativeAttrs{combiner, 1, samples.size() % 2 == 0}, {R({2, 7})}));
    if (op == kReduceWindow) {
      samples.push_back(Of(op, with(pooled, combiner), {R({3, 6})}));
      samples.push_back(Of(op, with(dilated, combiner), {R({5, 3})}));
    }
  }
  if (op == kReduce)
    samples.push_back(WithZeroInit(op, ReduceAttrs{Combiner::kRegion, {1}}, R({2, 5})));
  if (op == kReduceWindow)
    samples.push_back(WithZeroInit(op, with(pooled, Combiner::kRegion), R({3, 6})));
  return samples;
}

Samples ConvolutionSamples() {
  const auto sample = [](const ConvolutionAttrs& attrs, const Shape& input, const Shape& kernel) {
    return OpSample{[attrs](X x) { return Arrays{plax::Convolution(x[0], x[1], attrs)}; },
                    {R(input), R(kernel)}};
  };
  return {
      sample({{0, 3, 1, 2}, {3, 2, 0, 1}, {3, 0, 2, 1}, {2, 1}, {1, -1}, {0, 2}, {1, 2}, {2, 1}},
             {2, 6, 4, 2}, {2, 3, 2, 3}),
      sample({.strides = {2}, .pad_low = {1}, .feature_groups = 2}, {3, 4, 5}, {6, 2, 2}),
      sample({.rhs_dilation = {2}, .batch_groups = 2}, {4, 3, 5}, {6, 3, 2})};
}

Samples LinalgSamples(OpCode op) {
  if (op == kFft) {
    return {Of(op, FftAttrs{FftKind::kForward, {2, 3}}, {R({2, 3}, kC128)}),
            Of(op, FftAttrs{FftKind::kInverse, {5}}, {R({2, 5}, kC128)}),
            Of(op, FftAttrs{FftKind::kRealForward, {2, 4}}, {R({2, 4})}),
            {[](X x) {
               return Arrays{plax::Fft(plax::Fft(x[0], FftKind::kRealForward, {4}),
                                       FftKind::kRealInverse, {4})};
             },
             {R({2, 4})}},
            {[](X x) {
               return Arrays{plax::Fft(plax::Fft(x[0], FftKind::kRealForward, {5}),
                                       FftKind::kRealInverse, {5})};
             },
             {R({5})}}};
  }
  if (op == kCholesky) {
    const auto of_gram = [](X x) {
      return Arrays{plax::Cholesky(Matmul(x[0], Conj(SwapAxes(x[0], 1, 2))), {false})};
    };
    return {Of(op, CholeskyAttrs{}, {WellConditioned(kF64)}), {of_gram, {WellConditioned(kC128)}}};
  }
  return {
      Of(op, TriangularSolveAttrs{}, {WellConditioned(kF64), R({2, 3, 2})}),
      Of(op, TriangularSolveAttrs{false, false, true, true}, {WellConditioned(kF64), R({2, 2, 3})}),
      Of(op, TriangularSolveAttrs{true, true, false, true, true},
         {WellConditioned(kC128), R({2, 3, 2}, kC128)})};
}

// Through linalg, since the primitives leave the phases of vectors free.
Samples DecompositionSamples(OpCode op) {
  const Array tall = R({2, 4, 2}), wide = R({2, 3}, kC128);
  if (op == kLu) return {Of(op, {}, {tall}), Of(op, {}, {wide})};
  if (op == kQr) {
    return {Of(op, QrAttrs{}, {wide}), Of(op, QrAttrs{QrMode::kRaw}, {R({3, 3})}),
            Of(op, QrAttrs{QrMode::kRaw}, {R({3, 2}, kC128)})};
  }
  if (op == kEigh) {
    return {{[](X x) { return TreeLeaves(linalg::Eigh(x[0])); }, {R({3, 3}, kC128)}},
            Of(op, EighAttrs{false, false}, {R({2, 2, 2})})};
  }
  return {{[](X x) { return TreeLeaves(linalg::Svd(x[0], {false})); }, {wide}},
          Of(op, SvdAttrs{.compute_vectors = false}, {tall})};
}

Samples ControlSamples(OpCode op) {
  const auto mix = [](X x) { return Arrays{Sin(x[0]) * x[1], x[0] + x[1]}; };
  const Arrays two = {R({3}), R({3})};
  switch (op) {
    case kCall:
      return {{Jit(mix, {.backend = "interpreter"}), two}};
    case kCheckpoint:
      return {{Checkpoint(mix), two}};
    case kWhile:
      return {{[=](X x) {
                 return For(0, x[2], [&](const Array&, X s) { return mix(s); }, Arrays{x[0], x[1]});
               },
               {two[0], two[1], Array(2)}}};
    case kCase:
      return {{[=](X x) { return Cond(x[0][0] > 0, mix, [](X y) { return y; }, x); }, two}};
    case kScan: {
      const auto f = [](X x) {
        const auto [last, ys] =
            Scan([&](const Array& c, const Array& y) { return std::pair{Sin(c * y) + x[2], c}; },
                 x[0], x[1], {.reverse = true});
        return Arrays{last, ys};
      };
      return {{f, {R({3}), R({4, 3}), R({})}}};
    }
    default:
      return {{CustomJvp("mix", mix,
                         [=](const auto& x, const auto& dx) {
                           return Jvp(mix, std::get<0>(x), std::get<0>(dx));
                         }),
               two}};
  }
}

}  // namespace

Arrays ElementwiseOperands(OpCode op, DType dtype) {
  const bool is_positive = op == kLog || op == kLog2 || op == kLog10 || op == kSqrt ||
                           op == kRsqrt || op == kPow || op == kLgamma || op == kDigamma ||
                           op == kAcosh || op == kDiv || op == kRem || op == kZeta ||
                           op == kPolygamma || IsUnsignedInteger(dtype);
  const double reach = IsInexact(dtype) ? 0.8 : 6;
  Arrays operands;
  for (int i = 0; i < InfoOf(op).arity; ++i) {
    operands.push_back(RandomArray(engine, {2, 5}, dtype, is_positive ? 1.2 : -reach,
                                   is_positive ? 2 + reach : reach));
  }
  if (op == kSelect) operands[0] = R({2, 5}, DType::kBool);
  if (op == kPolygamma) operands[0] = Floor(operands[0]);
  return operands;
}

std::vector<OpSample> SamplesOf(OpCode op) {
  engine.seed(static_cast<uint64_t>(op));
  if (IsElementwise(op) && op != kMap) return ElementwiseSamples(op);
  switch (op) {
    case kConstant:
      return {{[c = R({2})](X x) { return Arrays{x[0] * c}; }, {R({2})}}};
    case kIota:
      return {{[](X x) { return Arrays{x[0] * plax::Iota({2, 3}, 1, kF64)}; }, {R({2, 3})}}};
    case kBitcastConvert:
      return {Of(op, ConvertAttrs{DType::kUInt16}, {R({3})}),
              Of(op, ConvertAttrs{DType::kInt64}, {Indices({3, 2}, -9, 9)})};
    case kReshape:
      return {Of(op, ReshapeAttrs{{3, 1, 2}}, {R({2, 3})})};
    case kTranspose:
      return {Of(op, TransposeAttrs{{1, 2, 0}}, {R({2, 3, 4})})};
    case kBroadcast:
      return {Of(op, BroadcastAttrs{{2, 3, 4}, {0, 2}}, {R({2, 1})})};
    case kSlice:
      return {Of(op, SliceAttrs{{1, 0}, {4, 6}, {1, 4}}, {R({4, 7})})};
    case kPad:
      return {Of(op, PadAttrs{{1, -2}, {-1, 2}, {1, 2}}, {R({3, 3}), R({})})};
    case kReverse:
      return {Of(op, ReverseAttrs{{1}}, {R({2, 3})})};
    case kConcatenate:
      return {Of(op, ConcatenateAttrs{1}, {R({2, 3}), R({2, 0}), R({2, 1})})};
    case kDynamicSlice:
      return {Of(op, DynamicSliceAttrs{{2, 2}}, {R({3, 5}), Array(7), Array(1)})};
    case kDynamicUpdateSlice:
      return {Of(op, {}, {R({3, 5}), R({2, 2}), Array(-1), Array(2)})};
    case kGather:
    case kScatter:
      return IndexingSamples(op);
    case kSort: {
      const Program by_size =
          Trace([](const Array& a, const Array& b) { return Abs(a) < Abs(b); }, R({}), R({}));
      return {Of(op, SortAttrs{1, 2}, {Indices({2, 5}, 0, 2), R({2, 5}), R({2, 5})}),
              Of(op, SortAttrs{0, 1, true}, {R({4, 2})}), Of(op, SortAttrs{}, {R({5})}, {by_size})};
    }
    case kArgMax:
    case kArgMin:
      return {Of(op, ArgReduceAttrs{1}, {R({2, 5, 3})})};
    case kReduce:
    case kCumulative:
    case kReduceWindow:
    case kSelectAndScatter:
    case kSelectAndGather:
      return ReductionSamples(op);
    case kDotGeneral:
      return {Of(op, DotAttrs{{3, 0}, {1, 2}, {2}, {3}}, {R({2, 3, 4, 5}), R({2, 5, 2, 4})}),
              Of(op, DotAttrs{{1}, {0}}, {R({2, 3}, kC128), R({3}, kC128)})};
    case kConvolution:
      return ConvolutionSamples();
    case kFft:
    case kCholesky:
    case kTriangularSolve:
      return LinalgSamples(op);
    case kLu:
    case kQr:
    case kEigh:
    case kSvd:
      return DecompositionSamples(op);
    case kRngBitGenerator:
      return {Of(op, RngAttrs{RngAlgorithm::kThreeFry, {{2, 3}, DType::kUInt32}},
                 {Array::From<uint64_t>({1, 2})})};
    case kMap: {
      static const bool kIsDefined = [] {
        const auto halved = [](X x) {
          const Array y = While([](const Array& v) { return v > 0.01; },
                                [](const Array& v) { return v / 2; }, x[0]);
          return Cond(x[1] > 0, [&] { return Exp(y * x[1]); }, [&] { return Sin(y) - x[1]; });
        };
        DefineOp("halved").Category(OpCategory::kBinaryElementwise).Expand(halved).Register();
        return true;
      }();
      return {{[](X x) { return Arrays{CustomOp(kIsDefined ? "halved" : "", x)}; },
               {R({2, 3}), R({2, 3})}}};
    }
    case kCheckRange:
      return {Of(op, RangeAttrs{-2, 6}, {Array::From<int64_t>({-2, 0, 5})})};
    case kBarrier:
      return {Of(op, {}, {R({2}), R({})})};
    case kCall:
    case kWhile:
    case kCase:
    case kScan:
    case kCheckpoint:
    case kCustomDerivative:
      return ControlSamples(op);
    default:
      return {};
  }
}

}  // namespace tenzr::test
