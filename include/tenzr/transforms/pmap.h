// SPDX-License-Identifier: Apache-2.0
// Pmap: a function of one example, with each example on a device of its own.
#pragma once

#include "tenzr/transforms/jit.h"
#include "tenzr/transforms/vmap.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct PmapOptions {
  // The name by which collectives in `f` refer to the mapped axis.
  std::string axis_name = {};
  // Empty means TENZR_BACKEND if that is "cuda" or "tpu", and otherwise "xla".
  std::string backend = {};
  // For each argument, the axis of its leaves to map over, or kNoAxis for one that every device
  // gets whole. Empty means axis 0 of all.
  BatchAxes in_axes = {};
};

namespace detail {
std::string PmapBackend(const PmapOptions& options);
// `jitted` does nothing but call a Jit.
Arrays PmapFlat(const FlatFn& jitted, const std::vector<TreeRef>& arguments,
                const PmapOptions& options);
}  // namespace detail

// Gives what Vmap(f) gives, but compiles `f` once and runs slice i on device i. Each slice of a
// result stays on its device until it is read, so passing results back in moves nothing. Throws if
// there are more slices than devices. Under another transformation it is Vmap, on one device.
template <class F>
auto Pmap(F f, PmapOptions options = {}) {
  options.backend = detail::PmapBackend(options);
  return [jitted = Jit(std::move(f), {.backend = options.backend}),
          options]<class... Args>(const Args&... args) {
    if constexpr (detail::Flattens<F, Args...>) {
      detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<F, detail::Held<Args>...>>();
      auto call = detail::Flatten("Pmap", jitted, args...);
      return call.Wrap(detail::PmapFlat(call.Function(), {detail::TreeRef(args)...}, options));
    } else {
      return detail::ReportFlatten<F, Args...>();
    }
  };
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Pmap takes one function and gives another: write Pmap(f)(x). The name of its axis is an "
    "option: Pmap(f, {.axis_name = name}). If f is overloaded or a template, wrap it in a lambda",
    Pmap(...));

}  // namespace tenzr

#pragma GCC visibility pop
