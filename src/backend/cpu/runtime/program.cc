// SPDX-License-Identifier: Apache-2.0
// Loading a plan, and calling its entry function.

#include "backend/cpu/runtime/program.h"

#include "backend/cpu/runtime/routines.h"

namespace tenzr::backend::cpu {

LoadedProgram::LoadedProgram(Image image)
    : image_(std::move(image)), table_(image_.code.Relocated()) {
  image_.code.table = {};
}

void** LoadedProgram::Prepare(std::byte* work) const {
  void** slots = SlotsOf(work);
  for (const Image::Constant& constant : image_.constants)
    slots[constant.slot] = constant.buffer.data();
  return slots;
}

void LoadedProgram::Run(std::byte* work) const {
  // Every step gets a team of one size, since OpenMP allocates when the size changes.
  const kernels::ThreadLimit limit(static_cast<int>(image_.team_size));
  // The first run pays for the team, even if it takes no branch that needs one.
  if (image_.has_tasks) kernels::StartTeam();
  Stopwatch* stopwatch = image_.stopwatch;
  Context context = {stopwatch != nullptr ? stopwatch->counters.data() : nullptr, stopwatch,
                     image_.host_ops};
  if (stopwatch != nullptr) stopwatch->Start();
  reinterpret_cast<EntryFunction>(table_[0])(SlotsOf(work), work, &context, table_.data());
  if (context.failure) std::rethrow_exception(context.failure);
}

}  // namespace tenzr::backend::cpu
