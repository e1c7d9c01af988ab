// SPDX-License-Identifier: Apache-2.0
// Gathers costly functions into vectors, such as the sines and cosines of an arm's joints.
//
// The level of a node is the most such functions on any path to it. Those of one level cannot
// depend on one another, so the code is written a level at a time.

#include <map>

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/cost/cost_model.h"

namespace tenzr::backend::cpu {
namespace {

bool IsCostlyScalar(const Instruction& instruction) {
  return instruction.kind == Instruction::kOp && instruction.lanes == 1 &&
         IsFloating(instruction.dtype) && HasTrait(instruction.op, kCostly);
}

// The nodes that have one list of operands: one op, or a sine and a cosine.
using Calls = std::map<Nodes, Nodes>;

void WriteTogether(const Code& code, Calls::const_iterator first, int64_t lanes, CodeWriter& out) {
  const Instruction& model = code[first->second[0]];
  const auto width = static_cast<uint8_t>(lanes);
  Nodes packs;
  for (size_t i = 0; i < model.num_args; ++i) {
    Nodes scalars;
    for (auto call = first; std::ssize(scalars) < lanes; ++call) {
      scalars.push_back(out[call->first[i]]);
    }
    packs.push_back(out.Append(Instruction{Instruction::kPack, model.dtype, width}.With(scalars)));
  }
  std::map<OpCode, Node> vectors;
  for (int64_t lane = 0; lane < lanes; ++lane, ++first) {
    for (const Node node : first->second) {
      const auto [vector, is_new] = vectors.try_emplace(code[node].op);
      if (is_new) {
        vector->second = out.Append(
            Instruction{Instruction::kOp, model.dtype, width, code[node].op}.With(packs));
      }
      const Instruction take = {.kind = Instruction::kLane, .dtype = model.dtype, .value = lane};
      out[node] = out.Append(take.With({&vector->second, 1}));
    }
  }
}

void WriteLevel(const Code& code, const Nodes& nodes, int64_t vector_bytes, CodeWriter& out) {
  std::map<std::pair<OpCode, DType>, Calls> groups;
  for (const Node node : nodes) {
    const Instruction& instruction = code[node];
    if (!IsCostlyScalar(instruction)) {
      out.Copy(node);
      continue;
    }
    const OpCode op = instruction.Is(OpCode::kCos) ? OpCode::kSin : instruction.op;
    const Nodes args(instruction.args().begin(), instruction.args().end());
    groups[{op, instruction.dtype}][args].push_back(node);
  }
  for (const auto& [kind, calls] : groups) {
    const int64_t width = std::min<int64_t>(vector_bytes / SizeOf(kind.second), kMaxBlockLanes);
    auto call = calls.begin();
    for (int64_t left = std::ssize(calls);
         std::min(left, width) >= cost::MinCostlyLanes(kind.first); left -= width) {
      WriteTogether(code, call, std::min(left, width), out);
      std::advance(call, std::min(left, width));
    }
    for (; call != calls.end(); ++call) {
      for (const Node node : call->second) out.Copy(node);
    }
  }
}

}  // namespace

Code PackCostlyOps(const Code& code, int64_t vector_bytes) {
  std::vector<size_t> levels(code.size());
  std::vector<Nodes> by_level;
  for (Node node = 0; node < std::ssize(code); ++node) {
    for (const Node arg : code[node].args()) {
      levels[node] = std::max(levels[node], levels[arg] + (IsCostlyScalar(code[arg]) ? 1 : 0));
    }
    by_level.resize(std::max(by_level.size(), levels[node] + 1));
    by_level[levels[node]].push_back(node);
  }
  CodeWriter out(code);
  for (const Nodes& nodes : by_level) WriteLevel(code, nodes, vector_bytes, out);
  return std::move(out.code());
}

}  // namespace tenzr::backend::cpu
