// SPDX-License-Identifier: Apache-2.0
// What an Array points to.
#pragma once

#include <mutex>
#include <optional>

#include "backend/backend.h"
#include "tenzr/frontend/tree.h"
#include "txpr/op_table.h"

namespace tenzr {

using detail::Arrays;
struct TraceState;

namespace detail {

// A tracer derives from this to add what it knows about each of its values.
struct ArrayImpl {
  explicit ArrayImpl(backend::Value contents) : value(std::move(contents)) {}

  // Null for Array().
  static ArrayImpl* Of(const Array& array) { return array.impl_.get(); }
  static Array Wrap(std::shared_ptr<ArrayImpl> impl) {
    Array array;
    array.impl_ = std::move(impl);
    return array;
  }
  static bool IsUnshared(const Array& array) { return array.impl_.use_count() == 1; }

  // The elements, fetched from the device or written out on first use.
  const Tensor& DenseOnHost();

  backend::Value value;  // Only a type when traced.
  std::shared_ptr<const TraceState> trace;

 private:
  std::mutex mutex_;
  std::optional<Tensor> dense_;
};

}  // namespace detail

// A fault in how a function is written. Unlike other errors, it is not put off until a call takes
// the path on which it arose.
class StructureError : public Error {
 public:
  using Error::Error;
};

// Transformations use Array() for a zero tangent, and for the operand that a transpose solves for.
inline bool IsNull(const Array& array) { return detail::ArrayImpl::Of(array) == nullptr; }

// Explains why a traced value has turned up where its tracer is not active.
[[noreturn]] void FailOnStrayValue(const Array& traced);

// Those that are inline are so because every call of a Jit runs them on each leaf.
inline Array ArrayOf(backend::Value&& value) {
  return detail::ArrayImpl::Wrap(std::make_shared<detail::ArrayImpl>(std::move(value)));
}
// The contents of an array that is not traced.
inline backend::Value& ContentsOf(const Array& array) {
  detail::ArrayImpl& impl = *detail::ArrayImpl::Of(array);
  if (impl.trace) FailOnStrayValue(array);
  return impl.value;
}
// The elements of a broadcast, or of an array on a device, dense on the host.
detail::Tensor WrittenOutForCall(const Array& array);
// The contents as an input of `executable`.
inline backend::Value InputFor(const backend::Executable& executable, const Array& array) {
  const backend::Value& value = ContentsOf(array);
  const bool is_plain = !value.device && value.tensor.IsDense();
  if (is_plain || !executable.WritesOut(value)) return value;
  return {WrittenOutForCall(array)};
}
// The contents, moved out if no other handle sees them.
backend::Value TakeValue(Array array);
// The dense elements. Throws, naming `op`, for a traced array whose value is not known.
const detail::Tensor& ReadTensor(const char* op, const Array& array);

Types TypesOf(const Arrays& arrays);

}  // namespace tenzr
