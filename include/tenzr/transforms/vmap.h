// SPDX-License-Identifier: Apache-2.0
// Vmap: a function of one example, over a batch.
#pragma once

#include "tenzr/frontend/flat.h"
#include "tenzr/ops/axes.h"
#include "tenzr/txpr/op_def.h"

#pragma GCC visibility push(default)

namespace tenzr {

// An argument that takes axes and kNoAxis in braces, or a vector or span of integers or BatchAxis.
struct BatchAxes : std::vector<BatchAxis> {
  BatchAxes() = default;
  BatchAxes(std::initializer_list<std::optional<Axis>> axes) : vector(axes.begin(), axes.end()) {}
  template <class R>
    requires std::convertible_to<detail::ElementOfRange<R>, std::optional<Axis>>
  BatchAxes(const R& axes) : vector(axes.begin(), axes.end()) {}
};

struct VmapOptions {
  // For each argument, the axis of its leaves to map over, or kNoAxis. Empty means axis 0 of all.
  BatchAxes in_axes = {};
  // Where the mapped axis goes in each result.
  Axis out_axis = 0;
  // The name by which collectives in `f` refer to the mapped axis.
  std::string axis_name = {};
  // If not 0, `f` gets this many examples at a time. That bounds the memory, and lets one
  // compilation of a jitted `f` serve a batch of any size.
  Int chunk = 0;
};

namespace detail {
Arrays VmapFlat(const FlatFn& f, const std::vector<TreeRef>& arguments, const VmapOptions& options);
}

// `f` applied to each slice of its arguments, with the results stacked. `f` runs once, and each of
// its primitives works on the whole batch.
template <class F>
auto Vmap(F f, VmapOptions options = {}) {
  return [owned = detail::Owned<F>{std::move(f)},
          options = std::move(options)]<class... Args>(const Args&... args) {
    if constexpr (detail::Flattens<F, Args...>) {
      detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<F, detail::Held<Args>...>>();
      auto call = detail::Flatten("Vmap", owned.f, args...);
      return call.Wrap(detail::VmapFlat(call.Function(), {detail::TreeRef(args)...}, options));
    } else {
      return detail::ReportFlatten<F, Args...>();
    }
  };
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Vmap takes one function and gives another: write Vmap(f)(x). Axes are options: Vmap(f, "
    "{.in_axes = {0, kNoAxis}}). If f is overloaded or a template, wrap it in a lambda",
    Vmap(...));

}  // namespace tenzr

#pragma GCC visibility pop
