// SPDX-License-Identifier: Apache-2.0
// Finds a weight among the arguments of the transformations that are under way.

#include <unordered_map>
#include <utility>

#include "frontend/array_impl.h"
#include "tenzr/frontend/flat.h"

namespace tenzr::detail {
namespace {

thread_local ArgumentNames* innermost_names = nullptr;

}  // namespace

struct ArgumentNames::Table {
  std::unordered_map<const ArrayImpl*, size_t> positions;
  Arrays passed;
  std::vector<std::string> paths;
};

ArgumentNames::ArgumentNames(TreeRef passed, TreeRef given, bool is_reused)
    : passed_(passed),
      given_(given),
      is_reused_(is_reused),
      outer_(std::exchange(innermost_names, this)) {}

ArgumentNames::~ArgumentNames() { innermost_names = outer_; }

std::string ArgumentNames::OwnerOf(const Array& array) {
  const ArrayImpl* wanted = ArrayImpl::Of(array);
  std::string_view path;
  for (ArgumentNames* names = innermost_names; names != nullptr;
       names = names->is_reused_ ? nullptr : names->outer_) {
    if (!names->table_) {
      names->table_ =
          std::make_unique<Table>(Table{{}, Leaves(names->passed_), Paths(names->given_)});
      size_t position = 0;
      for (const Array& leaf : Leaves(names->given_))
        names->table_->positions.emplace(ArrayImpl::Of(leaf), position++);
    }
    const Table& table = *names->table_;
    const auto found = table.positions.find(wanted);
    if (found == table.positions.end()) continue;
    path = table.paths[found->second];
    wanted = ArrayImpl::Of(table.passed[found->second]);
  }
  // The first part is the argument's position, and the last the array's own field.
  const size_t first = path.find('.'), last = path.rfind('.');
  return first == last ? "" : std::string(path.substr(first + 1, last - first - 1));
}

}  // namespace tenzr::detail
