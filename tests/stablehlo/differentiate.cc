// SPDX-License-Identifier: Apache-2.0
// Saves the gradient of an imported program, mapped over a batch, for Python to compare with JAX's.

#include <fstream>
#include <iterator>

#include "tenzr/tenzr.h"

namespace tz = tenzr;
using tz::Array;

// usage: differentiate PROGRAM OUTPUT BATCH_OF_FIRST_INPUT [OTHER_INPUT ...]
int main(int argc, char** argv) {
  std::ifstream file(argv[1]);
  const tz::Txpr program = tz::FromStablehlo(std::string(std::istreambuf_iterator(file), {}));
  const auto loss = [&](const Array& first) {
    std::vector<Array> inputs = {first};
    for (int i = 4; i < argc; ++i) inputs.push_back(tz::io::LoadNpy(argv[i]));
    Array total(0.0F);
    for (const Array& result : tz::Eval(program, inputs)) {
      if (tz::IsFloating(result.dtype())) total += tz::Sum(tz::Sin(result));
    }
    return total;
  };
  tz::io::SaveNpy(argv[2], tz::Vmap(tz::Grad(loss))(tz::io::LoadNpy(argv[3])));
}
