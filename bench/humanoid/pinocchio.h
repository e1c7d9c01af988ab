// SPDX-License-Identifier: Apache-2.0
// Pinocchio's own algorithms on doubles, compiled as its users would for this machine.

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

// They take q and then one or two more vectors, and give row-major results.
struct PinocchioCall {
  using Vectors = std::vector<std::vector<double>>;

  std::function<void(const Vectors& inputs)> run;
  std::function<Vectors()> results;  // Of the last run.
};

// For Pinocchio's sample humanoid, by name.
[[gnu::visibility("default")]] std::map<std::string, PinocchioCall> PinocchioCalls();
