// SPDX-License-Identifier: Apache-2.0
// The untyped driver that feeds blocks of operands to typed loops.

#include "kernels/elementwise.h"

#include <array>

#include "common/dispatch.h"
#include "common/lists.h"
#include "kernels/element_code.h"
#include "kernels/parallel.h"
#include "txpr/program.h"

namespace tenzr::kernels {
namespace {

constexpr int kMaxArity = ElementFunction::kMaxArity;
constexpr int64_t kBlock = 512;
constexpr int64_t kMaxElementSize = 16;

struct TableEntry {
  Loop loop = nullptr;
  bool widens = false;
  int8_t cost = 1;
};

TableEntry FindLoop(OpCode op, DType dtype) {
  if (op == OpCode::kSelect) return {SelectLoop(dtype)};
  if (const Loop loop = ArithmeticLoop(op, Widened(dtype))) return {loop, IsHalf(dtype)};
  const Loop loop = MathLoop(op, Widened(dtype));
  return {loop != nullptr ? loop : ComplexLoop(op, dtype), IsHalf(dtype), 8};
}

const TableEntry& LookUp(OpCode op, DType dtype) {
  static const auto kTable = [] {
    std::array<TableEntry, size_t{kNumOps} * kNumDTypes> table;
    for (int i = 0; i < std::ssize(table); ++i) {
      const auto code = static_cast<OpCode>(i / kNumDTypes);
      if (IsElementwise(code)) table[i] = FindLoop(code, static_cast<DType>(i % kNumDTypes));
    }
    return table;
  }();
  return kTable[static_cast<int>(op) * kNumDTypes + static_cast<int>(dtype)];
}

// Hands out consecutive runs of a view's elements, gathering those that are not contiguous.
class Reader {
 public:
  void Open(const View& view) {
    data_ = view.data;
    size_ = SizeOf(view.dtype);
    dims_ = view.dims;
    strides_ = view.strides;
    MergeAxes(dims_, {&strides_, 1});
  }

  // The length of the runs that need no gathering, if that is worth cutting blocks for.
  int64_t RunLeft(int64_t position) const {
    const bool is_long = strides_.back() == 1 && dims_.back() >= kBlock / 8;
    return is_long ? dims_.back() - position % dims_.back() : kBlock;
  }

  const void* Read(int64_t position, int64_t count) {
    const int64_t length = dims_.back();
    const int64_t step = strides_.back();
    if (dims_.size() == 1 && step == 0) {
      if (count > repeated_) CopyRun(data_, 0, block_, 1, repeated_ = count, size_);
      return block_;
    }
    int64_t column = position % length;
    for (int64_t done = 0; done < count; column = 0) {
      const std::byte* from = data_ + OffsetAt(position + done, dims_, strides_) * size_;
      const int64_t run = std::min(count - done, length - column);
      if (run == count && step == 1) return from;
      CopyRun(from, step, block_ + done * size_, 1, run, size_);
      done += run;
    }
    return block_;
  }

 private:
  const std::byte* data_;
  int64_t size_;
  int64_t repeated_ = 0;
  Ints dims_, strides_;
  alignas(64) std::byte block_[kBlock * kMaxElementSize];
};

// For operands that are dense or repeat one element; allocates nothing.
void MapFlat(const ElementFunction& function, std::span<const Tensor> in, std::byte* out,
             const ArrayType& type) {
  ParallelFor(type.shape.NumElements(), function.cost(), [&](int64_t begin, int64_t end) {
    alignas(64) std::byte repeated[kMaxArity][kBlock * kMaxElementSize];
    int64_t block = end - begin;
    for (size_t i = 0; i < in.size(); ++i) {
      if (in[i].IsDense()) continue;
      block = std::min(block, kBlock);
      CopyRun(in[i].data(), 0, repeated[i], 1, block, SizeOf(in[i].type.dtype));
    }
    for (int64_t at = begin; at < end; at += block) {
      const void* operands[kMaxArity];
      for (size_t i = 0; i < in.size(); ++i) {
        operands[i] = in[i].IsDense() ? in[i].data() + at * SizeOf(in[i].type.dtype) : repeated[i];
      }
      function(operands, out + at * SizeOf(type.dtype), std::min(block, end - at));
    }
  });
}

// Calls `loop` for blocks of at most `block` elements. `operands` has room for an address in each
// view.
template <class F>
void Feed(F& loop, int64_t block, std::span<const View> in, const Tensor& out, int64_t begin,
          int64_t end, Reader* readers, const void** operands) {
  for (size_t i = 0; i < in.size(); ++i) readers[i].Open(in[i]);
  for (int64_t at = begin; at < end;) {
    int64_t count = std::min(block, end - at);
    for (size_t i = 0; i < in.size(); ++i) count = std::min(count, readers[i].RunLeft(at));
    for (size_t i = 0; i < in.size(); ++i) operands[i] = readers[i].Read(at, count);
    loop(operands, out.data() + at * SizeOf(out.type.dtype), count);
    at += count;
  }
}

void MapByExpansion(const Primitive& primitive, std::span<const Tensor> operands,
                    const Tensor& out) {
  Types types;
  for (const Tensor& operand : operands) types.push_back(operand.type);
  const auto element = ElementProgramOf(primitive, std::move(types));
  const auto& code =
      Memo<ElementCode>(element->program, "code", [&] { return ElementCode(*element->program); });
  const std::vector<View> in(operands.begin(), operands.end());
  ParallelFor(out.size(), element->cost, [&](int64_t begin, int64_t end) {
    ElementCode::Machine machine(code);
    Feed(machine, ElementCode::kBlock, in, out, begin, end,
         std::make_unique_for_overwrite<Reader[]>(in.size()).get(),
         std::vector<const void*>(in.size()).data());
  });
}

}  // namespace

Loop LoopOf(OpCode op, DType dtype) {
  const TableEntry& entry = LookUp(op, dtype);
  return entry.widens ? nullptr : entry.loop;
}

ElementFunction::ElementFunction(const Primitive& primitive, DType operand, DType result)
    : arity_(InfoOf(primitive.op).arity),
      operand_size_(SizeOf(operand)),
      result_size_(SizeOf(result)) {
  bool widens = true;
  if (primitive.op == OpCode::kConvert) {
    loop_ = ConvertLoop(operand, result);
    widens = loop_ == nullptr;
    if (widens) loop_ = ConvertLoop(Widened(operand), Widened(result));
  } else {
    const TableEntry& entry = LookUp(primitive.op, operand);
    loop_ = entry.loop;
    widens = entry.widens;
    cost_ = entry.cost;
  }
  if (widens && IsHalf(operand)) widen_ = ConvertLoop(operand, DType::kFloat32);
  if (widens && IsHalf(result)) narrow_ = ConvertLoop(DType::kFloat32, result);
}

ElementFunction::ElementFunction(Combiner combiner, DType dtype)
    : ElementFunction({OpOf(combiner)}, dtype, dtype) {}

void ElementFunction::operator()(const void* const* in, void* out, int64_t count) const {
  if (widen_ != nullptr || narrow_ != nullptr) return RunWidened(in, out, count);
  loop_(in, out, count);
}

void ElementFunction::RunWidened(const void* const* in, void* out, int64_t count) const {
  alignas(64) float wide[kMaxArity + 1][kBlock];
  for (int64_t at = 0; at < count; at += kBlock) {
    const int64_t size = std::min(kBlock, count - at);
    const void* operands[kMaxArity];
    for (int i = 0; i < arity_; ++i) {
      operands[i] = static_cast<const std::byte*>(in[i]) + at * operand_size_;
      if (widen_ == nullptr) continue;
      widen_(&operands[i], wide[i], size);
      operands[i] = wide[i];
    }
    void* result = static_cast<std::byte*>(out) + at * result_size_;
    void* computed = narrow_ != nullptr ? wide[kMaxArity] : result;
    loop_(operands, computed, size);
    if (narrow_ != nullptr) narrow_(&computed, result, size);
  }
}

void Map(const ElementFunction& function, std::span<const View> in, const Tensor& out) {
  ParallelFor(out.size(), function.cost(), [&](int64_t begin, int64_t end) {
    Reader readers[kMaxArity];
    const void* operands[kMaxArity];
    Feed(function, kBlock, in, out, begin, end, readers, operands);
  });
}

Tensor Elementwise(const Primitive& primitive, std::span<Tensor> operands, const ArrayType& type) {
  const DType dtype = operands.back().type.dtype;
  const OpCode op = primitive.op;
  if (op == OpCode::kStopGradient || (op == OpCode::kConvert && dtype == type.dtype)) {
    return Dense(std::move(operands[0]));
  }
  const ElementFunction function(primitive, dtype, type.dtype);
  const auto spare = std::ranges::find_if(operands, [&](const Tensor& operand) {
    return operand.type.dtype == type.dtype && operand.IsDense() && operand.buffer.IsExclusive();
  });
  Tensor fresh = spare == operands.end() ? Tensor::Allocate(type) : Tensor();
  Tensor& result = spare == operands.end() ? fresh : *spare;
  if (!function.HasLoop()) {
    MapByExpansion(primitive, operands, result);
  } else if (std::ranges::all_of(operands,
                                 [](const Tensor& x) { return x.IsDense() || IsSplat(x); })) {
    MapFlat(function, operands, result.data(), type);
  } else {
    Map(function, std::vector<View>(operands.begin(), operands.end()), result);
  }
  return std::move(result);
}

Tensor Converted(Tensor tensor, DType dtype) {
  const ArrayType type = {tensor.type.shape, dtype};
  return Elementwise({OpCode::kConvert}, {&tensor, 1}, type);
}

}  // namespace tenzr::kernels
