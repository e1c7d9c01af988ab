// SPDX-License-Identifier: Apache-2.0
// Follows each NaN of an interpreted run from where it came, to report those that matter.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "kernels/kernels.h"

namespace tenzr::backend::interpreter {

// While it lives, it is this thread's tracker.
class NanTracker {
 public:
  // A NaN in an input counts as a missing value, and no error, if `allows_missing` is set and only
  // elementwise ops touch it.
  NanTracker(const kernels::Tensors& inputs, const std::vector<std::string>& names,
             bool allows_missing);
  NanTracker(const NanTracker&) = delete;
  NanTracker& operator=(const NanTracker&) = delete;
  ~NanTracker();

  // Null outside a checked program.
  static NanTracker* Current();

  // After each op. Throws if it turned a NaN into a number.
  void Note(const Primitive& primitive, const kernels::Tensors& operands,
            const kernels::Tensors& results);
  // Staging makes a small captured array a constant.
  void NoteConstant(const kernels::Tensor& value);
  // After a copy of all or part of `from`.
  void NoteCopy(const kernels::Tensor& from, const kernels::Tensor& to);
  // Throws if a result holds a NaN that the run made, or was given.
  void CheckResults(const kernels::Tensors& results) const;

 private:
  struct Source {
    std::string text;
    bool is_missing_value = false;
    bool awaits_reader = false;  // Whether it is an input that no op has read yet.
  };
  struct Entry {
    detail::Buffer buffer;  // Held, so that its address is not used again.
    Source source;
  };

  // Null unless the tensor has a NaN from a known source.
  const Source* SourceOf(const kernels::Tensor& tensor) const;
  // The source of the first NaN of the result that is not meant.
  std::optional<Source> Blame(const Primitive& primitive, const kernels::Tensors& operands,
                              const kernels::Tensor& result) const;
  void Track(const kernels::Tensor& tensor, const Source& source);
  [[noreturn]] static void Report(const Source& source, std::string_view outcome);

  std::unordered_map<const std::byte*, Entry> entries_;
  size_t next_sweep_ = 0;
  bool allows_missing_;
  NanTracker* outer_;
};

// For an eager op, whose result's fate is not known: throws if it has a NaN and no operand does.
void CheckNoNewNan(const Primitive& primitive, const kernels::Tensors& operands,
                   const kernels::Tensors& results);

}  // namespace tenzr::backend::interpreter
