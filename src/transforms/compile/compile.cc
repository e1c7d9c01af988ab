// SPDX-License-Identifier: Apache-2.0
// CompiledFunction and its workspaces.

#include "tenzr/transforms/compile.h"

#include <atomic>
#include <cstring>

#include "backend/backend.h"
#include "common/format.h"
#include "common/lists.h"
#include "common/resources.h"
#include "kernels/parallel.h"
#include "transforms/compile/leaves.h"
#include "txpr/collectives.h"

namespace tenzr {

namespace detail {

struct CompiledState {
  std::unique_ptr<backend::RawProgram> program;
  Types types;  // Of the leaves: the inputs, and then the results.
  size_t num_inputs;
};

// Its memory holds the program's work area, and then room for a row-major copy of each leaf.
struct WorkspaceState {
  struct Placed {
    Extent extent;
    size_t position;
  };

  std::shared_ptr<const CompiledState> function;
  Buffer memory;
  void** slots;  // The first are those of the leaves.
  std::vector<std::byte*> copies;
  std::vector<Placed> by_address;
  // Those of the last call, if it passed its checks. Most calls repeat them, and need no more.
  std::vector<Leaf> leaves;
  bool has_leaves = false;
  bool has_strides = false;  // Whether any of them is copied.
  std::atomic<bool> is_in_use = false;
};

}  // namespace detail

namespace {

using detail::Leaf;
using detail::WorkspaceState;

// Marks a workspace as in use while it lives.
class Claim {
 public:
  explicit Claim(WorkspaceState& work) : work_(work) {
    if (work.is_in_use.exchange(true, std::memory_order_acquire)) {
      Fail("Run: another call is using this workspace; make one for each thread");
    }
  }
  ~Claim() { work_.is_in_use.store(false, std::memory_order_release); }

 private:
  WorkspaceState& work_;
};

// In order of address, a leaf can only meet those that begin before its end.
void CheckOverlaps(std::span<WorkspaceState::Placed> leaves, size_t num_inputs,
                   const std::vector<Leaf>& by_position) {
  // Most calls find them as the last one left them.
  const auto begin_of = [](const WorkspaceState::Placed& leaf) { return leaf.extent.begin; };
  if (!std::ranges::is_sorted(leaves, {}, begin_of)) std::ranges::sort(leaves, {}, begin_of);
  for (auto a = leaves.begin(); a != leaves.end(); ++a) {
    for (auto b = a + 1; b != leaves.end() && b->extent.begin < a->extent.end; ++b) {
      const auto [other, output] = std::minmax(a->position, b->position);
      if (output < num_inputs || b->extent.begin == b->extent.end ||
          !ShareBytes(by_position[other], by_position[output])) {
        continue;
      }
      Fail("Run: output {} overlaps {} {}; give each output memory of its own", output - num_inputs,
           other < num_inputs ? "input" : "output",
           other < num_inputs ? other : other - num_inputs);
    }
  }
}

// Checks the leaves, and points the slots at them or at their copies.
template <class LeafAt>
[[gnu::noinline]] void Accept(WorkspaceState& state, const LeafAt& leaf_at) {
  const auto& [program, types, num_inputs] = *state.function;
  state.has_leaves = state.has_strides = false;
  for (size_t i = 0; i < types.size(); ++i) {
    const Leaf& leaf = state.leaves[i] = leaf_at(i);
    state.slots[i] = const_cast<void*>(leaf.data);
    if (IsPlainly(leaf, types[i])) continue;
    const bool is_input = i < num_inputs;
    CheckLeaf(leaf, types[i], is_input ? "input" : "output", is_input ? i : i - num_inputs);
    if (IsRowMajor(leaf)) continue;
    state.has_strides = true;
    state.slots[i] = state.copies[i];
    if (!is_input && OverlapsItself(leaf)) {
      Fail("Run: the elements of output {} overlap one another", i - num_inputs);
    }
  }
  for (auto& [extent, position] : state.by_address) extent = ExtentOf(state.leaves[position]);
  CheckOverlaps(state.by_address, num_inputs, state.leaves);
  state.has_leaves = true;
}

}  // namespace

Workspace::Workspace() = default;
Workspace::Workspace(Workspace&& other) noexcept = default;
Workspace& Workspace::operator=(Workspace&& other) noexcept = default;
Workspace::~Workspace() = default;

const detail::CompiledState& CompiledFunction::State(const char* op) const {
  if (!state_)
    Fail("{}: the CompiledFunction holds nothing; it was default-constructed or moved from", op);
  return *state_;
}

Workspace CompiledFunction::MakeWorkspace() const {
  const auto& [program, types, num_inputs] = State("MakeWorkspace");
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  int64_t bytes = program->WorkBytes();
  Ints offsets;
  for (const ArrayType& type : types) {
    offsets.push_back(kernels::CeilDiv(bytes, kLine) * kLine);
    if (__builtin_add_overflow(offsets.back(), detail::StagingBytes(type), &bytes)) {
      Fail("out of memory: the arrays are too large");
    }
  }
  Workspace work;
  work.state_.reset(new WorkspaceState{state_, detail::Buffer::Allocate(bytes)});
  std::byte* memory = work.state_->memory.data();
  std::memset(memory, 0, bytes);
  work.state_->slots = program->Prepare(memory);
  for (const int64_t offset : offsets) work.state_->copies.push_back(memory + offset);
  for (size_t i = 0; i < types.size(); ++i) work.state_->by_address.push_back({{}, i});
  work.state_->leaves.resize(types.size());
  return work;
}

void CompiledFunction::Run(Workspace& work, detail::LeafList<Input> inputs,
                           detail::LeafList<Output> outputs) const {
  const auto& [program, types, num_inputs] = State("Run");
  if (!work.state_ || work.state_->function != state_) {
    Fail("Run: the workspace {}; take one from this function's MakeWorkspace",
         work.state_ ? "belongs to another function" : "holds nothing");
  }
  if (inputs.size() != num_inputs || outputs.size() != types.size() - num_inputs) {
    Fail("Run: the program takes {} and gives {}, but the call has {} inputs and {} outputs",
         Part(types, 0, num_inputs), Part(types, num_inputs), inputs.size(), outputs.size());
  }
  WorkspaceState& state = *work.state_;
  const Claim claim(state);
  const auto leaf_at = [&](size_t i) -> const Leaf& {
    return i < inputs.size() ? inputs[i].leaf_ : outputs[i - inputs.size()].leaf_;
  };
  const Leaf* last = state.leaves.data();
  bool repeats = state.has_leaves;
  for (const Input& input : inputs) repeats = repeats && AreSame(input.leaf_, *last++);
  for (const Output& output : outputs) repeats = repeats && AreSame(output.leaf_, *last++);
  if (!repeats) Accept(state, leaf_at);
  for (size_t i = 0; state.has_strides && i < num_inputs; ++i) {
    if (!IsRowMajor(leaf_at(i))) CopyFromLeaf(leaf_at(i), state.copies[i]);
  }
  program->Run(state.memory.data());
  for (size_t i = num_inputs; state.has_strides && i < types.size(); ++i) {
    if (!IsRowMajor(leaf_at(i))) CopyToLeaf(state.copies[i], leaf_at(i));
  }
}

CompiledFunction Compile(const Txpr& program, const CompileOptions& options) {
  if (options.threads < 0) Fail("Compile: threads must be 0 or more, got {}", options.threads);
  program.Validate();
  for (const Equation* stray : CollectivesOf(program)) FailOnUnboundAxis(*stray);
  CompiledFunction function;
  function.state_.reset(new detail::CompiledState{
      WithinMemory("compiling",
                   [&] {
                     return backend::CompileForRealTime(program, options.threads, options.math,
                                                        options.precision);
                   }),
      Join(program.InputTypes(), program.OutputTypes()), program.InBinders().size()});
  return function;
}

}  // namespace tenzr
