// SPDX-License-Identifier: Apache-2.0
// Asking the system for the limits of memory and stack.

#include "common/resources.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>

#include "common/control_groups.h"
#include "common/format.h"
#include "common/out_of_memory.h"
#include "tenzr/common/buffer.h"

namespace tenzr {
namespace {

struct StackExtent {
  void* lowest = nullptr;
  size_t bytes = 0;
};

StackExtent StackOfThread() {
  StackExtent stack;
#ifdef __APPLE__
  stack.bytes = pthread_get_stacksize_np(pthread_self());
  stack.lowest = static_cast<char*>(pthread_get_stackaddr_np(pthread_self())) - stack.bytes;
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.lowest, &stack.bytes);
  pthread_attr_destroy(&attributes);
#endif
  return stack;
}

}  // namespace

std::optional<double> NumberSetting(const char* name, double least, double most) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), value);
  if (error != std::errc() || *end != '\0' || !(value >= least && value <= most)) {
    Fail("{} must be a number from {} to {}, not \"{}\"", name, least, most, text);
  }
  return value;
}

int64_t MemoryLimit() {
  static const int64_t kBytes = std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                                  ProcessGroupLimits().memory_bytes);
  return kBytes;
}

bool CanMap(int64_t bytes) {
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void ExpectMemory(const char* purpose, int64_t bytes) {
  const int64_t held = HostMemoryUse().live_bytes;
  if (bytes <= MemoryLimit() - held) {
    if (CanMap(bytes)) return;
    TrimHostMemory();
    // The heap may have room that it cannot give back to the system.
    void* volatile trial = std::malloc(bytes);
    const bool fits = trial != nullptr;
    std::free(trial);
    if (fits) return;
  }
  FailWithoutMemory(Format("out of memory: {} needs about {} MB, and arrays hold {} MB", purpose,
                           bytes >> 20, held >> 20));
}

void FailForMemory(const char* purpose) {
  TrimHostMemory();
  FailWithoutMemory(
      Format("out of memory in {}; arrays hold {} MB", purpose, HostMemoryUse().live_bytes >> 20));
}

void ExpectStack(const char* purpose, int64_t bytes) {
  thread_local const StackExtent kStack = StackOfThread();
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                         reinterpret_cast<uintptr_t>(kStack.lowest);
  if (left >= bytes || left >= kStack.bytes) return;
  Fail(
      "out of stack: {} needs {} KB more, and {} of this thread's {} KB are left; give the thread "
      "a larger stack, or nest control flow less deeply",
      purpose, bytes >> 10, left >> 10, kStack.bytes >> 10);
}

}  // namespace tenzr
