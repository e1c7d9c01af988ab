// SPDX-License-Identifier: Apache-2.0
// The names by which collectives refer to a set of replicas.
#pragma once

#include <cstdint>
#include <string>

#include "tenzr/common/shape.h"

#pragma GCC visibility push(default)

namespace tenzr {

class NamedAxis;

namespace detail {
// This thread's innermost axis of that name, or null. An empty name finds the innermost of all.
const NamedAxis* FindAxis(const std::string& name = "");
// The axis that was innermost when `axis` was made, or null.
const NamedAxis* OuterAxis(const NamedAxis& axis);
}  // namespace detail

// While it lives, this thread's collectives may name the axis. Vmap, Pmap and distributed::Jit make
// their own; make one yourself only to Trace a function with collectives, for export.
class NamedAxis {
 public:
  NamedAxis(std::string name, Int size);
  NamedAxis(const NamedAxis&) = delete;
  NamedAxis& operator=(const NamedAxis&) = delete;
  ~NamedAxis();

  const std::string& name() const { return name_; }
  int64_t size() const { return size_; }

 private:
  friend const NamedAxis* detail::OuterAxis(const NamedAxis& axis);

  std::string name_;
  int64_t size_;
  const NamedAxis* outer_;
};

}  // namespace tenzr

#pragma GCC visibility pop
