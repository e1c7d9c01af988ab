// SPDX-License-Identifier: Apache-2.0
// The functions behind the runtime's table.

#include "backend/cpu/runtime.h"

namespace tenzr::backend::cpu {
namespace {

int32_t Call(Runtime* runtime, int64_t number, void* const* buffers) {
  try {
    runtime->functions.calls[number].run(buffers);
    return 0;
  } catch (...) {
    runtime->failure = std::current_exception();
    return 1;
  }
}

void Element(Runtime* runtime, int64_t number, const void* const* in, void* out, int64_t count) {
  runtime->functions.element(number)(in, out, count);
}

}  // namespace

int64_t HostFunctions::AddElementFunction(OpCode op, DType operand, DType result,
                                          const Ints& attributes) {
  Primitive& primitive = primitives_.emplace_back(Primitive{op});
  if (op == OpCode::kReducePrecision) {
    primitive.attributes = ReducePrecisionAttrs{attributes[0], attributes[1]};
  }
  elements_.emplace_back(primitive, operand, result);
  return std::ssize(elements_) - 1;
}

Runtime::Runtime(const HostFunctions& functions)
    : run_tasks(kernels::RunOnThreads), call(Call), element(Element), functions(functions) {}

}  // namespace tenzr::backend::cpu
