// SPDX-License-Identifier: Apache-2.0
// All that generated code can ask of the library, as a C table.
#pragma once

#include <deque>
#include <exception>

#include "backend/cpu/plan.h"
#include "kernels/elementwise.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {

// The host functions that one program's code calls by number.
class HostFunctions {
 public:
  std::vector<HostCall> calls;

  // The number of the kernel for an elementwise op without an emitter.
  int64_t AddElementFunction(OpCode op, DType operand, DType result, const Ints& attributes);
  const kernels::ElementFunction& element(int64_t number) const { return elements_[number]; }

 private:
  std::deque<Primitive> primitives_;
  std::deque<kernels::ElementFunction> elements_;
};

// One for each run. Generated code finds the functions by their position.
struct Runtime {
  enum Entry : uint8_t { kRunTasks, kCall, kElement };

  explicit Runtime(const HostFunctions& functions);

  void (*run_tasks)(int64_t count, kernels::RangeFunction function, const void* context);
  // Returns whether it failed. No exception passes through generated code.
  int32_t (*call)(Runtime* runtime, int64_t number, void* const* buffers);
  void (*element)(Runtime* runtime, int64_t number, const void* const* in, void* out,
                  int64_t count);

  const HostFunctions& functions;
  std::exception_ptr failure;
};

// `slots` has the address of each buffer that is the caller's, and room for the others' slots.
using EntryFunction = void (*)(Runtime* runtime, void** slots, std::byte* arena);
inline constexpr const char* kEntryName = "tenzr_main";

}  // namespace tenzr::backend::cpu
