// SPDX-License-Identifier: Apache-2.0
// The per-thread stack of named axes.

#include "tenzr/frontend/named_axis.h"

#include "common/format.h"

namespace tenzr {
namespace {

thread_local const NamedAxis* innermost = nullptr;

}  // namespace

NamedAxis::NamedAxis(std::string name, Int size)
    : name_(std::move(name)), size_(size), outer_(innermost) {
  if (name_.empty()) Fail("NamedAxis: the name is empty");
  if (size < 0) Fail("NamedAxis: \"{}\" cannot have {} replicas", name_, size);
  innermost = this;
}

NamedAxis::~NamedAxis() { innermost = outer_; }

const NamedAxis* detail::FindAxis(const std::string& name) {
  const NamedAxis* axis = innermost;
  while (axis != nullptr && !name.empty() && axis->name() != name) axis = OuterAxis(*axis);
  return axis;
}

const NamedAxis* detail::OuterAxis(const NamedAxis& axis) { return axis.outer_; }

}  // namespace tenzr
