// SPDX-License-Identifier: Apache-2.0
// Names for the parts of a function, which profiles and error reports show.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)

namespace tenzr {

// Nested names, outermost first, as in "encoder/block3". Copies share the text.
class ScopePath {
 public:
  // The name under which reverse mode puts its backward pass.
  static constexpr std::string_view kBackward = "backward";

  ScopePath() = default;
  explicit ScopePath(std::string_view text);

  // That of the innermost Scope of this thread.
  static const ScopePath& Current();

  std::string_view text() const { return text_ ? std::string_view(*text_) : ""; }
  bool empty() const { return text_ == nullptr; }
  bool IsBackward() const;

  // `inner`, nested in this.
  ScopePath Then(const ScopePath& inner) const;
  // What follows `outer`, or all of it if it is not nested in that.
  ScopePath After(const ScopePath& outer) const;

 private:
  std::shared_ptr<const std::string> text_;
};

// Names the ops that this thread makes while it lives. Scopes nest. They leave nothing in compiled
// code.
class Scope {
 public:
  explicit Scope(std::string_view name) : Scope(ScopePath(name)) {}
  explicit Scope(const ScopePath& path);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  ScopePath path_;
  const ScopePath* outer_;
};

}  // namespace tenzr

#pragma GCC visibility pop
