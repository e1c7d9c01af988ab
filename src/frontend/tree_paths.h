// SPDX-License-Identifier: Apache-2.0
// A visitor of trees that knows where it is, and the test for a blank setting.
#pragma once

#include "tenzr/frontend/tree.h"

namespace tenzr::detail {

class PathVisitor : public TreeVisitor {
 public:
  void Enter(size_t position, const char* names) final;
  void EnterKey(std::string_view key) final;
  void Leave() final;

 protected:
  ~PathVisitor() = default;
  // As in "layers.0.w".
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::vector<size_t> lengths_;
};

// Whether BlankSettings made it.
bool IsBlank(const Setting& setting);

}  // namespace tenzr::detail
