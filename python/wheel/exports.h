// SPDX-License-Identifier: Apache-2.0
// What the wheel's library exports to the wheel's own command and OpenBLAS.
#pragma once

#pragma GCC visibility push(default)

namespace tenzr::detail {

// The main function of the tenzr command.
int RunCommand(int argc, char** argv);

// The OpenMP runtime that the library is bound to. That is the process's own if it had one, such
// as PyTorch's, and otherwise the wheel's. Tenzr limits OpenBLAS's threads through it, so OpenBLAS
// must use the same one, though it is loaded later, when the linker might choose another.
struct OpenMp {
  void (*parallel)(void (*body)(void*), void* data, unsigned threads, unsigned flags);
  int (*get_max_threads)();
  int (*get_num_places)();
  int (*get_num_threads)();
  int (*get_thread_num)();
  int (*in_parallel)();
  void (*set_num_threads)(int threads);
};
extern const OpenMp kOpenMp;

}  // namespace tenzr::detail

#pragma GCC visibility pop
