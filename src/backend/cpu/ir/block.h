// SPDX-License-Identifier: Apache-2.0
// Blocks: straight-line code in which every element of every array is a value of its own.
#pragma once

// A nest has one formula for all the elements of an array. A block has one for each, so that the
// zeros and ones of small matrices can vanish from it. The folder `blocks` makes them.

#include <array>
#include <span>

#include "backend/cpu/ir/expr.h"
#include "backend/cpu/ir/origins.h"

namespace tenzr::backend::cpu {

// An instruction, as its position in its code.
using Node = int32_t;
using Nodes = std::vector<Node>;

// Of a pack. A vector of rows may have more.
inline constexpr int kMaxBlockLanes = 8;

// A position in its piece's list of scopes. All compare equal, so equal work is still found.
struct ScopeTag {
  friend bool operator==(ScopeTag, ScopeTag) { return true; }

  int32_t position = 0;
};

// With one lane it is a scalar. A scalar operand of a vector instruction stands in every lane. A
// register has a power of two of lanes, so 7 and 8 lanes may meet.
struct Instruction {
  enum Kind : uint8_t {
    kConstant,  // The bits of `value`.
    kLoad,      // From byte `value` of `buffer`, with the lanes `stride` bytes apart.
    kStore,     // args[0], likewise.
    kOp,        // An elementwise primitive.
    kMulAdd,    // args[0] args[1] + args[2], with the signs that `value` gives, perhaps fused.
    kLane,      // Lane `value` of args[0].
    kPack,      // A vector of the scalars `args`.
  };
  // The bits of a kMulAdd's value.
  static constexpr int64_t kNegatesProduct = 1, kNegatesAddend = 2;

  Kind kind;
  DType dtype;
  uint8_t lanes = 1;
  OpCode op = OpCode::kAdd;
  bool is_term = false;  // Whether it is a step of a reduction, and so may be fused and reordered.
  uint8_t num_args = 0;
  ScopeTag scope = {};
  int32_t buffer = kNone;  // A position in its piece's list.
  int64_t value = 0;
  int64_t stride = 0;
  std::array<Node, kMaxBlockLanes> all_args = {};

  std::span<const Node> args() const { return {all_args.data(), num_args}; }
  std::span<Node> args() { return {all_args.data(), num_args}; }
  Instruction With(std::span<const Node> operands) const;
  bool Is(OpCode wanted) const { return kind == kOp && op == wanted; }

  friend bool operator==(const Instruction&, const Instruction&) = default;
};
uint64_t HashOf(const Instruction& instruction);

// Instructions in order of dependence. No store is read by a load of the same code.
using Code = std::vector<Instruction>;

// One function of generated code.
struct Piece {
  Code code;
  std::vector<int32_t> buffers;  // Positions in the block's list.
  // Only for C source, which names them.
  std::shared_ptr<const std::vector<ScopePath>> scopes = nullptr;
};

// It runs its pieces in turn. If it has several rows, it does so for `lanes` of them at a time, and
// divides them among `tasks` threads. With one lane, its vectors lie within a row.
struct Block {
  std::vector<Piece> pieces;
  // If the pieces assume something of their values, they store at the start of the scratch memory
  // whether that held. If it did not, these compute the results again without assuming it.
  std::vector<Piece> fallback;
  int64_t guard_lanes = 1;
  // The operands, the results, and then any scratch memory, through which the pieces pass values.
  BufferIds buffers;
  size_t num_operands = 0;
  int64_t scratch_bytes = 0;  // For each task.

  int64_t rows = 1;
  int64_t lanes = 1;
  int64_t tasks = 1;
  Ints row_bytes;  // By operand and result: how far the next row is, or 0 if all rows share it.
  Origins origins;

  int64_t NumInstructions() const;
};

}  // namespace tenzr::backend::cpu
