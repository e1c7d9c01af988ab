// SPDX-License-Identifier: Apache-2.0
// Rules for weights of 2, 4 or 8 bits, with a scale and a zero point for each block.
//
// A byte holds consecutive elements, the first in its lowest bits. The elements at one place of all
// the bytes are a plane.

#include "onnx/microsoft/rules.h"
#include "onnx/quantized.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx::microsoft {
namespace {

int64_t BitsOf(const Call& call) {
  const int64_t bits = call.Integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) Fail("bits must be 2, 4 or 8, got {}", bits);
  return bits;
}

int64_t ExpectBlockSize(int64_t size) {
  if (size < 16 || size > INT32_MAX || (size & (size - 1)) != 0)
    Fail("block_size must be a power of 2 and at least 16, got {}", size);
  return size;
}

Array Plane(const Array& bytes, int64_t bits, int64_t place) {
  const Array shifted = place == 0 ? bytes : ShiftRight(bytes, place * bits);
  return (place + 1) * bits == 8 ? shifted : shifted & ((1 << bits) - 1);
}

// The `count` elements that the last axis holds.
Array Unpacked(const Array& bytes, int64_t bits, int64_t count) {
  const Ints& dims = bytes.shape().Dims();
  if (bytes.shape().Dim(-1) != (count * bits + 7) / 8)
    Fail("{} does not hold rows of {} elements of {} bits", bytes.type(), count, bits);
  Arrays planes;
  for (const int64_t place : Range(8 / bits)) planes.push_back(Plane(bytes, bits, place));
  const Ints wide = Replaced(dims, std::ssize(dims) - 1, dims.back() * 8 / bits);
  return Reshape(Stack(planes, -1), wide)(kEllipsis, Slice{0, count});
}

// Each plane has a product of its own, which reads the bytes as they lie. So the weights are never
// interleaved, nor held in floats. Zero points other than the middle of the range take one more
// product, with the sum of each block.
Array MatMulNBitsRule(const Call& call) {
  call.RefuseFlags({"weight_prepacked"});
  call.RefuseOperand(4, "g_idx");
  const int64_t bits = BitsOf(call), block = ExpectBlockSize(call.Required<int64_t>("block_size"));
  const int64_t inputs = call.Required<int64_t>("K"), outputs = call.Required<int64_t>("N");
  const Array &x = call[0], &weights = call[1];
  if (x.shape().Dim(-1) != inputs) Fail("K is {}, but the input is {}", inputs, x.type());
  const int64_t blocks = (inputs + block - 1) / block, bytes = block * bits / 8;
  if (const ArrayType type = {{outputs, blocks, bytes}, DType::kUInt8}; weights.type() != type)
    Fail("the weights must be {}, got {}", type, weights.type());

  const auto by_block = [&](const Array& parameter) {
    return Reshape(Astype(parameter, x.dtype()), {outputs, blocks});
  };
  const Array scale = by_block(call[2]);
  const int middle = 1 << (bits - 1);
  const int64_t last = x.shape().Rank() - 1;
  const Array padded = plax::Pad(x, Array::Zeros({}, x.dtype()), Ints(last + 1),
                                 Replaced(Ints(last + 1), last, blocks * block - inputs));
  const Array grouped =
      Reshape(padded, Join(Part(x.shape().Dims(), 0, last), Ints{blocks, bytes, 8 / bits}));
  Array y;
  for (const int64_t place : Range(8 / bits)) {
    const Array steps = Astype(Plane(weights, bits, place), x.dtype()) - middle;
    const Array term =
        Tensordot(grouped(kEllipsis, place), steps * ExpandDims(scale, 2), {-2, -1}, {1, 2});
    y = place == 0 ? term : y + term;
  }
  if (call.Has(3)) {
    const bool is_packed = call[3].dtype() == DType::kUInt8;
    const Array zero =
        by_block(is_packed ? Unpacked(Reshape(call[3], {outputs, -1}), bits, blocks) : call[3]);
    y -= Tensordot(Sum(grouped, {-2, -1}), (zero - middle) * scale, {-1}, {1});
  }
  return PlusBias(call, y, 5);
}

// Only what is gathered is dequantised. By this op's definition, an index out of range gives zeros.
Array GatherBlockQuantizedRule(const Call& call) {
  const Array &data = call[0], &indices = call[1], &scales = call[2];
  const int64_t rank = data.shape().Rank(),
                block = ExpectBlockSize(call.Integer("block_size", 128));
  const int64_t axis = AxisIn(rank, call.Integer("gather_axis", 0));
  const int64_t blocked = AxisIn(rank, call.Integer("quantize_axis", 1));
  const bool is_bytes = !call.HasFourBits(0);
  if (is_bytes && data.dtype() != DType::kUInt8)
    Fail("the data must be uint8, int4 or uint4, got {}", data.type());
  const int64_t bits = is_bytes ? BitsOf(call) : 8;
  if (bits < 8 && (blocked != rank - 1 || axis == blocked))
    Fail("packed bytes must be quantised along their last axis, and gathered along another");
  const int64_t length = data.shape().Dim(blocked) * 8 / bits, size = data.shape().Dim(axis);
  const int64_t blocks = (length + block - 1) / block;
  const auto expect_blocks = [&](const Array& parameter, int64_t count) {
    if (parameter.shape().Dims() == Replaced(data.shape().Dims(), blocked, count)) return;
    Fail("{} does not have an entry for each block of {}", parameter.type(), data.type());
  };
  expect_blocks(scales, blocks);
  if (call.Has(3)) expect_blocks(call[3], (blocks * bits + 7) / 8);

  const Array at = Where(indices < 0, indices + size, indices);
  const auto unpacked = [&](const Array& x, int64_t count) {
    return bits < 8 ? Unpacked(x, bits, count) : x;
  };
  const Array steps = Astype(unpacked(Take(data, at, axis), length), DType::kFloat32);
  const int64_t index_rank = indices.shape().Rank();
  const auto spread = [&](const Array& gathered) {
    const Array wide = Astype(gathered, DType::kFloat32);
    if (axis == blocked) return wide;
    return ForEachInBlock(wide, block, blocked + (blocked > axis ? index_rank - 1 : 0),
                          steps.shape());
  };
  const Array block_at = axis == blocked ? FloorDivide(at, block) : at;
  const Array centred = call.Has(3)
                            ? steps - spread(unpacked(Take(call[3], block_at, axis), blocks))
                            : steps - (is_bytes ? 1 << (bits - 1) : 0);
  const Array in_range =
      plax::Broadcast((at >= 0) & (at < size), steps.shape(), Range(axis, axis + index_rank));
  return Astype(Where(in_range, centred * spread(Take(scales, block_at, axis)), 0), scales.dtype());
}

}  // namespace

Rules BlockRules() {
  return {
      With(Halves::kRounded, {"com.microsoft.GatherBlockQuantized",
                              {3, 4},
                              GatherBlockQuantizedRule,
                              {"bits", "block_size", "gather_axis", "quantize_axis"}}),
      // `accuracy_level` allows the input to be rounded, but does not ask for it.
      {"com.microsoft.MatMulNBits",
       {3, 6},
       MatMulNBitsRule,
       {"K", "N", "accuracy_level", "bits", "block_size", "weight_prepacked"}},
  };
}

}  // namespace tenzr::onnx::microsoft
