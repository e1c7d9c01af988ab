// SPDX-License-Identifier: Apache-2.0
// The names by which collectives refer to a set of replicas.
#pragma once

#include <cstdint>
#include <string>

#pragma GCC visibility push(default)

namespace tenzr {

// While it lives, this thread's collectives may name the axis. Vmap, Pmap and distributed::Jit make
// their own; make one yourself only to Trace a function with collectives, for export.
class NamedAxis {
 public:
  NamedAxis(std::string name, int64_t size);
  NamedAxis(const NamedAxis&) = delete;
  NamedAxis& operator=(const NamedAxis&) = delete;
  ~NamedAxis();

  // This thread's innermost axis of that name, or null. An empty name finds the innermost of all.
  static const NamedAxis* Find(const std::string& name = "");

  const std::string& name() const { return name_; }
  int64_t size() const { return size_; }
  // The axis that was innermost when this was made, or null.
  const NamedAxis* outer() const { return outer_; }

 private:
  std::string name_;
  int64_t size_;
  const NamedAxis* outer_;
};

}  // namespace tenzr

#pragma GCC visibility pop
