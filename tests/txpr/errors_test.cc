// SPDX-License-Identifier: Apache-2.0
// Each type rule names the op, the fault and the operands.

#include "common/format.h"
#include "support/expect.h"
#include "txpr/op_table.h"

namespace tenzr::test {
namespace {

using enum OpCode;
using enum DType;

ArrayType Floats(Shape shape = {}) { return {std::move(shape), kFloat32}; }
ArrayType Indices(Shape shape = {}) { return {std::move(shape), kInt32}; }

const ArrayType kScalar = Floats();
const ArrayType kVector = Floats({4});
const ArrayType kMatrix = Floats({2, 3});
const ArrayType kSquare = Floats({2, 2});
const ArrayType kHalves{{4}, kFloat16};

// Returns the first of its inputs.
Program First(const Types& inputs) {
  Txpr txpr;
  for (const ArrayType& type : inputs) txpr.AddInput(type);
  txpr.MarkOutput(0);
  return txpr;
}

void ExpectRefused(const Primitive& primitive, const Types& operands, const std::string& fault) {
  EXPECT_ERROR(InferTypes(primitive, operands),
               Format("{}: {}; operands: {}", InfoOf(primitive.op).name, fault, operands))
      << "\nexpected: " << fault;
}

TEST(TypeErrors, Elementwise) {
  ExpectRefused({kComplex}, {kHalves, kHalves}, "the parts must be f32 or f64");
  ExpectRefused({kReducePrecision, ReducePrecisionAttrs{0, 2}}, {kVector},
                "needs at least 1 exponent bit and 0 mantissa bits, got exponent_bits=0 "
                "mantissa_bits=2");
}

TEST(TypeErrors, Shapes) {
  constexpr int64_t kHuge = int64_t{1} << 58;
  ExpectRefused({kConstant, ConstantAttrs{}}, {}, "the value must be a dense tensor");
  ExpectRefused({kIota, IotaAttrs{kVector, 1}}, {}, "axis 1 is out of range for rank 1");
  ExpectRefused({kBitcastConvert, ConvertAttrs{kBool}}, {kVector},
                "cannot reinterpret f32 as bool");
  ExpectRefused({kBitcastConvert, ConvertAttrs{kFloat64}}, {kVector},
                "f64 needs a last axis of size 2");
  ExpectRefused({kReshape, ReshapeAttrs{{5}}}, {kVector},
                "shape [5] has another number of elements");
  ExpectRefused({kTranspose, TransposeAttrs{{0}}}, {kMatrix}, "expected 2 axes, got [0]");
  ExpectRefused({kTranspose, TransposeAttrs{{0, 0}}}, {kMatrix}, "axes [0, 0] repeat an axis");
  ExpectRefused({kBroadcast, BroadcastAttrs{{3, 2}, {1, 0}}}, {kMatrix},
                "axes [1, 0] must be ascending");
  ExpectRefused({kBroadcast, BroadcastAttrs{{5}, {0}}}, {kVector},
                "cannot broadcast to [5] along axes [0]");
  ExpectRefused({kSlice, SliceAttrs{{0}, {4}, {0}}}, {kVector},
                "strides must be at least 1, got [0]");
  ExpectRefused({kSlice, SliceAttrs{{0}, {4}, {INT64_MAX}}}, {kVector},
                "strides [9223372036854775807] overflow");
  ExpectRefused({kSlice, SliceAttrs{{1}, {5}, {1}}}, {kVector},
                "the range from [1] to [5] is out of bounds");
  ExpectRefused({kPad, PadAttrs{}}, {kVector, kVector}, "the fill value must have rank 0");
  ExpectRefused({kPad, PadAttrs{{-3}, {-2}, {0}}}, {kVector, kScalar},
                "paddings [-3] and [-2] remove more than there is");
  ExpectRefused({kPad, PadAttrs{{0}, {0}, {kHuge}}}, {kVector, kScalar},
                Format("4 elements with {} between neighbours overflow", kHuge));
  ExpectRefused({kConcatenate, ConcatenateAttrs{}}, {}, "expected at least 1 operands, got 0");
  ExpectRefused({kConcatenate, ConcatenateAttrs{}}, {kMatrix, kSquare},
                "shapes differ outside axis 0");
  ExpectRefused({kConcatenate, ConcatenateAttrs{}}, Types(32, Floats({kHuge})),
                "the total size overflows");
}

TEST(TypeErrors, Indexing) {
  ExpectRefused({kDynamicSlice, DynamicSliceAttrs{{1}}}, {kVector, Indices({1})},
                "start indices must have rank 0");
  ExpectRefused({kDynamicSlice, DynamicSliceAttrs{{5}}}, {kVector, Indices()},
                "a window of [5] does not fit in [4]");
  ExpectRefused({kSort, SortAttrs{.num_keys = 2}}, {kVector},
                "num_keys must be from 1 to 1, got 2");

  const IndexingDims points{.collapsed_dims = {0}, .index_map = {0}};
  const IndexingDims windows{.window_dims = {0}, .index_map = {0}};
  const IndexingDims batched{{}, {1}, {1}, {0}, {0}};
  ExpectRefused({kGather, GatherAttrs{points, {1}}}, {kVector, Indices()},
                "the indices need a last axis of index vectors");
  ExpectRefused({kGather, GatherAttrs{points, {2}}}, {kVector, Indices({1})},
                "slice_sizes [2] must be 1 along collapsed and batch axes");
  ExpectRefused({kGather, GatherAttrs{batched, {1, 1}}}, {kMatrix, Indices({5, 1})},
                "the batch axes of the operand and the indices differ in size");
  ExpectRefused({kScatter, ScatterAttrs{points}}, {kVector, kVector, Indices({1}), kScalar},
                "expected as many updates as arrays");
  ExpectRefused({kScatter, ScatterAttrs{windows}}, {kVector, Indices({1}), Floats({5})},
                "a window of [5] does not fit in [4]");
  ExpectRefused({kScatter, ScatterAttrs{points}}, {kVector, Indices({2, 1}), kVector},
                "the updates must have shape [2]");
}

TEST(TypeErrors, Reductions) {
  const Program pick = First({kScalar, kScalar});
  const auto pairs = [](Combiner combiner, int64_t dilation = 1) {
    return WindowAttrs{combiner, {2}, {2}, {0}, {0}, {1}, {dilation}};
  };
  ExpectRefused({kReduce, ReduceAttrs{Combiner::kSet}}, {kVector},
                "the combiner must be add, mul, min or max");
  ExpectRefused({kReduce, ReduceAttrs{Combiner::kRegion}, {pick}}, {kVector, kVector},
                "expected the initial values (f32[])");
  ExpectRefused({kArgMax, ArgReduceAttrs{}}, {Floats({0})}, "axis 0 is empty");
  ExpectRefused({kSelectAndGather, pairs(Combiner::kAdd)}, {kVector, kVector},
                "selects by min or max");
  ExpectRefused({kSelectAndGather, pairs(Combiner::kMax, 2)}, {kVector, kVector},
                "takes no dilation");
  ExpectRefused({kSelectAndScatter, pairs(Combiner::kMax)}, {kVector, kVector},
                "the source must have shape [2]");
  ExpectRefused({kSelectAndScatter, pairs(Combiner::kRegion), {pick, pick}},
                {kVector, Floats({2}), kVector}, "the initial value must be f32[]");
}

TEST(TypeErrors, Products) {
  ExpectRefused({kDotGeneral, DotAttrs{{1}, {0}}}, {kMatrix, kMatrix}, "contracted sizes differ");
  ExpectRefused({kDotGeneral, DotAttrs{{}, {}, {1}, {0}}}, {kMatrix, kMatrix},
                "batch sizes differ");

  const auto grouped = [](int64_t features, int64_t batches) {
    const ConvolutionAttrs attrs{{0, 1}, {0, 1}, {0, 1}, {}, {}, {}, {}, {}, features, batches};
    return Primitive{kConvolution, attrs};
  };
  ExpectRefused(grouped(1, 1), {kMatrix, kVector}, "expected equal ranks of at least 2");
  ExpectRefused(grouped(2, 2), {kMatrix, kMatrix},
                "group counts must be positive, and one of them 1; got 2 and 2");
  ExpectRefused(grouped(1, 3), {kMatrix, kMatrix}, "a batch of 2 does not divide into 3 groups");
  ExpectRefused(grouped(3, 1), {kMatrix, Floats({2, 1})},
                "2 output features do not divide into 3 groups");
}

TEST(TypeErrors, TransformsAndFactorisations) {
  const auto fft = [](Ints lengths) {
    return Primitive{kFft, FftAttrs{FftKind::kRealForward, std::move(lengths)}};
  };
  ExpectRefused(fft({4, 4}), {kVector},
                "transforms the last one to three axes, got lengths [4, 4]");
  ExpectRefused(fft({4}), {kHalves}, "expected f32 or f64 elements");
  ExpectRefused(fft({5}), {kMatrix}, "lengths [5] need the shape [2,5]");
  ExpectRefused({kCholesky, CholeskyAttrs{}}, {kMatrix}, "expected square matrices");
  ExpectRefused({kLu}, {kVector}, "expected matrices");
  ExpectRefused({kLu}, {Floats({1, int64_t{1} << 31})},
                "a matrix may have at most 2147483647 rows or columns");
  ExpectRefused({kTriangularSolve, TriangularSolveAttrs{.conjugate = true}}, {kSquare, kMatrix},
                "conjugate needs transpose");
  ExpectRefused({kTriangularSolve, TriangularSolveAttrs{.left_side = false}}, {kSquare, kMatrix},
                "the right-hand side does not match the matrices");
  ExpectRefused({kRngBitGenerator, RngAttrs{RngAlgorithm::kThreeFry, kVector}}, {{{3}, kUInt64}},
                "the state must be u64[2], or u64[3] for Philox");
}

TEST(TypeErrors, Collectives) {
  ExpectRefused({kAllReduce, CollectiveAttrs{.axis_size = -1}}, {kVector},
                "an axis cannot have -1 replicas");
  ExpectRefused({kAllGather, CollectiveAttrs{}}, {kVector}, "the axis must have a size above 0");
}

TEST(TypeErrors, ControlFlow) {
  const Program same = First({kScalar});
  ExpectRefused({kCall, CallAttrs{}, {same}}, {kVector},
                "the sub-program takes (f32[]), not (f32[4])");
  ExpectRefused({kWhile, WhileAttrs{2}, {same, same}}, {kScalar}, "num_captured is 2, of 1 values");
  ExpectRefused({kWhile, WhileAttrs{}, {same, same}}, {kScalar},
                "the test must return (bool[]), but returns (f32[])");
  ExpectRefused({kCase}, {kScalar}, "the index must be i32[]");
  ExpectRefused({kCase}, {Indices()}, "expected at least one branch");
  ExpectRefused({kScan, ScanAttrs{-1}, {same}}, {}, "the length must not be negative, got -1");
  ExpectRefused({kScan, ScanAttrs{3}, {same}}, {kVector}, "f32[4] needs a first axis of length 3");
  ExpectRefused({kCustomDerivative, CustomDerivativeAttrs{}}, {}, "expected 1 sub-programs, got 0");
  ExpectRefused({kUserOp, UserOpAttrs{}}, {}, "there is no definition");
}

TEST(Program, RefusesWhatIsNotOne) {
  EXPECT_ERROR(Program()->Equations(), "Program: it is empty");
  EXPECT_ERROR(Txpr().Append({static_cast<OpCode>(kNumOps)}, {}), "there is no op with code");

  const auto calling = [](const Program& inner) {
    Txpr txpr;
    txpr.AppendMultiOutInstruction(kCall, {}, {}, CallAttrs{}, {inner});
    return Program(txpr);
  };
  EXPECT_ERROR(calling(Program()), "Program: an equation has an empty sub-program");
  Program deepest = Txpr();
  for (int depth = 1; depth < Program::kMaxDepth; ++depth) deepest = calling(deepest);
  EXPECT_ERROR(calling(deepest), "Program: sub-programs nest more than 200 deep");
}

}  // namespace
}  // namespace tenzr::test
