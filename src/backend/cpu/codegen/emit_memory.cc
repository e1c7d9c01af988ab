// SPDX-License-Identifier: Apache-2.0
// Loads and stores of vectors, with any stride.

#include "backend/cpu/codegen/nest_emitter.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

Val NestEmitter::AddressOf(BufferId buffer, Val offset) {
  return ir_.Address(addresses_.at(buffer), ir_.StoredType(plan_.buffers[buffer].dtype), offset);
}

// An idle lane has the offset of the first.
Val NestEmitter::LaneOffset(ExprId offset, int64_t lane) {
  const std::optional<int64_t> stride = StrideOf(offset);
  if (!stride) return ir_.Lane(WithFirstInIdleLanes(values_[offset]), lane);
  if (lane == 0) return values_[offset];
  Val distance = ir_.WithInt(LLVMMul, Offset(*stride), lane);
  if (active_lanes_ != nullptr) {
    const Val is_active = ir_.Compare(LLVMIntSLT, ir_.Index(lane), active_lanes_);
    distance = ir_.Select(is_active, distance, ir_.Index(0));
  }
  return ir_.Binary(LLVMAdd, values_[offset], distance);
}

Val NestEmitter::Reversed(Val vector) {
  if (vector == nullptr) return nullptr;
  Ints positions = Range(Ir::LanesOf(vector));
  std::ranges::reverse(positions);
  return ir_.Shuffle(vector, vector, positions);
}

// Padding reads outside an array and discards what it gets, so those lanes need only not fault.
Val NestEmitter::Read(BufferId buffer, ExprId offset, int64_t lanes, int64_t size) {
  const DType dtype = plan_.buffers[buffer].dtype;
  const bool is_inside = (exprs_[offset].low >= 0 && exprs_[offset].high < size) ||
                         (is_in_interior_ && interior_.Keeps(offset, size));
  const auto one = [&](int64_t lane) {
    Val at = LaneOffset(offset, lane);
    if (!is_inside) at = ir_.Intrinsic("llvm.umin", {at, Offset(size - 1)});
    return ir_.Load(ir_.StoredType(dtype), AddressOf(buffer, at));
  };
  if (lanes == kScalar) return ir_.FromStored(dtype, one(0));
  const int64_t stride = StrideOf(offset).value_or(0);
  if (const Val part = is_inside ? ReadInterleaved(buffer, offset, lanes, size) : nullptr) {
    return ir_.FromStored(dtype, part);
  }
  if (std::abs(stride) != 1 || (size < lanes && !is_inside)) {
    Vals elements;
    for (int64_t lane = 0; lane < lanes; ++lane) elements.push_back(one(lane));
    return ir_.FromStored(dtype, ir_.FromLanes(elements));
  }
  const Val first = ir_.WithInt(LLVMSub, values_[offset], stride == 1 ? 0 : lanes - 1);
  const Val vector = is_inside ? ir_.Load(ir_.StoredType(dtype, lanes), AddressOf(buffer, first),
                                          stride == 1 ? Mask() : Reversed(Mask()))
                               : ReadNearEdge(buffer, first, lanes, size);
  return ir_.FromStored(dtype, stride == 1 ? vector : Reversed(vector));
}

// With a short stride, as over points of three coordinates, whole vectors are loaded and then
// shuffled. The coordinates start from one address, and so share the loads. Null if it cannot be.
Val NestEmitter::ReadInterleaved(BufferId buffer, ExprId offset, int64_t lanes, int64_t size) {
  const Expr& index = exprs_[offset];
  const int64_t stride = StrideOf(offset).value_or(0);
  if (!IsInterleaving(stride, lanes) || size == INT64_MAX) return nullptr;
  const int64_t phase = index.low % stride;
  if (index.low < 0 || index.high - phase + stride > size) return nullptr;
  const Val all =
      ir_.Load(ir_.StoredType(plan_.buffers[buffer].dtype, stride * lanes),
               AddressOf(buffer, ir_.WithInt(LLVMSub, values_[offset], phase)), Mask(stride));
  Ints positions = Range(lanes);
  for (int64_t& position : positions) position = position * stride + phase;
  return ir_.Shuffle(all, all, positions);
}

bool NestEmitter::IsInterleaving(int64_t stride, int64_t lanes) {
  return stride >= 2 && stride <= cost::kMaxInterleavedStride && lanes >= 4;
}

// If the stores from `first` on fill the gaps between one another's lanes, writes them as whole
// vectors. Returns how many that was, or 0.
int64_t NestEmitter::WriteInterleaved(int64_t first) {
  const Store& leader = nest_.stores[first];
  const int64_t count = StrideOf(leader.offset).value_or(0);
  std::optional<Ints> form = exprs_.Affine(leader.offset, nest_.rank());
  if (!IsInterleaving(count, lanes_) || !form || first + count > std::ssize(nest_.stores)) return 0;
  const std::span stores = std::span(nest_.stores).subspan(first, count);
  for (const Store& store : stores) {
    if (store.buffer != leader.buffer || store.mode != Store::kPlain || store.guard != kNone ||
        exprs_.Affine(store.offset, nest_.rank()) != form) {
      return 0;
    }
    ++form->back();
  }
  const DType dtype = plan_.buffers[leader.buffer].dtype;
  Vals parts;
  for (const Store& store : stores) {
    parts.push_back(
        EmitConvert(ir_, InLanes(store.value, lanes_), exprs_[store.value].dtype, dtype));
  }
  ir_.StoreElements(dtype, ir_.Interleave(parts), AddressOf(leader.buffer, values_[leader.offset]),
                    Mask(count));
  return count;
}

Val NestEmitter::ReadNearEdge(BufferId buffer, Val first, int64_t lanes, int64_t size) {
  const DType dtype = plan_.buffers[buffer].dtype;
  const Type type = ir_.StoredType(dtype, lanes);
  const auto whole = [&] { return ir_.Load(type, AddressOf(buffer, first)); };
  const Val last = Offset(size - lanes);
  // The nearest vector inside the array, shifted into place through memory.
  const auto shifted = [&] {
    const Type element = ir_.StoredType(dtype);
    const Val nearest = ir_.Clamp(first, ir_.Index(0), last);
    const Val middle = ir_.Address(ir_.Allocate(element, 3 * lanes), element, ir_.Index(lanes));
    for (const int64_t side : {-lanes, lanes}) {
      ir_.Store(LLVMConstNull(type), ir_.Address(middle, element, ir_.Index(side)));
    }
    ir_.Store(ir_.Load(type, AddressOf(buffer, nearest)), middle);
    const Val shift =
        ir_.Clamp(ir_.Binary(LLVMSub, first, nearest), ir_.Index(-lanes), ir_.Index(lanes));
    return ir_.Load(type, ir_.Address(middle, element, shift));
  };
  return ir_.Choose(ir_.Compare(LLVMIntULE, first, last), whole, shifted);
}

// Stores a value of type `dtype`, first combining it with what is there if the store says so.
void NestEmitter::Write(const Store& store, Val value, DType dtype) {
  const DType stored = plan_.buffers[store.buffer].dtype;
  const int64_t lanes = Ir::LanesOf(value);
  value = EmitConvert(ir_, value, dtype, stored);
  if (store.mode == Store::kUpdate || store.mode == Store::kPartial) {
    value =
        EmitCombine(ir_, store.combiner, stored, Read(store.buffer, store.offset, lanes), value);
  }
  const auto write = [&](Val elements, Val offset, Val mask = nullptr) {
    ir_.StoreElements(stored, elements, AddressOf(store.buffer, offset), mask);
  };
  const Val first = values_[store.offset];
  if (store.is_non_temporal && lanes == nest_.lanes && active_lanes_ == nullptr)
    return ir_.StoreNonTemporal(stored, value, AddressOf(store.buffer, first));
  if (lanes == kScalar) return write(value, first);
  if (StrideOf(store.offset) == 1) return write(value, first, Mask());
  if (StrideOf(store.offset) == -1)
    return write(Reversed(value), ir_.WithInt(LLVMSub, first, lanes - 1), Reversed(Mask()));
  value = WithFirstInIdleLanes(value);
  for (int64_t lane = 0; lane < lanes; ++lane)
    write(ir_.Lane(value, lane), LaneOffset(store.offset, lane));
}

}  // namespace tenzr::backend::cpu
