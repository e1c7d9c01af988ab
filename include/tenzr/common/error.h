// SPDX-License-Identifier: Apache-2.0
// The one exception type of the library.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)

namespace tenzr {

// Every refusal: names the operation, what it expected, what it got and any remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tenzr

#pragma GCC visibility pop
