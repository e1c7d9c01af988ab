// SPDX-License-Identifier: Apache-2.0
// A plan that has been compiled and loaded, and the memory in which it runs.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/runtime/image.h"

namespace tenzr::backend::cpu {

class LoadedProgram final : public RawProgram {
 public:
  explicit LoadedProgram(Image image);

  const Image& image() const { return image_; }

  int64_t WorkBytes() const override { return image_.work_bytes; }
  void** Prepare(std::byte* work) const override;
  // Rethrows what a library call threw.
  void Run(std::byte* work) const override;

 private:
  void** SlotsOf(std::byte* work) const {
    return reinterpret_cast<void**>(work + image_.arena_bytes);
  }

  Image image_;
  Ints table_;
};

}  // namespace tenzr::backend::cpu
