// SPDX-License-Identifier: Apache-2.0
// Binds tensors to a program's slots.

#include "backend/cpu/runtime/executable.h"

#include <alloca.h>

#include "backend/cpu/runtime/program.h"
#include "kernels/strided.h"

namespace tenzr::backend::cpu {
namespace {

class CompiledProgram : public Executable {
 public:
  CompiledProgram(Image given, const Types& results) : program_(std::move(given)) {
    const Image& image = program_.image();
    std::unordered_map<int64_t, detail::Buffer> constants;
    for (const Image::Constant& constant : image.constants)
      constants[constant.slot] = constant.buffer;
    std::unordered_map<int64_t, int64_t> first_result;
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      const int64_t slot = image.result_slots[i];
      const int64_t first = first_result.try_emplace(slot, i).first->second;
      results_.push_back({results[i], slot, first < i ? first : kNone, constants[slot]});
    }
  }

  void Run(std::span<Value> inputs, std::span<Value> outputs) const override {
    // A small work area comes from the stack, so that a call allocates only its results.
    constexpr int64_t kMaxStackBytes = 64 << 10;
    const int64_t bytes = program_.WorkBytes();
    detail::Buffer heap;
    std::byte* work = nullptr;
    if (bytes < kMaxStackBytes) {
      work = static_cast<std::byte*>(alloca(bytes + detail::Buffer::kAlignment));
      work += -reinterpret_cast<uintptr_t>(work) % detail::Buffer::kAlignment;
    } else {
      heap = detail::Buffer::Allocate(bytes);
      work = heap.data();
    }
    void** slots = program_.Prepare(work);
    BindInputs(inputs, slots);
    BindResults(inputs, outputs, slots);
    program_.Run(work);
  }

  int64_t TempBytes() const override { return program_.image().arena_bytes; }

  Cost CostOfKeeping() const override {
    Cost cost = {.is_dear = program_.image().code.new_share > 0.5};
    for (const Image::Constant& constant : program_.image().constants)
      cost.bytes += constant.key.empty() || constant.is_shared ? 0 : constant.bytes;
    return cost;
  }

 private:
  // A result is new, or it shares an input, an earlier result or a constant.
  struct Result {
    ArrayType type;
    int64_t slot;
    int64_t same_as;
    detail::Buffer constant;
  };

  // The inputs are the first buffers, and have the first slots.
  void BindInputs(std::span<Value> inputs, void** slots) const {
    for (Value& input : inputs) {
      if (input.device || !input.tensor.IsDense()) input = {ToHost(std::move(input))};
    }
    for (const int64_t i : program_.image().overwritten)
      inputs[i].tensor = kernels::Writable(std::move(inputs[i].tensor));
    for (size_t i = 0; i < inputs.size(); ++i) slots[i] = inputs[i].tensor.data();
  }

  void BindResults(std::span<Value> inputs, std::span<Value> outputs, void** slots) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Result& result = results_[i];
      detail::Buffer buffer = result.slot < std::ssize(inputs) ? inputs[result.slot].tensor.buffer
                              : result.same_as != kNone ? outputs[result.same_as].tensor.buffer
                              : result.constant         ? result.constant
                                                : detail::Buffer::Allocate(result.type.NumBytes());
      slots[result.slot] = buffer.data();
      outputs[i] = {{result.type, std::move(buffer)}};
    }
  }

  LoadedProgram program_;
  std::vector<Result> results_;
};

}  // namespace

std::unique_ptr<Executable> MakeExecutable(Image image, const Types& results) {
  return std::make_unique<CompiledProgram>(std::move(image), results);
}

}  // namespace tenzr::backend::cpu
