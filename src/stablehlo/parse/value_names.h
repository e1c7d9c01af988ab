// SPDX-License-Identifier: Apache-2.0
// The names of a function's values, while it is being parsed.
#pragma once

#include "stablehlo/parse/parser.h"

namespace tenzr::stablehlo {

// The SSA names in scope within one function, and the type of each value.
class ValueNames {
 public:
  ValueId size() const { return static_cast<ValueId>(types_.size()); }
  const DeclaredType& TypeOf(ValueId id) const { return types_[id]; }
  void Add(const DeclaredType& type) { types_.push_back(type); }

  void Name(std::string_view name, ValueId first, int64_t count) {
    if (!names_.emplace(name, std::pair{first, count}).second) {
      FailAt(name, "{} is defined twice", Excerpt(name));
    }
    in_scope_.push_back(name);
  }

  ValueId Find(std::string_view name, int64_t index) const {
    const auto found = names_.find(name);
    if (found == names_.end()) FailAt(name, "{} is not defined", Excerpt(name));
    const auto [first, count] = found->second;
    if (index < 0 || index >= count) FailAt(name, "{} has no result {}", Excerpt(name), index);
    return first + static_cast<ValueId>(index);
  }

  size_t OpenScope() const { return in_scope_.size(); }
  void CloseScope(size_t opened) {
    for (; in_scope_.size() > opened; in_scope_.pop_back()) names_.erase(in_scope_.back());
  }

 private:
  std::unordered_map<std::string_view, std::pair<ValueId, int64_t>> names_;
  std::vector<std::string_view> in_scope_;
  std::vector<DeclaredType> types_;
};

}  // namespace tenzr::stablehlo
