// SPDX-License-Identifier: Apache-2.0
// How check_range fails.
#pragma once

#include <string_view>

#include "common/format.h"

namespace tenzr {

// A back end throws it only while all the inputs of its run are as it got them, donated or not.
class RangeError : public Error {
 public:
  RangeError(std::string_view before, int64_t id, std::string_view after)
      : Error(Format("{}{}{}", before, id, after)) {}
};

}  // namespace tenzr
