// SPDX-License-Identifier: Apache-2.0
// Times the programs and the eager operations.

#include "runner.h"

int main(int argc, char** argv) {
  std::vector<bench::Workload> compiled = bench::Programs();
  for (bench::Workload& kernel : bench::Kernels()) compiled.push_back(std::move(kernel));
  return bench::Main(argc, argv, compiled, bench::EagerOps());
}
