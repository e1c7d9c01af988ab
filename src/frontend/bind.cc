// SPDX-License-Identifier: Apache-2.0
// The one place where a primitive is either run or traced.

#include "frontend/bind.h"

#include "backend/interpreter/checks.h"
#include "backend/interpreter/interpreter.h"
#include "common/float_mode.h"
#include "common/format.h"
#include "common/resources.h"
#include "frontend/defined_op.h"
#include "frontend/tracer.h"
#include "kernels/parallel.h"
#include "tenzr/backend/transport.h"
#include "txpr/collectives.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

Arrays RunEagerly(const Primitive& primitive, Arrays arrays) {
  const Types result_types = InferTypes(primitive, TypesOf(arrays));
  if (primitive.op == OpCode::kCall) return RunCompiled(primitive, std::move(arrays));
  kernels::Tensors tensors;
  tensors.reserve(arrays.size());
  for (Array& array : arrays) {
    detail::ArrayImpl& impl = *detail::ArrayImpl::Of(array);
    tensors.push_back(impl.value.device ? impl.DenseOnHost() : TakeValue(std::move(array)).tensor);
  }
  tensors = backend::interpreter::Apply(primitive, std::move(tensors), result_types);
  arrays.clear();
  for (detail::Tensor& tensor : tensors) arrays.emplace_back(std::move(tensor));
  return arrays;
}

// Whether a user's op is just a function here. Then tracers need no rules for it.
bool IsComposite(const OpDef& def, bool is_traced) {
  return def.expand && (is_traced ? !def.HasDerivativeRule() && !def.HasStablehlo() : !def.compute);
}

}  // namespace

Arrays Bind(const Primitive& primitive, Arrays operands) {
  Tracer* tracer = Tracer::Current();
  if (primitive.op == OpCode::kUserOp) {
    const OpDef* def = primitive.As<UserOpAttrs>().def.get();
    // A program that is built by hand may hold an OpDef that was never registered.
    if (def != nullptr && !def->expansion && (def->expand || def->HasStablehlo()))
      return Bind(PrimitiveOf(*def), std::move(operands));
    if (def != nullptr && IsComposite(*def, tracer != nullptr)) return {def->expand(operands)};
  }
  if (tracer == nullptr) return RunEagerly(primitive, std::move(operands));
  const TracerScope scope(tracer->parent());
  return tracer->Process(primitive, std::move(operands));
}

Arrays RunCompiled(const Primitive& call, Arrays operands, int replicas) {
  const auto& [backend, threads, math, compile_after, checks, precision] = call.As<CallAttrs>();
  const backend::Executable& executable = Compiled(
      call.programs[0], IsEarlyCall(call.programs[0], compile_after) ? "interpreter" : backend,
      {.replicas = replicas,
       .threads = threads,
       .math = math,
       .precision = precision,
       .checks = checks});
  const kernels::ThreadLimit limit(threads);  // For copies of the inputs too.
  std::vector<backend::Value> inputs;
  for (const Array& operand : operands) inputs.push_back(InputFor(executable, operand));
  operands.clear();  // What nothing else refers to may now be overwritten.
  std::vector<backend::Value> outputs(call.programs[0]->OutBinders().size());
  executable.Run(inputs, outputs);
  Arrays results;
  for (backend::Value& output : outputs) results.push_back(ArrayOf(std::move(output)));
  return results;
}

bool IsEarlyCall(const Program& program, int compile_after) {
  if (compile_after == 0) return false;
  using Count = std::unique_ptr<std::atomic<int64_t>>;
  return (*Memo<Count>(program, "calls",
                       [] { return std::make_unique<std::atomic<int64_t>>(0); }))++ < compile_after;
}

namespace {

std::string BackendFor(const std::string& backend, const backend::ExecutableOptions& options) {
  const bool checks = options.checks || backend::interpreter::ChecksEnabled();
  if (checks && options.replicas == 0 && backend != detail::kProcessBackend) return "interpreter";
  return backend.empty() ? backend::DefaultName() : backend;
}

}  // namespace

std::unique_ptr<backend::Executable> CompileAnew(const Txpr& txpr, const std::string& backend,
                                                 const backend::ExecutableOptions& options) {
  if (options.replicas > 0 || backend == detail::kProcessBackend) {
    CheckOneAxis(txpr);
  } else {
    for (const Equation* stray : CollectivesOf(txpr)) FailOnUnboundAxis(*stray);
  }
  const std::string name = BackendFor(backend, options);
  const FloatModeScope default_mode;
  return WithinMemory("compiling", [&] {
    return backend::Get(name == backend::DefaultName() ? "" : name).Compile(txpr, options);
  });
}

const backend::Executable& Compiled(const Program& program, const std::string& backend,
                                    const backend::ExecutableOptions& options) {
  return *Memo<std::unique_ptr<backend::Executable>>(
      program,
      Format("compiled {} {} {} {} {} {} {}", BackendFor(backend, options), options.captured.size(),
             options.donated, options.replicas, options.threads, static_cast<int>(options.math),
             static_cast<int>(options.precision)),
      [&] { return CompileAnew(*program, backend, options); });
}

}  // namespace tenzr
