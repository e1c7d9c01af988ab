// SPDX-License-Identifier: Apache-2.0
// The routines, as thin wrappers of the precompiled kernels.

#include "backend/cpu/runtime/routines.h"

#include <alloca.h>

#include "backend/interpreter/interpreter.h"
#include "common/format.h"
#include "common/lists.h"
#include "kernels/strided.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/range_check.h"

namespace tenzr::backend::cpu {
namespace {

template <class F>
int32_t Guarded(Context* context, const F& f) {
  try {
    f();
    return 0;
  } catch (...) {
    context->failure = std::current_exception();
    return 1;
  }
}

kernels::View DenseView(void* data, DType dtype, const Ints& dims) {
  return {static_cast<std::byte*>(data), dtype, dims, DenseStrides(dims)};
}

kernels::Tensors Borrowed(const Types& types, void* const* buffers) {
  kernels::Tensors tensors;
  for (const ArrayType& type : types)
    tensors.push_back({type, detail::Buffer::Wrap(*buffers++, nullptr)});
  return tensors;
}

// These kernels work on copies in double precision, so they cannot write in place.
void RunEagerKernel(const KernelCall& call, void* const* buffers) {
  const kernels::Tensors results = interpreter::Compute(
      call.primitive, Borrowed(call.operands, buffers), InferTypes(call.primitive, call.operands));
  buffers += call.operands.size();
  for (const Tensor& result : results) {
    kernels::Copy(result, DenseView(*buffers++, result.type.dtype, result.dims()));
  }
}

void RunHostOp(const HostOp& op, void* const* buffers) {
  const OpDef* def =
      op.primitive.op == OpCode::kUserOp ? op.primitive.As<UserOpAttrs>().def.get() : nullptr;
  if (def == nullptr || !def->compute) {
    // It prints, or says why the op cannot run here.
    interpreter::Apply(op.primitive, Borrowed(op.types, buffers), op.types);
    return;
  }
  std::vector<InputView> operands;
  for (size_t i = 0; i + 1 < op.types.size(); ++i) operands.push_back({op.types[i], buffers[i]});
  def->compute(operands, {op.types.back(), buffers[operands.size()]});
}

struct ListedCall {
  static void Run(const void* context, int64_t begin, int64_t end) {
    const auto& [buffers, record] = *static_cast<const ListedCall*>(context);
    using Function = void (*)(void* const*, int64_t, int64_t, const int64_t*);
    reinterpret_cast<Function>(*record)(buffers, begin, end, record);
  }

  void* const* buffers;
  const int64_t* record;
};

// Returns the next step.
const int64_t* RunListedStep(const int64_t* step, void* const* slots, std::byte* arena) {
  const int64_t tasks = step[1];
  const std::span places(step + 3, step[2]);
  auto** buffers = static_cast<void**>(alloca(places.size() * sizeof(void*)));
  std::ranges::transform(places, buffers,
                         [&](int64_t place) { return place < 0 ? slots[~place] : arena + place; });
  const ListedCall call = {buffers, reinterpret_cast<const int64_t*>(step[0])};
  tasks == 1 ? ListedCall::Run(&call, 0, 1) : kernels::RunOnThreads(tasks, ListedCall::Run, &call);
  return places.data() + places.size();
}

}  // namespace

int32_t tenzr_check_range(const RangeCheck* check, void* const* buffers, Context* context) {
  return Guarded(context, [&] {
    const int64_t id = *static_cast<const int64_t*>(buffers[0]);
    if (id < check->low || id > check->high)
      throw RangeError(check->before.data(), id, check->after.data());
  });
}

int32_t tenzr_factorize(const Factorize* factorize, void* const* buffers, Context* context) {
  return Guarded(context, [&] { RunEagerKernel(KernelCallOf(*factorize), buffers); });
}

int32_t tenzr_host_op(const HostOpCall* call, void* const* buffers, Context* context) {
  return Guarded(context, [&] { RunHostOp(context->host_ops[call->index], buffers); });
}

void tenzr_end_row(int64_t row, Context* context) { context->stopwatch->EndRow(row); }

void tenzr_run_tasks(int64_t count, kernels::RangeFunction function, const void* buffers) {
  kernels::RunOnThreads(count, function, buffers);
}

void tenzr_run_list(const int64_t* list, void* const* slots, std::byte* arena) {
  while (*list != 0) list = RunListedStep(list, slots, arena);
}

uintptr_t AddressOfSymbol(const std::string& symbol) {
  if (symbol == kRunListSymbol) return reinterpret_cast<uintptr_t>(tenzr_run_list);
  if (symbol == kRunTasksSymbol) return reinterpret_cast<uintptr_t>(tenzr_run_tasks);
  if (symbol == kEndRowSymbol) return reinterpret_cast<uintptr_t>(tenzr_end_row);
  if (symbol == SymbolOf(RangeCheck())) return reinterpret_cast<uintptr_t>(tenzr_check_range);
  if (symbol == SymbolOf(Factorize())) return reinterpret_cast<uintptr_t>(tenzr_factorize);
  if (symbol == SymbolOf(HostOpCall())) return reinterpret_cast<uintptr_t>(tenzr_host_op);
  Fail("cpu: the runtime has no symbol {}", symbol);
}

}  // namespace tenzr::backend::cpu
