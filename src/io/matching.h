// SPDX-License-Identifier: Apache-2.0
// Pairing the members of a file with the leaves of a tree.
#pragma once

#include "tenzr/io/io.h"

namespace tenzr::io {

struct Member {
  std::function<Array()> load;
  bool is_alias = false;  // Whether it is another name for a member, which no leaf needs to take.
};
using Members = std::map<std::string, Member>;

// Throws if two leaves have one path, as map keys that hold dots can cause.
NamedArrays ByPath(detail::TreeRef tree);

// The new leaves of `like`. Throws with a list of all that does not fit.
detail::Arrays Match(detail::TreeRef like, const Members& members, const LoadOptions& options);

}  // namespace tenzr::io
