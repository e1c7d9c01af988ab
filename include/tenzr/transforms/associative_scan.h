// SPDX-License-Identifier: Apache-2.0
// AssociativeScan: all the running totals of an associative function, in a logarithmic number of
// steps.
#pragma once

#include "tenzr/frontend/flat.h"
#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct AssociativeScanOptions {
  bool reverse = false;  // Scans the flipped arrays, and flips the results.
  Axis axis = 0;
};

namespace detail {
// `combine` takes the leaves of its two arguments as one list.
Arrays AssociativeScanFlat(const FlatFn& combine, const Arrays& leaves,
                           const AssociativeScanOptions& options);
}  // namespace detail

// x[0], f(x[0], x[1]), f(f(x[0], x[1]), x[2]) and so on, for a tree `xs`. `f` gets two such trees
// that hold many elements along the axis, the earlier first, and combines them position by
// position.
template <class F, class Tree>
Tree AssociativeScan(F&& f, const Tree& xs, const AssociativeScanOptions& options = {}) {
  using Fn = std::remove_reference_t<F>;
  if constexpr (detail::Gives<Tree, Fn, Tree, Tree>) {
    const auto combine = [&](const detail::Arrays& both) {
      const Tree later = detail::Rebuild(xs, std::span(both).subspan(both.size() / 2));
      const Tree combined = detail::Invoke(f, detail::Rebuild(xs, both), later);
      return detail::CheckedLeaves("AssociativeScan", combined);
    };
    return detail::Rebuild(xs, detail::AssociativeScanFlat(
                                   combine, detail::CheckedLeaves("AssociativeScan", xs), options));
  } else {
    static_assert(detail::ReportParameter<Fn, Tree, Tree>::value,
                  "AssociativeScan calls f(a, b), which must return the same C++ type as xs");
    return xs;
  }
}

}  // namespace tenzr

#pragma GCC visibility pop
