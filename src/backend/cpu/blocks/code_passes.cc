// SPDX-License-Identifier: Apache-2.0
// The simpler passes over the code of a block.

#include "backend/cpu/blocks/code_passes.h"

#include <algorithm>

namespace tenzr::backend::cpu {

Node CodeWriter::Append(const Instruction& instruction) {
  to_.push_back(instruction);
  return static_cast<Node>(to_.size() - 1);
}

Node CodeWriter::Copy(Node old) {
  Instruction instruction = from_[old];
  for (Node& arg : instruction.args()) arg = renamed_[arg];
  return renamed_[old] = Append(instruction);
}

std::vector<int32_t> UseCounts(const Code& code) {
  std::vector<int32_t> counts(code.size());
  for (const Instruction& instruction : code) {
    for (const Node arg : instruction.args()) ++counts[arg];
  }
  return counts;
}

Code WithoutDeadCode(const Code& code) {
  std::vector<bool> is_needed(code.size());
  for (size_t node = code.size(); node-- > 0;) {
    if (code[node].kind == Instruction::kStore) is_needed[node] = true;
    if (!is_needed[node]) continue;
    for (const Node arg : code[node].args()) is_needed[arg] = true;
  }
  CodeWriter out(code);
  for (Node node = 0; node < std::ssize(code); ++node) {
    if (is_needed[node]) out.Copy(node);
  }
  return std::move(out.code());
}

Code AcrossRows(Code code, int64_t lanes, const Ints& row_bytes) {
  for (Instruction& instruction : code) {
    const bool has_rows = instruction.buffer != kNone &&
                          instruction.buffer < std::ssize(row_bytes) &&
                          row_bytes[instruction.buffer] != 0;
    if (has_rows) instruction.stride = row_bytes[instruction.buffer];
    if (has_rows ||
        std::ranges::any_of(instruction.args(), [&](Node arg) { return code[arg].lanes > 1; })) {
      instruction.lanes = static_cast<uint8_t>(lanes);
    }
  }
  return code;
}

}  // namespace tenzr::backend::cpu
