// SPDX-License-Identifier: Apache-2.0
// Cuts long code into pieces. LLVM's time grows faster than a function's length, and a value that
// lives from one piece to another would have been spilled from its register anyway.

#include <bit>
#include <map>

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/cost/cost_model.h"

namespace tenzr::backend::cpu {
namespace {

class Cutter {
 public:
  Cutter(const Code& code, int32_t scratch, int64_t reserved_bytes)
      : code_(code),
        scratch_(scratch),
        scratch_bytes_(reserved_bytes),
        last_use_(code.size()),
        slots_(code.size(), kNone),
        local_(code.size(), {kNone, kNone}) {
    for (Node node = 0; node < std::ssize(code); ++node) {
      for (const Node arg : code[node].args()) last_use_[arg] = node;
    }
  }

  int64_t scratch_bytes() const { return scratch_bytes_; }

  std::vector<Piece> Run() {
    Node begin = 0;
    int64_t weight = 0;
    for (Node node = 0; node < std::ssize(code_); ++node) {
      const bool is_stored =
          code_[node].kind == Instruction::kStore ||
          (last_use_[node] - node > cost::kMaxPieceInstructions && !IsFree(node));
      weight += (is_stored ? cost::kInstructionsPerStore : 1) + SeparateAccesses(node);
      if (weight < cost::kMaxPieceInstructions && node + 1 < std::ssize(code_)) continue;
      WritePiece(std::exchange(begin, node + 1), node + 1);
      weight = 0;
    }
    return std::move(pieces_);
  }

 private:
  // Lanes that lie apart in memory take a load or a store each.
  int64_t SeparateAccesses(Node node) const {
    const Instruction& access = code_[node];
    if (access.buffer == kNone || access.lanes == 1 || access.stride == SizeOf(access.dtype))
      return 0;
    return access.lanes * (access.kind == Instruction::kStore ? 2 : 1);
  }

  // It is made again in each piece that needs it.
  bool IsFree(Node node) const {
    const Instruction& instruction = code_[node];
    return instruction.kind == Instruction::kConstant ||
           (instruction.kind == Instruction::kLoad &&
            (instruction.lanes == 1 || instruction.stride == SizeOf(instruction.dtype))) ||
           (instruction.kind == Instruction::kPack &&
            std::ranges::all_of(instruction.args(), [&](Node arg) {
              return code_[arg].kind == Instruction::kConstant;
            }));
  }

  int64_t SlotBytes(Node node) const {
    return static_cast<int64_t>(std::bit_ceil(code_[node].lanes)) * SizeOf(code_[node].dtype);
  }

  int64_t NewSlot(int64_t bytes) {
    Ints& spare = spare_slots_[bytes];
    if (spare.empty()) {
      // A cache line at a time, so that no slot straddles two.
      const int64_t line = std::max<int64_t>(detail::Buffer::kAlignment, bytes);
      for (int64_t at = line; (at -= bytes) >= 0;) spare.push_back(scratch_bytes_ + at);
      scratch_bytes_ += line;
    }
    const int64_t slot = spare.back();
    spare.pop_back();
    return slot;
  }

  Instruction SlotAccess(Instruction::Kind kind, Node node) const {
    const Instruction& value = code_[node];
    return {.kind = kind,
            .dtype = value.dtype,
            .lanes = std::bit_ceil(value.lanes),
            .scope = value.scope,
            .buffer = scratch_,
            .value = slots_[node],
            .stride = SizeOf(value.dtype)};
  }

  Node Append(Instruction instruction) {
    for (Node& arg : instruction.args()) arg = Local(arg);
    Piece& piece = pieces_.back();
    if (instruction.buffer != kNone) {
      const auto [entry, is_new] = buffers_.try_emplace(instruction.buffer, piece.buffers.size());
      if (is_new) piece.buffers.push_back(instruction.buffer);
      instruction.buffer = entry->second;
    }
    piece.code.push_back(instruction);
    return static_cast<Node>(piece.code.size() - 1);
  }

  // The node in the current piece.
  Node Local(Node node) {
    const auto piece = static_cast<int32_t>(pieces_.size());
    if (local_[node].first == piece) return local_[node].second;
    const bool is_saved = slots_[node] != kNone;
    if (is_saved) loaded_.push_back(node);
    local_[node] = {piece, Append(is_saved ? SlotAccess(Instruction::kLoad, node) : code_[node])};
    return local_[node].second;
  }

  void WritePiece(Node begin, Node end) {
    pieces_.emplace_back();
    buffers_.clear();
    for (Node node = begin; node < end; ++node) {
      if (IsFree(node)) continue;
      Local(node);
      if (last_use_[node] < end) continue;
      slots_[node] = NewSlot(SlotBytes(node));
      Append(SlotAccess(Instruction::kStore, node).With({&node, 1}));
    }
    // Only now, since a piece never writes what it reads.
    for (const Node node : std::exchange(loaded_, {})) {
      if (last_use_[node] < end) spare_slots_[SlotBytes(node)].push_back(slots_[node]);
    }
  }

  const Code& code_;
  int32_t scratch_;
  int64_t scratch_bytes_;
  std::vector<Piece> pieces_;
  std::map<int64_t, Ints> spare_slots_;  // By size.
  // By node: its last user, its place in the scratch memory, and its latest piece and copy there.
  Nodes last_use_;
  Ints slots_;
  std::vector<std::pair<int32_t, Node>> local_;
  // Of the current piece.
  std::unordered_map<int32_t, int32_t> buffers_;
  Nodes loaded_;
};

}  // namespace

void CutIntoPieces(Block& block) {
  const int64_t of_guard = block.fallback.empty() ? 0 : detail::Buffer::kAlignment;
  for (std::vector<Piece>* pieces : {&block.pieces, &block.fallback}) {
    if (pieces->empty()) continue;
    const Piece whole = std::move(pieces->front());
    Cutter cutter(whole.code, static_cast<int32_t>(block.row_bytes.size()), of_guard);
    *pieces = cutter.Run();
    for (Piece& piece : *pieces) piece.scopes = whole.scopes;
    block.scratch_bytes = std::max(block.scratch_bytes, cutter.scratch_bytes());
  }
}

}  // namespace tenzr::backend::cpu
