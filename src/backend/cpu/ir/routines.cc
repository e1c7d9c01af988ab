// SPDX-License-Identifier: Apache-2.0
// Questions about routines, and their parameters from equations.

#include "backend/cpu/ir/routines.h"

#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

// Two pairs of a key and a position for each key, and a cache line between the tasks.
int64_t SortRows::ScratchBytes() const {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(2 * length + 10, 2 * WordBytes() * tasks, &bytes))
    Fail("out of memory: cannot sort rows of {} elements", length);
  return bytes;
}

RangeCheck::RangeCheck(const RangeAttrs& range) : low(range.low), high(range.high) {
  range.before.copy(before.data(), before.size() - 1);
  range.after.copy(after.data(), after.size() - 1);
}

const char* SymbolOf(const Routine& routine) {
  constexpr const char* kSymbols[] = {"sort_rows", "tenzr_check_range", "tenzr_factorize",
                                      "tenzr_host_op", "subroutine"};
  static_assert(std::size(kSymbols) == std::variant_size_v<Routine>);
  return kSymbols[routine.index()];
}

std::span<const std::byte> ParametersOf(const Routine& routine) {
  const auto bytes = []<class T>(const T& parameters) -> std::span<const std::byte> {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make code vary");
    return {reinterpret_cast<const std::byte*>(&parameters), sizeof(T)};
  };
  return std::visit(bytes, routine);
}

int64_t ScratchBytesOf(const Routine& routine) {
  const auto bytes = [](const auto& parameters) -> int64_t {
    if constexpr (requires { parameters.ScratchBytes(); }) return parameters.ScratchBytes();
    return 0;
  };
  return std::visit(bytes, routine);
}

bool Allocates(const Routine& routine) {
  if (const auto* callee = std::get_if<Subroutine>(&routine)) return callee->allocates != 0;
  return std::holds_alternative<Factorize>(routine) || std::holds_alternative<HostOpCall>(routine);
}

int64_t TasksOf(const Routine& routine) {
  const auto tasks = [](const auto& parameters) -> int64_t {
    if constexpr (requires { parameters.tasks; }) return parameters.tasks;
    return 1;
  };
  return std::visit(tasks, routine);
}

Factorize FactorizeRoutine(const Primitive& primitive, const Types& operands) {
  const auto& [shape, dtype] = operands.back();
  Factorize routine = {Product(Part(shape.Dims(), 0, shape.Rank() - 2)), shape.Dim(-2),
                       shape.Dim(-1), primitive.op, dtype};
  if (primitive.op == OpCode::kCholesky) {
    routine.options = {primitive.As<CholeskyAttrs>().lower};
  } else if (primitive.op == OpCode::kTriangularSolve) {
    const auto [left, lower, unit, transpose, conjugate] = primitive.As<TriangularSolveAttrs>();
    routine.options = {left, lower, unit, transpose, conjugate};
  } else if (primitive.op == OpCode::kQr) {
    routine.options = {static_cast<uint8_t>(primitive.As<QrAttrs>().mode)};
  } else if (primitive.op == OpCode::kEigh) {
    const auto [lower, vectors] = primitive.As<EighAttrs>();
    routine.options = {lower, vectors};
  } else if (primitive.op == OpCode::kSvd) {
    const auto [full, vectors] = primitive.As<SvdAttrs>();
    routine.options = {full, vectors};
  }
  return routine;
}

KernelCall KernelCallOf(const Factorize& routine) {
  const auto is = [&](int option) { return routine.options[option] != 0; };
  KernelCall call = {{routine.op},
                     {{{routine.batch, routine.rows, routine.columns}, routine.dtype}}};
  Attributes& attributes = call.primitive.attributes;
  if (routine.op == OpCode::kCholesky) attributes = CholeskyAttrs{is(0)};
  if (routine.op == OpCode::kQr) attributes = QrAttrs{static_cast<QrMode>(routine.options[0])};
  if (routine.op == OpCode::kEigh) attributes = EighAttrs{is(0), is(1)};
  if (routine.op == OpCode::kSvd) attributes = SvdAttrs{is(0), is(1)};
  if (routine.op == OpCode::kTriangularSolve) {
    attributes = TriangularSolveAttrs{is(0), is(1), is(2), is(3), is(4)};
    const int64_t n = is(0) ? routine.rows : routine.columns;
    call.operands.insert(call.operands.begin(), {{routine.batch, n, n}, routine.dtype});
  }
  return call;
}

}  // namespace tenzr::backend::cpu
