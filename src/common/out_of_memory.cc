// SPDX-License-Identifier: Apache-2.0
// Makes a failure of `new` within Tenzr's own code an Error.
//
// Any list, shape or string may be the allocation that fails, so no one place could catch them all.
// Instead the linker's --wrap sends each call of operator new in Tenzr's libraries here, and from
// here to the process's own. The rest of the process is not affected.

#include "common/out_of_memory.h"

#include <cstddef>
#include <new>

#include "common/recycler.h"
#include "tenzr/common/buffer.h"
#include "tenzr/common/error.h"

namespace tenzr {
namespace {

// Making an Error allocates, and copying one does not. It is never destroyed, since a static
// object's destructor may allocate.
const Error* const kOutOfMemory = new Error(
    "out of memory: there is no room for a list or another small object; free some arrays");

}  // namespace

void FailWithoutMemory(const std::string& message) {
  try {
    throw Error(message);
  } catch (const std::bad_alloc&) {
    throw Error(*kOutOfMemory);
  }
}

// Elsewhere cmake/Targets.cmake wraps nothing, and a failure of `new` stays a std::bad_alloc.
#if !defined(__APPLE__) && __SIZEOF_POINTER__ == 8

static void* AllocateOrFail(void* (*allocate)(size_t), size_t bytes) {
  try {
    return allocate(bytes);
  } catch (const std::bad_alloc&) {
    TrimHostMemory();
  }
  try {
    return allocate(bytes);
  } catch (const std::bad_alloc&) {
    if (kOutOfMemory == nullptr) throw;  // The library is still being loaded.
    throw Error(*kOutOfMemory);
  }
}

// _Znwm and _Znam are the symbols of operator new and operator new[], and _ZdlPvm is delete with a
// size.
void* RealNew(size_t bytes) asm("__real__Znwm");
void* RealNewArray(size_t bytes) asm("__real__Znam");
void* WrappedNew(size_t bytes) asm("__wrap__Znwm");
void* WrappedNewArray(size_t bytes) asm("__wrap__Znam");

void RealDelete(void* memory, size_t bytes) asm("__real__ZdlPvm");
void WrappedDelete(void* memory, size_t bytes) asm("__wrap__ZdlPvm");

void* WrappedNew(size_t bytes) {
  void* recycled = Recycler::Take(bytes);
  return recycled != nullptr ? recycled : AllocateOrFail(RealNew, bytes);
}
void WrappedDelete(void* memory, size_t bytes) {
  if (!Recycler::Give(memory, bytes)) RealDelete(memory, bytes);
}
void* WrappedNewArray(size_t bytes) { return AllocateOrFail(RealNewArray, bytes); }

#endif

}  // namespace tenzr
