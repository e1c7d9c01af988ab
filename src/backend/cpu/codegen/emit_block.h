// SPDX-License-Identifier: Apache-2.0
// The functions of blocks. Each piece is written once, however many blocks have it.
#pragma once

#include "backend/cpu/codegen/emit.h"

namespace tenzr::backend::cpu {

enum class Tier : uint8_t {
  kInlined,    // Written into its caller.
  kOptimized,  // A function.
  kCheap,      // A function that LLVM compiles as quickly as it can.
};

// Whether the fallback must run, once the pieces have.
Val GuardFailed(Ir& ir, const Block& block, Val scratch);

class BlockEmitter {
 public:
  explicit BlockEmitter(const Module& module) : module_(module) {}

  // Runs the piece for one row, or one vector of rows.
  void EmitPiece(Ir& ir, const Piece& piece, const Vals& addresses, Tier tier);
  // For a block with rows. Takes a list of the addresses of its buffers, and a range of tasks.
  Val TaskFunction(const Block& block, Sizes sizes);

 private:
  struct CodeHash {
    size_t operator()(const Code& code) const;
  };

  Val PieceFunction(const Piece& piece, Tier tier, Sizes sizes);

  const Module& module_;
  std::unordered_map<Code, Val, CodeHash> pieces_[2];  // By Sizes.
};

}  // namespace tenzr::backend::cpu
