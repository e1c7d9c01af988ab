// SPDX-License-Identifier: Apache-2.0
// The library's side of exports.h.

#include "exports.h"

#include <omp.h>

extern "C" void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);

// The function main of cli/main.cc, as Wheel.cmake renames it.
int CommandMain(int argc, char** argv);

namespace tenzr::detail {

int RunCommand(int argc, char** argv) { return CommandMain(argc, argv); }

const OpenMp kOpenMp = {GOMP_parallel,       omp_get_max_threads, omp_get_num_places,
                        omp_get_num_threads, omp_get_thread_num,  omp_in_parallel,
                        omp_set_num_threads};

}  // namespace tenzr::detail
