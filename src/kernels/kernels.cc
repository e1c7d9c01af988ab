// SPDX-License-Identifier: Apache-2.0
// From a primitive to its kernel.

#include "kernels/kernels.h"

#include "common/format.h"
#include "common/resources.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/linalg/linalg.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/op_table.h"

namespace tenzr::kernels {
namespace {

using enum OpCode;

Tensor UserOp(const OpDef& def, Tensors& operands, const ArrayType& type) {
  if (!def.compute) Fail("{}: the op has no host kernel; give it a Compute step", def.name);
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

Tensor ApplyForOne(const Primitive& p, Tensors& in, const ArrayType& type,
                   const RegionRunner& run) {
  if (IsElementwise(p.op)) return Elementwise(p, in, type);
  if (p.op == kUserOp) return UserOp(*p.As<UserOpAttrs>().def, in, type);
  if (type.shape.NumElements() == 0) return Tensor::Allocate(type);
  const auto take = [&](int i) { return std::move(in[i]); };
  // clang-format off
  switch (p.op) {
    case kConstant: return p.As<ConstantAttrs>().value;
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
    case kReduce: return Reduce(take(0), p.As<ReduceAttrs>().combiner, p.As<ReduceAttrs>().axes);
    case kArgMax:
    case kArgMin: return ArgReduce(take(0), p.op == kArgMax, p.As<ArgReduceAttrs>().axis, type);
    case kCumulative: return Cumulative(take(0), p.As<CumulativeAttrs>());
    case kSelectAndScatter: return SelectAndScatter(p, std::move(in), run);
    case kSelectAndGather: return SelectAndGather(take(0), take(1), p.As<WindowAttrs>(), type);
    case kDotGeneral: return DotGeneral(take(0), take(1), p.As<DotAttrs>(), type);
    case kConvolution: return Convolved(in[0], in[1], p.As<ConvolutionAttrs>(), type.shape.Dims());
    case kFft: return Fft(take(0), p.As<FftAttrs>(), type);
    default: Fail("{}: the op has no kernel", InfoOf(p.op).name);
  }
  // clang-format on
}

// For the ops that take any number of arrays of one shape, and return as many.
Tensors ApplyForSeveral(const Primitive& p, Tensors in, const Types& types,
                        const RegionRunner& run) {
  if (types[0].shape.NumElements() == 0) {
    Tensors results;
    for (const ArrayType& type : types) results.push_back(Tensor::Allocate(type));
    return results;
  }
  if (p.op == kScatter) return Scatter(p, std::move(in), run);
  if (p.op == kSort) return Sort(p, std::move(in), run);
  if (p.op == kReduce) return ReduceRegion(p, std::move(in), run);
  return ReduceWindow(p, std::move(in), types[0].shape, run);
}

}  // namespace

Tensors Apply(const Primitive& primitive, Tensors operands, const Types& result_types,
              const RegionRunner& run_region) {
  ExpectStack("computing", 48 << 10);  // Kernels keep blocks of elements there.
  const OpCode op = primitive.op;
  if (op == kRngBitGenerator) {
    return RngBitGenerator(std::move(operands[0]), primitive.As<RngAttrs>());
  }
  if (HasTrait(op, kFactorization)) return Factorize(primitive, std::move(operands), result_types);
  if (op == kScatter || op == kSort || op == kReduceWindow ||
      (op == kReduce && !primitive.programs.empty())) {
    return ApplyForSeveral(primitive, std::move(operands), result_types, run_region);
  }
  Tensor result = ApplyForOne(primitive, operands, result_types.at(0), run_region);
  // Returning the operands' list saves an allocation.
  operands.clear();
  operands.push_back(std::move(result));
  return operands;
}

}  // namespace tenzr::kernels
