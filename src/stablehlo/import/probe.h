// SPDX-License-Identifier: Apache-2.0
// Runs a region that only compares and selects, to learn what it means however it is written.
#pragma once

#include "stablehlo/import/definitions.h"

namespace tenzr::stablehlo {

// Such a region sees nothing of its arguments but their order among themselves, zero and NaN. So a
// few samples decide what it does everywhere. Whatever else it computes is unknown to the probe.
class Probe {
 public:
  struct Value {
    std::optional<double> real, imag = 0;
    // Values of different families cannot be compared. Constants are of family 0, and meet any.
    int family = 0;
  };
  using Values = std::vector<Value>;
  // The family of values that can only be passed along.
  static constexpr int kOpaque = -1;

  explicit Probe(const Txpr& region);

  // Enough values of this real type to show every order that two of them and zero can be in.
  static std::vector<double> Samples(DType dtype);
  // A number that sorts as the sample does in the total order.
  static double TotalRank(double sample);

  // The value of every variable. Arguments beyond those given are unknown.
  Values Run(const Values& arguments) const;
  Values Results(const Values& arguments) const;

 private:
  Value Evaluate(const Equation& equation, const Values& values) const;

  const Txpr& region_;
  std::vector<std::optional<VarId>> keyed_;  // For a total-order key, the float that it stands for.
};

}  // namespace tenzr::stablehlo
