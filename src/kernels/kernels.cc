// SPDX-License-Identifier: Apache-2.0
// From a primitive to its kernel.

#include "kernels/kernels.h"

#include "common/format.h"
#include "common/resources.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "tenzr/common/scalar.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/op_table.h"

namespace tenzr::kernels {
namespace {

using enum OpCode;

Tensor UserOp(const OpDef& def, Tensors& operands, const ArrayType& type) {
  std::vector<InputView> views;
  for (Tensor& operand : operands) {
    operand = Dense(std::move(operand));
    views.push_back({operand.type, operand.data()});
  }
  Tensor result = Tensor::Allocate(type);
  def.compute(views, {type, result.data()});
  return result;
}

Tensor Bitcast(Tensor x, const ArrayType& type) {
  // Borrowed memory is aligned only for the type that it came as.
  const bool is_aligned = reinterpret_cast<uintptr_t>(x.data()) % SizeOf(type.dtype) == 0;
  return {type, (is_aligned ? Dense(std::move(x)) : Copy(x)).buffer};
}

bool HasCompute(const Primitive& p) {
  return (p.op == kMap || p.op == kUserOp) && p.As<UserOpAttrs>().def->compute;
}

Tensor ApplyForOne(const Primitive& p, Tensors& in, const ArrayType& type) {
  if (HasCompute(p)) return UserOp(*p.As<UserOpAttrs>().def, in, type);
  if (IsElementwise(p.op)) return Elementwise(p, in, type);
  if (type.shape.NumElements() == 0) return Tensor::Allocate(type);
  if (HasPackedWords(p)) Fail("{}: packing is only for the compiler of cpu", NameOf(p));
  const auto take = [&](int i) { return std::move(in[i]); };
  // clang-format off
  switch (p.op) {
    case kConstant: return p.As<ConstantAttrs>().value;
    case kUninitialized: return Splat(Scalar(0).ToTensor(type.dtype), type.shape);
    case kIota: return Iota(p.As<IotaAttrs>());
    case kBitcastConvert: return Bitcast(take(0), type);
    case kReshape: return Reshaped(take(0), type.shape);
    case kTranspose: return Transposed(in[0], p.As<TransposeAttrs>().permutation);
    case kBroadcast: return Broadcast(take(0), p.As<BroadcastAttrs>());
    case kSlice: return Slice(in[0], p.As<SliceAttrs>(), type.shape);
    case kPad: return Pad(in[0], in[1], p.As<PadAttrs>());
    case kReverse: return Copy(View(in[0]).Reversed(p.As<ReverseAttrs>().axes));
    case kConcatenate: return Concatenate(in, p.As<ConcatenateAttrs>().axis, type);
    case kDynamicSlice: return DynamicSlice(in, type.shape.Dims());
    case kDynamicUpdateSlice: return DynamicUpdateSlice(std::move(in));
    case kGather: return Gather(take(0), in[1], p.As<GatherAttrs>(), type);
    case kScatter: return Scatter(take(0), in[1], in[2], p.As<ScatterAttrs>());
    case kReduceWindow: return ReduceWindow(take(0), p.As<WindowAttrs>(), type.shape);
    case kReduce: return Reduce(take(0), p.As<ReduceAttrs>().combiner, p.As<ReduceAttrs>().axes);
    case kArgMax:
    case kArgMin: return ArgReduce(take(0), p.op == kArgMax, p.As<ArgReduceAttrs>().axis, type);
    case kCumulative: return Cumulative(take(0), p.As<CumulativeAttrs>());
    case kSelectAndScatter: return SelectAndScatter(take(0), take(1), p.As<WindowAttrs>());
    case kSelectAndGather: return SelectAndGather(take(0), take(1), p.As<WindowAttrs>(), type);
    case kDotGeneral: return DotGeneral(take(0), take(1), p.As<DotAttrs>(), type);
    case kConvolution: return Convolved(in[0], in[1], p.As<ConvolutionAttrs>(), type.shape.Dims());
    case kFft: return Fft(take(0), p.As<FftAttrs>(), type);
    default: Fail("{}: the op has no kernel", InfoOf(p.op).name);
  }
  // clang-format on
}

}  // namespace

bool HasKernel(const Primitive& primitive) {
  const OpCode op = primitive.op;
  if (op == kUserOp) return HasCompute(primitive);
  return primitive.programs.empty() && op != kRngBitGenerator && !HasTrait(op, kFactorization);
}

Tensors Apply(const Primitive& primitive, Tensors operands, const Types& result_types) {
  ExpectStack("computing", 48 << 10);  // Kernels keep blocks of elements there.
  if (primitive.op == kSort) return Sort(std::move(operands), primitive.As<SortAttrs>());
  Tensor result = ApplyForOne(primitive, operands, result_types.at(0));
  // Returning the operands' list saves an allocation.
  operands.clear();
  operands.push_back(std::move(result));
  return operands;
}

}  // namespace tenzr::kernels
