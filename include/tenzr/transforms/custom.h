// SPDX-License-Identifier: Apache-2.0
// Functions with derivatives of the user's own.
#pragma once

#include "tenzr/frontend/flat.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

// The tangents of `results` under the linear map whose transpose is `backward`.
Arrays TangentsFromBackward(const std::string& name, const FlatFn& backward, const Arrays& tangents,
                            const Arrays& results);

// rule(primals, tangents) takes two tuples and returns pair{y, tangent}.
template <class Fn, class Rule>
auto WithRule(std::string name, Fn fn, Rule rule) {
  struct Definition {
    std::string name;
    Fn fn;
    Rule rule;
  };
  std::shared_ptr<Definition> definition(
      new Definition{std::move(name), std::move(fn), std::move(rule)});
  return [definition]<class... Args>(const Args&... args) {
    const char* op = definition->name.c_str();
    const Pack<Args...> pack(args...);
    using Result = decltype(InvokeWith(definition->fn, pack));
    // Set by whichever of the function and the rule runs first.
    const auto hollow_result = std::make_shared<std::optional<Result>>();
    const auto flatten = [op, hollow_result](const Result& y) {
      if (!*hollow_result) hollow_result->emplace(Rebuild(y, {}));
      CheckAlike(op, "the rule's result", **hollow_result, y, Likeness::kStructure);
      return CheckedLeaves(op, y);
    };
    const auto flat_fn = [&](const Arrays& leaves) {
      return flatten(InvokeWith(definition->fn, Rebuild(pack, leaves)));
    };
    auto flat_rule = [definition, flatten, hollow = Rebuild(pack, {})](const Arrays& x,
                                                                       const Arrays& dx) {
      constexpr bool kIsPair = ReturnsPair<Rule, Pack<Args...>, Pack<Args...>>;
      static_assert(kIsPair,
                    "A CustomJvp rule takes a tuple of primals and a tuple of tangents, and "
                    "returns std::pair{y, tangent}");
      if constexpr (kIsPair) {
        const auto both = Invoke(definition->rule, Rebuild(hollow, x), Rebuild(hollow, dx));
        return std::pair<Arrays, Arrays>{flatten(std::get<0>(both)), flatten(std::get<1>(both))};
      } else {
        return std::pair{x, dx};
      }
    };
    const Arrays results =
        CallWithRule(definition->name, flat_fn, std::move(flat_rule), CheckedLeaves(op, pack));
    return Rebuild(**hollow_result, results);
  };
}

}  // namespace detail

// `fn`, differentiated in both modes by jvp(primals, tangents), which takes two tuples and returns
// pair{y, tangent} with the tangent linear in `tangents`. `name` is only a label.
template <class Fn, class Rule>
auto CustomJvp(std::string name, Fn fn, Rule jvp) {
  return detail::WithRule(std::move(name), std::move(fn), std::move(jvp));
}

// `fn`, differentiated in reverse mode by two functions: fwd(args...) returns pair{y, residuals},
// and bwd(residuals, g) returns the argument's cotangent, or a tuple with one for each argument.
// An empty Array is a zero cotangent. `bwd` is traced, so it cannot read values.
template <class Fn, class Forward, class Backward>
auto CustomVjp(std::string name, Fn fn, Forward fwd, Backward bwd) {
  auto rule = [name, fwd = detail::Owned<Forward>{std::move(fwd)},
               bwd = detail::Owned<Backward>{std::move(bwd)}](const auto& primals,
                                                              const auto& tangents) {
    const auto forward = detail::InvokeWith(fwd.f, primals);
    constexpr bool kIsPair = detail::PairLike<decltype(forward)>;
    static_assert(kIsPair, "CustomVjp's forward rule must return std::pair{y, residuals}");
    if constexpr (kIsPair) {
      const auto& y = std::get<0>(forward);
      const auto backward = [&](const detail::Arrays& cotangents) {
        return detail::Leaves(
            detail::Invoke(bwd.f, std::get<1>(forward), detail::Rebuild(y, cotangents)));
      };
      return std::pair{
          y, detail::Rebuild(y, detail::TangentsFromBackward(
                                    name, backward, detail::Leaves(tangents), detail::Leaves(y)))};
    } else {
      return std::pair{forward, forward};
    }
  };
  return detail::WithRule(std::move(name), std::move(fn), std::move(rule));
}

}  // namespace tenzr

#pragma GCC visibility pop
