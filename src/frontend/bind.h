// SPDX-License-Identifier: Apache-2.0
// Applying primitives and programs in whatever trace is current.
#pragma once

#include "frontend/array_impl.h"

namespace tenzr {

// Outside a trace, runs the primitive at once. Inside one, hands it to the innermost tracer.
Arrays Bind(const Primitive& primitive, Arrays operands);

inline Array BindOne(OpCode op, Arrays operands, Attributes attributes = {}) {
  return std::move(Bind({op, std::move(attributes)}, std::move(operands))[0]);
}

// Binds each equation of a valid program, letting go of every value after its last use.
Arrays BindAll(const Txpr& txpr, Arrays inputs);

// Counts a call of the program, and says whether it is among the first `compile_after`.
bool IsEarlyCall(const Program& program, int compile_after);

// The program compiled for a back end. Checks override the choice. The second does it only once.
std::unique_ptr<backend::Executable> CompileAnew(const Txpr& txpr, const std::string& backend,
                                                 const backend::ExecutableOptions& options);
const backend::Executable& Compiled(const Program& program, const std::string& backend,
                                    const backend::ExecutableOptions& options = {});

// Compiles the sub-program of a call and runs it, whatever trace is current.
Arrays RunCompiled(const Primitive& call, Arrays operands, int replicas = 0);

}  // namespace tenzr
