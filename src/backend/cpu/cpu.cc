// SPDX-License-Identifier: Apache-2.0
// The order of the compiler's passes, and the call of its result.

#include "backend/cpu/cpu.h"

#include <alloca.h>

#include "backend/cpu/emit.h"
#include "backend/cpu/stages.h"
#include "backend/interpreter/checks.h"
#include "backend/interpreter/interpreter.h"
#include "passes/passes.h"

namespace tenzr::backend::cpu {
namespace {

Plan MakePlan(const Txpr& txpr, const CompileOptions& options, Stage last = Stage::kKernels) {
  Plan plan =
      Lower(ExpandArgReductions(passes::HoistInvariants(passes::Simplify(txpr))), options.donated);
  if (last == Stage::kLowered) return plan;
  MergeNests(plan);
  if (last == Stage::kMerged) return plan;
  TileKernels(plan, kernels::NumThreads());
  Vectorize(plan, Host::Get().vector_bytes);
  if (last == Stage::kTiled) return plan;
  PlaceCopies(plan);
  PlanMemory(plan);
  StreamStores(plan, Host::Get().cache_bytes);
  return plan;
}

Module MakeModule(const Plan& plan, HostFunctions& host) {
  Module module;
  EmitProgram(plan, module, host);
  module.Optimize();
  return module;
}

class CompiledProgram : public Executable {
 public:
  CompiledProgram(const Txpr& txpr, Plan plan)
      : code_(MakeModule(plan, host_), kEntryName),
        arena_bytes_(plan.arena_bytes),
        num_slots_(plan.num_slots) {
    host_.calls = std::move(plan.calls);
    for (const BufferId input : plan.overwritten_inputs) overwritten_.push_back(input);
    for (const Buffer& buffer : plan.buffers) {
      if (buffer.slot == kNone || !buffer.constant.buffer) continue;
      constants_.emplace_back(buffer.slot, buffer.constant.buffer);
    }
    std::unordered_map<BufferId, int64_t> first_result;
    for (int64_t i = 0; i < std::ssize(plan.main.results); ++i) {
      const BufferId id = plan.main.results[i];
      const int64_t first = first_result.try_emplace(id, i).first->second;
      results_.push_back({txpr.TypeOf(txpr.OutBinders()[i]), plan.buffers[id].slot,
                          first < i ? first : kNone, plan.buffers[id].constant.buffer});
    }
  }

  void Run(std::span<Value> inputs, std::span<Value> outputs) const override {
    // The slots and a small arena come from the stack, so a call allocates only its results.
    constexpr int64_t kMaxStackBytes = 64 << 10;
    const int64_t bytes = arena_bytes_ + num_slots_ * static_cast<int64_t>(sizeof(void*));
    detail::Buffer heap;
    std::byte* arena = nullptr;
    if (bytes < kMaxStackBytes) {
      arena = static_cast<std::byte*>(alloca(bytes + detail::Buffer::kAlignment));
      arena += -reinterpret_cast<uintptr_t>(arena) % detail::Buffer::kAlignment;
    } else {
      heap = detail::Buffer::Allocate(bytes);
      arena = heap.data();
    }
    void** slots = reinterpret_cast<void**>(arena + arena_bytes_);
    BindInputs(inputs, slots);
    BindResults(inputs, outputs, slots);
    Runtime runtime(host_);
    reinterpret_cast<EntryFunction>(code_.entry())(&runtime, slots, arena);
    if (runtime.failure) std::rethrow_exception(runtime.failure);
  }

  int64_t TempBytes() const override { return arena_bytes_; }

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
    for (const int64_t i : overwritten_)
      inputs[i].tensor = kernels::Writable(std::move(inputs[i].tensor));
    for (size_t i = 0; i < inputs.size(); ++i) slots[i] = inputs[i].tensor.data();
    for (const auto& [slot, constant] : constants_) slots[slot] = constant.data();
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

  HostFunctions host_;
  LoadedCode code_;
  int64_t arena_bytes_;
  int64_t num_slots_;
  Ints overwritten_;
  std::vector<std::pair<int64_t, detail::Buffer>> constants_;
  std::vector<Result> results_;
};

class Cpu : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Txpr& txpr, const CompileOptions& options) override {
    // The checks look at each op's result, which fused code never holds.
    if (interpreter::ChecksEnabled()) return interpreter::GetBackend().Compile(txpr, options);
    return std::make_unique<CompiledProgram>(txpr, MakePlan(txpr, options));
  }
};

}  // namespace

Backend& GetBackend() {
  static Cpu cpu;
  return cpu;
}

std::string Show(const Txpr& txpr, Stage stage, const CompileOptions& options) {
  const Plan plan = MakePlan(txpr, options, stage);
  if (stage <= Stage::kKernels) return ToString(plan);
  HostFunctions host;
  const Module module = MakeModule(plan, host);
  return stage == Stage::kLlvm ? module.Text() : module.Assembly();
}

}  // namespace tenzr::backend::cpu
