// SPDX-License-Identifier: Apache-2.0
// Any bytes, read as an ONNX model, are refused with an Error or give a graph whose values exist.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "onnx/read.h"
#include "tenzr/common/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const int kFile = memfd_create("model", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  try {
    tenzr::onnx::Graph graph = tenzr::onnx::ReadGraph("/proc/self/fd/" + std::to_string(kFile));
    tenzr::onnx::TakeWeights(graph);
    for (const tenzr::onnx::Port& port : graph.outputs) {
      if (port.value < 0 || port.value >= std::ssize(graph.values)) std::abort();
    }
  } catch (const tenzr::Error&) {
    return 0;
  }
  return 0;
}
