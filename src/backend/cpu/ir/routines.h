// SPDX-License-Identifier: Apache-2.0
// The library functions that a plan may call, each as its struct of parameters.
#pragma once

// A routine is generated code, or a C function named in runtime/routines.h. Its parameters are
// plain data without padding, which becomes a constant of the object code. It takes dense buffers,
// and writes its results in place.

#include <array>
#include <span>
#include <variant>

#include "txpr/op_table.h"

namespace tenzr::backend::cpu {

// (keys) -> i64 positions: for each of `rows` rows of `length` keys, those of the first `count` in
// a stable sort. It is generated code.
struct SortRows {
  int64_t rows, length, count;
  DType dtype;  // Neither a 16-bit float nor complex.
  bool descending;
  int16_t unused = 0;
  int32_t tasks = 1;

  // Of a key or a position, as the scratch memory holds them.
  int64_t WordBytes() const { return SizeOf(dtype) <= 4 && length <= UINT32_MAX ? 4 : 8; }
  int64_t ScratchBytes() const;
};

// (an i64 id) -> nothing. It ends the run unless the id is from `low` to `high`.
struct RangeCheck {
  explicit RangeCheck(const RangeAttrs& range = {});

  int64_t low, high;
  // The error's text on each side of the id. Each ends with a zero.
  std::array<char, 400> before{};
  std::array<char, 120> after{};
};

// The next two allocate, so a plan for real time holds only the last of them.

// (a, and b for a solve) -> the results of an op with the trait kFactorization.
struct Factorize {
  int64_t batch, rows, columns;  // Of the last operand.
  OpCode op;
  DType dtype;
  // The fields of the op's attributes, in their order.
  std::array<uint8_t, 6> options;
};

// A user's Compute step or a DebugPrint: Plan::host_ops[index].
struct HostOpCall {
  int64_t index;
};

// (inputs, constants) -> results, by Plan::subroutines[index]. That is generated code, which is
// called directly. Its work area is the scratch memory.
struct Subroutine {
  int64_t index;
  int64_t work_bytes;
  int64_t tasks;
  int64_t allocates;
  // If not 0, the plan is for a `chunk` of so many `rows`. They are the first axis of the results,
  // and of the inputs that are larger than the plan's. Each task then has a work area.
  int64_t rows = 0, chunk = 0;

  int64_t ScratchBytes() const { return rows > 0 ? work_bytes * tasks : work_bytes; }
};

using Routine = std::variant<SortRows, RangeCheck, Factorize, HostOpCall, Subroutine>;

const char* SymbolOf(const Routine& routine);
std::span<const std::byte> ParametersOf(const Routine& routine);
// The arena memory that it takes, as a buffer after its results.
int64_t ScratchBytesOf(const Routine& routine);
// Whether it calls malloc, and starts as many threads as OpenMP will give it.
bool Allocates(const Routine& routine);
// Into how many tasks one that does not is divided.
int64_t TasksOf(const Routine& routine);

// Between a factorisation's routine and its equation. The types are those of the operands, with one
// batch axis.
struct KernelCall {
  Primitive primitive;
  Types operands;
};
Factorize FactorizeRoutine(const Primitive& primitive, const Types& operands);
KernelCall KernelCallOf(const Factorize& routine);

// The symbol of the function that gives a kernel's tasks to threads.
inline constexpr const char* kRunTasksSymbol = "tenzr_run_tasks";
// The symbol of the function that runs a list of steps.
inline constexpr const char* kRunListSymbol = "tenzr_run_list";
// The symbol of the function that a profiled plan calls after each row.
inline constexpr const char* kEndRowSymbol = "tenzr_end_row";

}  // namespace tenzr::backend::cpu
