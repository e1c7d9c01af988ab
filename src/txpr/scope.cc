// SPDX-License-Identifier: Apache-2.0
// Paths of scopes, and each thread's current one.

#include "tenzr/txpr/scope.h"

#include <utility>

namespace tenzr {
namespace {

// Points into the innermost Scope, so that a thread has nothing to destroy.
thread_local const ScopePath* current_path = nullptr;

}  // namespace

ScopePath::ScopePath(std::string_view text) {
  while (text.starts_with('/')) text.remove_prefix(1);
  while (text.ends_with('/')) text.remove_suffix(1);
  if (!text.empty()) text_ = std::make_shared<const std::string>(text);
}

const ScopePath& ScopePath::Current() {
  static const auto* const kNone = new ScopePath;
  return current_path != nullptr ? *current_path : *kNone;
}

bool ScopePath::IsBackward() const {
  return ('/' + std::string(text()) + '/').find('/' + std::string(kBackward) + '/') !=
         std::string::npos;
}

// A layer within a layer has the longer path of weights, so "blocks.3" then "blocks.3.query" is
// just the latter.
ScopePath ScopePath::Then(const ScopePath& inner) const {
  if (empty() || inner.empty()) return empty() ? inner : *this;
  const size_t last = text_->rfind('/') + 1;
  const bool is_repeated = inner.text().starts_with(text_->substr(last) + '.');
  return ScopePath((is_repeated ? text_->substr(0, last) : *text_ + '/') + *inner.text_);
}

ScopePath ScopePath::After(const ScopePath& outer) const {
  if (outer.empty() || !text().starts_with(outer.text())) return *this;
  const std::string_view rest = text().substr(outer.text().size());
  return rest.empty() || rest[0] == '/' ? ScopePath(rest) : *this;
}

Scope::Scope(const ScopePath& path)
    : path_(ScopePath::Current().Then(path)), outer_(std::exchange(current_path, &path_)) {}

Scope::~Scope() { current_path = outer_; }

}  // namespace tenzr
