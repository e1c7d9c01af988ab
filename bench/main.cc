// SPDX-License-Identifier: Apache-2.0
// Times the programs and the eager operations.

#include "runner.h"

int main(int argc, char** argv) {
  return bench::Main(argc, argv, bench::Programs(), bench::EagerOps());
}
