// SPDX-License-Identifier: Apache-2.0
// Loops for functions that do not vectorise.
#pragma once

#include <utility>

#include "kernels/loops.h"

namespace tenzr::kernels {

// Applies `f`, which captures nothing, to operands widened from In to Wide.
template <class In, class Wide, class Out, class F>
Loop ScalarLoop(F) {
  return [](const void* const* in, void* out, int64_t count) {
    const auto load = [&](int operand, int64_t i) {
      return static_cast<Wide>(static_cast<const In*>(in[operand])[i]);
    };
    for (int64_t i = 0; i < count; ++i) {
      Out& result = static_cast<Out*>(out)[i];
      if constexpr (std::is_invocable_v<F, Wide>) {
        result = static_cast<Out>(F()(load(0, i)));
      } else {
        result = static_cast<Out>(F()(load(0, i), load(1, i)));
      }
    }
  };
}

}  // namespace tenzr::kernels
