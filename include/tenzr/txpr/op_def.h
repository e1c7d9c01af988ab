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
class Txpr;

// The elementwise categories supply `infer` and `batch`. The last takes any number of operands.
enum class OpCategory : uint8_t { kOther, kUnaryElementwise, kBinaryElementwise, kElementwise };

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
  // The op in terms of others, which serves wherever another step is missing. That of an
  // elementwise op gets scalars, and may branch and loop on them.
  std::function<Array(const Arrays&)> expand;
  // For an elementwise op of real numbers: the operands, the result and the position of an operand
  // to the derivative for that operand. Array() leaves that one to `expand`.
  std::function<Array(const Arrays&, const Array&, size_t)> slope;
  // `expand` as a program, for operands of these types. Registering makes it from `expand`, or else
  // from the op's StableHLO.
  std::function<Txpr(const std::vector<ArrayType>&)> expansion;

  bool HasStablehlo() const { return emit || !stablehlo_op.empty(); }
  bool HasDerivativeRule() const { return jvp || vjp || slope; }
};

}  // namespace tenzr

#pragma GCC visibility pop
