// SPDX-License-Identifier: Apache-2.0
// The passes over the code of a block, in the order in which ScheduleBlocks runs them.
#pragma once

#include "backend/cpu/ir/block.h"
#include "tenzr/common/math_mode.h"

namespace tenzr::backend::cpu {

// Writes code anew from other code, in any order of dependence.
class CodeWriter {
 public:
  explicit CodeWriter(const Code& from) : from_(from), renamed_(from.size(), kNone) {}

  Node Append(const Instruction& instruction);
  // Appends the old instruction, with its operands renamed.
  Node Copy(Node old);
  // The new node that stands for an old one.
  Node& operator[](Node old) { return renamed_[old]; }
  Code& code() { return to_; }

 private:
  const Code& from_;
  Nodes renamed_;
  Code to_;
};

// How many times each node is an operand.
std::vector<int32_t> UseCounts(const Code& code);

// Keeps what the stores need.
Code WithoutDeadCode(const Code& code);

// Takes scalar code for one row, and gives a lane for each of so many rows to all that differs
// between them.
Code AcrossRows(Code code, int64_t lanes, const Ints& row_bytes);

// Computes in vectors the scalar sines, exponentials and their like that do not depend on one
// another.
Code PackCostlyOps(const Code& code, int64_t vector_bytes);

// Reorders the sums that may be reordered, so that they take few steps and fuse their products.
Code FuseSums(const Code& code, Math math);

// An order in which few values are live at once.
Code Reordered(const Code& code);

// Replaces the block's one piece, and that of its fallback, by several of a size that LLVM compiles
// quickly.
void CutIntoPieces(Block& block);

}  // namespace tenzr::backend::cpu
