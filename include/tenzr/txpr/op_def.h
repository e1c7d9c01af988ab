// SPDX-License-Identifier: Apache-2.0
// The definition of a user's primitive.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tenzr/common/view.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Array;

// The elementwise categories supply `infer` and `batch`.
enum class OpCategory : uint8_t { kOther, kUnaryElementwise, kBinaryElementwise };

// The axis that Vmap runs over, or kNoAxis for a value that is the same throughout the batch.
using BatchAxis = std::optional<int64_t>;
inline constexpr std::nullopt_t kNoAxis = std::nullopt;

// An op with one result. Every step is optional; using the op without one it needs is an error.
struct OpDef {
  using Arrays = std::vector<Array>;

  std::string name;
  OpCategory category = OpCategory::kOther;
  // Operand types to the result type.
  std::function<ArrayType(const std::vector<ArrayType>&)> infer;
  // The host kernel.
  std::function<void(const std::vector<InputView>&, const OutputView&)> compute;
  // A StableHLO op without attributes that does the same, such as "stablehlo.tanh".
  std::string stablehlo_op;
  // Result name, result type, operand names and operand types to lines of StableHLO text.
  std::function<std::string(const std::string&, const std::string&, const std::vector<std::string>&,
                            const std::vector<std::string>&)>
      emit;
  // Primals and tangents to the result's tangent.
  std::function<Array(const Arrays&, const Arrays&)> jvp;
  // Primals and the result's cotangent to the operands' cotangents.
  std::function<Arrays(const Arrays&, const Array&)> vjp;
  // Operands and their batch axes to the result and its batch axis.
  std::function<std::pair<Array, BatchAxis>(const Arrays&, const std::vector<BatchAxis>&)> batch;
};

}  // namespace tenzr

#pragma GCC visibility pop
