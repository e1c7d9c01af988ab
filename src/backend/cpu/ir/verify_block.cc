// SPDX-License-Identifier: Apache-2.0
// The types, lanes and addresses of a block's instructions.

#include "backend/cpu/ir/verify_block.h"

#include <algorithm>
#include <bit>

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

bool FitsOperands(const Code& code, const Instruction& instruction) {
  Types types;
  bool has_lanes = true, are_scalars = true, have_its_type = true;
  for (const Node arg : instruction.args()) {
    types.push_back({{}, code[arg].dtype});
    has_lanes = has_lanes && (code[arg].lanes == 1 ||
                              std::bit_ceil(code[arg].lanes) == std::bit_ceil(instruction.lanes));
    are_scalars = are_scalars && code[arg].lanes == 1;
    have_its_type = have_its_type && code[arg].dtype == instruction.dtype;
  }
  const size_t count = types.size();
  // clang-format off
  switch (instruction.kind) {
    case Instruction::kConstant:
    case Instruction::kLoad: return count == 0;
    case Instruction::kStore: return count == 1 && has_lanes && have_its_type;
    case Instruction::kMulAdd: return count == 3 && has_lanes && have_its_type;
    case Instruction::kPack: return count == instruction.lanes && are_scalars && have_its_type;
    case Instruction::kLane:
      return count == 1 && have_its_type && instruction.value < code[instruction.args()[0]].lanes;
    case Instruction::kOp: break;
  }
  // clang-format on
  if (instruction.Is(OpCode::kConvert) || instruction.Is(OpCode::kBitcastConvert)) {
    return count == 1 && has_lanes;
  }
  return has_lanes && InferTypes({instruction.op}, types)[0].dtype == instruction.dtype;
}

void CheckAccess(const Plan& plan, const Block& block, size_t position, const Instruction& access) {
  const bool is_scratch = position == block.row_bytes.size();
  // A guard has its place only when the block is scheduled.
  if (is_scratch && !block.fallback.empty() && block.scratch_bytes == 0) return;
  const BufferId id = block.buffers.at(position);
  const int64_t size = SizeOf(access.dtype);
  const int64_t row_bytes = is_scratch ? 0 : block.row_bytes[position];
  const int64_t reach = (block.rows - 1) * row_bytes +
                        (row_bytes > 0 && block.lanes > 1 ? 0 : (access.lanes - 1) * size);
  Require(access.value >= 0 && access.value + reach + size <=
                                   (is_scratch ? block.scratch_bytes : plan.buffers[id].bytes()),
          "a block reaches outside b{}", id);
  Require(is_scratch || (access.dtype == plan.buffers[id].dtype &&
                         (access.kind == Instruction::kLoad) == (position < block.num_operands)),
          "a block misuses b{}", id);
}

}  // namespace

void VerifyBlock(const Plan& plan, const Block& block) {
  Require(block.rows >= block.lanes, "a block has fewer rows than lanes");
  for (const auto& [code, buffers, scopes] : Join(block.pieces, block.fallback)) {
    for (Node node = 0; node < std::ssize(code); ++node) {
      const Instruction& instruction = code[node];
      const auto precedes = [&](Node arg) { return arg >= 0 && arg < node; };
      Require(std::ranges::all_of(instruction.args(), precedes) && FitsOperands(code, instruction),
              "v{} of a block does not fit its operands", node);
      if (instruction.buffer == kNone) continue;
      CheckAccess(plan, block, buffers.at(instruction.buffer), instruction);
    }
  }
}

}  // namespace tenzr::backend::cpu
