// SPDX-License-Identifier: Apache-2.0
// Jit: compile a function once for each signature.
#pragma once

#include "tenzr/common/math_mode.h"
#include "tenzr/frontend/flat.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct JitOptions {
  // "cpu", "xla", "cuda", "tpu" or "interpreter". Empty means TENZR_BACKEND, or else "cpu", or in
  // a build without LLVM "interpreter".
  std::string backend = {};
  // Arguments whose memory may be reused for results, when passed with std::move and unshared.
  IntList donate = {};
  // The most threads that a call uses on "cpu". 0 is the process's setting, OMP_NUM_THREADS, which
  // also bounds any other number.
  int threads = 0;
  // Whether "cpu" may rewrite arithmetic as if it were exact.
  Math math = Math::kStrict;
  // Each signature's first that many calls are interpreted, so that a rare one is never compiled.
  int compile_after = 0;
  // Interprets the function, and throws if an index is out of range or a NaN reaches a result.
  bool checks = false;
  // Whether "cpu" may narrow large float32 products.
  Precision precision = Precision::kFull;
};

struct ProfileTable;

namespace detail {

// The signatures that one Jit has seen, and their programs.
class JitCache {
 public:
  struct Argument {
    TreeRef tree;
    bool is_movable;
  };
  // The typed half of a call.
  class Caller {
   public:
    // The function, from the arguments' leaves to the result's. A call of it sets `hollow_result`
    // to the result without them.
    virtual FlatFn Function(std::shared_ptr<const void>& hollow_result) = 0;
    // Builds the result of the call.
    virtual void Finish(const void* hollow_result, std::span<const Array> leaves) = 0;

   protected:
    ~Caller() = default;
  };

  explicit JitCache(JitOptions options);
  ~JitCache();

  // `types` tells apart the C++ types of the arguments.
  void Call(const void* types, std::span<const Argument> arguments, Caller& caller);
  void Compile(const void* types, std::span<const Argument> arguments, Caller& caller);
  void Profile(const void* types, std::span<const Argument> arguments, Caller& caller,
               ProfileTable& table);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

template <class F, class... Args>
class JitCaller final : public JitCache::Caller {
 public:
  using Result = typename FlatCall<F, Pack<Args...>>::Result;
  // Not const, so that no linker merges two of them.
  static inline char types = 0;

  explicit JitCaller(F& f, const Args&... args) : f_(f), args_(args...) {}

  FlatFn Function(std::shared_ptr<const void>& hollow_result) override {
    return [this, &hollow_result, args = Pack<Args...>(args_)](const Arrays& leaves) {
      FlatCall<F, Pack<Args...>> call("Jit", f_, args);
      Arrays results = call.Function(/*is_reused=*/true)(leaves);
      const auto hollow = std::make_shared<const Result>(call.Wrap({}));
      if (hollow_result) {
        CheckAlike("Jit", "every path's result", *static_cast<const Result*>(hollow_result.get()),
                   *hollow, Likeness::kStatics);
      }
      hollow_result = hollow;
      return results;
    };
  }
  void Finish(const void* hollow_result, std::span<const Array> leaves) override {
    Fill(result.emplace(*static_cast<const Result*>(hollow_result)), leaves);
  }

  std::optional<Result> result;

 private:
  F& f_;
  std::tuple<const Args&...> args_;
};

}  // namespace detail

// What Jit returns. Copies share the function and the cache, and any thread may call them.
template <class F>
class Jitted {
 public:
  Jitted(F f, JitOptions options)
      : state_(new State{std::move(f), detail::JitCache(std::move(options))}) {}

  template <class... Args>
  auto operator()(Args&&... args) const {
    if constexpr (detail::Flattens<F, std::remove_cvref_t<Args>...>) {
      detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<F, detail::Held<Args>...>>();
      detail::JitCaller<F, std::remove_cvref_t<Args>...> caller(state_->f, args...);
      const std::array<Argument, sizeof...(Args)> arguments = {
          Argument{args, !std::is_reference_v<Args> && !std::is_const_v<Args>}...};
      state_->cache.Call(&caller.types, arguments, caller);
      return std::move(*caller.result);
    } else {
      return detail::ReportFlatten<F, std::remove_cvref_t<Args>...>();
    }
  }

  // Traces and compiles for these arguments, without running.
  template <class... Args>
  void Compile(const Args&... args) const {
    if constexpr (detail::Flattens<F, Args...>) {
      detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<F, detail::Held<Args>...>>();
      detail::JitCaller<F, Args...> caller(state_->f, args...);
      const std::array<Argument, sizeof...(Args)> arguments = {Argument{args, false}...};
      state_->cache.Compile(&caller.types, arguments, caller);
    } else {
      detail::ReportFlatten<F, Args...>();
    }
  }

 private:
  template <class G, class... Args>
  friend ProfileTable Profile(const Jitted<G>& jitted, const Args&... args);

  using Argument = detail::JitCache::Argument;
  struct State {
    F f;
    detail::JitCache cache;
  };
  std::shared_ptr<State> state_;
};

// `f`, traced and compiled on the first call with each signature: the arguments' structure, shapes,
// types and static values. What `f` captures is read while tracing. If an Array that it captured by
// reference is then assigned to, `f` is traced again; if one is destroyed, a call is an error.
template <class F>
Jitted<F> Jit(F f, JitOptions options = {}) {
  return Jitted<F>(std::move(f), std::move(options));
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Jit takes one function and gives another: write Jit(f)(x). Its options are a JitOptions, such "
    "as {.donate = {0}}; a bare number is static already. If f is overloaded or a template, wrap "
    "it in a lambda",
    Jit(...));

}  // namespace tenzr

#pragma GCC visibility pop
