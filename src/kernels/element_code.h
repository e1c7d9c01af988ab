// SPDX-License-Identifier: Apache-2.0
// Runs the expansion of an elementwise op, as one typed loop after another on a block of elements.

#pragma once

#include <optional>

#include "kernels/elementwise.h"
#include "txpr/expansion.h"

namespace tenzr::kernels {

// An ElementProgram as a list of steps. Each value has a slot, which holds it for one block, and is
// used again once the value is dead. So all the slots stay in the first-level cache.
class ElementCode {
 public:
  static constexpr int64_t kBlock = 128;

  explicit ElementCode(const Txpr& program);

  // The slots of one thread.
  class Machine {
   public:
    explicit Machine(const ElementCode& code);
    // As a Loop, for at most kBlock elements.
    void operator()(const void* const* in, void* out, int64_t count);

   private:
    const ElementCode& code_;
    detail::Buffer memory_;
    std::vector<std::byte*> addresses_;  // By slot.
  };

 private:
  class Writer;

  struct Slot {
    int64_t element_bytes;
    detail::Buffer constant;  // A whole block of it.
  };
  struct Step {
    enum Kind : uint8_t { kApply, kCopy, kJump, kJumpIfAllZero };
    Kind kind;
    size_t target = 0;  // The slot that it writes, or the step that it jumps to.
    std::array<size_t, ElementFunction::kMaxArity> operands = {};
    std::optional<ElementFunction> function;
  };

  std::vector<Slot> slots_;  // The inputs come first.
  std::vector<Step> steps_;
  size_t num_inputs_, result_ = 0;
};

}  // namespace tenzr::kernels
