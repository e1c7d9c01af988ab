// SPDX-License-Identifier: Apache-2.0
// All that generated code may call, besides the C library.
#pragma once

#include <exception>

#include "backend/cpu/ir/plan.h"
#include "backend/cpu/runtime/stopwatch.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {

// One for each run. Generated code hands it on, and reads only the first field.
struct Context {
  int64_t* counters;  // Of a profiled plan's regions.
  Stopwatch* stopwatch;
  std::span<const HostOp> host_ops;
  std::exception_ptr failure;
};

// `slots` has the address of each buffer that is the caller's, and room for the others' slots. It
// returns 0 unless a routine failed.
using EntryFunction = int32_t (*)(void** slots, std::byte* arena, Context* context,
                                  const int64_t* record);

// A routine's `buffers` are its operands, its results, and then its scratch memory or null. No
// exception passes through generated code: a routine that fails notes that in the context and
// returns 1, which ends the run.
extern "C" {
int32_t tenzr_check_range(const RangeCheck* check, void* const* buffers, Context* context);
int32_t tenzr_factorize(const Factorize* factorize, void* const* buffers, Context* context);
int32_t tenzr_host_op(const HostOpCall* call, void* const* buffers, Context* context);

void tenzr_run_tasks(int64_t count, kernels::RangeFunction function, const void* buffers);
// For each step, `list` has the address of its function's record, its number of tasks and of
// buffers, and for each buffer its offset in the arena, or the complement of its slot. A zero ends
// the list.
void tenzr_run_list(const int64_t* list, void* const* slots, std::byte* arena);
void tenzr_end_row(int64_t row, Context* context);
}

// The address of one of these.
uintptr_t AddressOfSymbol(const std::string& symbol);

}  // namespace tenzr::backend::cpu
