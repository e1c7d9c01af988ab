// SPDX-License-Identifier: Apache-2.0
// Making and reading arrays.

#include <cstring>
#include <ostream>

#include "common/format.h"
#include "common/print.h"
#include "frontend/tracer.h"
#include "kernels/kernels.h"

namespace tenzr {

using detail::ArrayImpl;
using detail::Tensor;

const Tensor& ArrayImpl::DenseOnHost() {
  if (!value.device && value.tensor.IsDense()) return value.tensor;
  const std::lock_guard lock(mutex_);
  if (!dense_) dense_ = value.device ? backend::ToHost(value) : kernels::WrittenOut(value.tensor);
  return *dense_;
}

Tensor WrittenOutForCall(const Array& array) {
  // A small copy is kept for the next call. A large one would hold on to memory, and its block
  // comes from the allocator's pool; and borrowed elements may have changed.
  constexpr int64_t kMaxKeptBytes = 64 << 10;
  ArrayImpl& impl = *ArrayImpl::Of(array);
  const Tensor& tensor = impl.value.tensor;
  const bool keeps =
      impl.value.device || (tensor.type.NumBytes() < kMaxKeptBytes && tensor.buffer.IsOwned());
  return keeps ? impl.DenseOnHost() : kernels::WrittenOut(tensor);
}

backend::Value TakeValue(Array array) {
  backend::Value& value = ContentsOf(array);
  if (!ArrayImpl::IsUnshared(array)) return value;
  // Orders the reads of whichever thread last let go of the array before our writes.
  std::atomic_thread_fence(std::memory_order_acquire);
  return std::move(value);
}

const Tensor& ReadTensor(const char* op, const Array& array) {
  if (IsNull(array)) Fail("{}: the array holds nothing", op);
  detail::NoteRead(array);
  const Array& known = KnownValue(array);
  if (known.IsSymbolic()) {
    Fail(
        "{}: this {} is traced by Jit, Vmap or a loop, so it has no value to read; keep it an "
        "Array, test it with `if`, Cond or Where, loop with While, or print it with DebugPrint",
        op, array.type());
  }
  return ArrayImpl::Of(known)->DenseOnHost();
}

Types TypesOf(const Arrays& arrays) {
  Types types;
  types.reserve(arrays.size());
  for (const Array& array : arrays) types.push_back(array.type());
  return types;
}

Array::Array(Tensor tensor)
    : impl_(std::make_shared<ArrayImpl>(backend::Value{std::move(tensor)})) {}

const ArrayType& Array::type() const& {
  if (!impl_) Fail("Array: it holds nothing; it was default-constructed or moved from");
  if (detail::num_open_watches.load(std::memory_order_relaxed) != 0) detail::NoteRead(*this);
  return impl_->value.tensor.type;
}

bool Array::IsSymbolic() const { return impl_ && impl_->trace; }

Array::operator bool() const {
  CheckOneElement("operator bool");
  return Truth(*this);
}

void Array::CheckCount(const char* op, size_t count, const Shape& shape) {
  if (count != shape.NumElements()) {
    Fail("{}: shape {} has {} elements, but there are {}", op, shape, shape.NumElements(), count);
  }
}

void Array::CheckOneElement(const char* op) const {
  if (shape().NumElements() != 1) {
    Fail("{}: expected one element, got {}; index it, or reduce it with Sum, Any or All", op,
         type());
  }
}

Tensor Array::Converted(const char* op, DType to) const {
  const ArrayType wanted{shape(), to};
  const Tensor& tensor = ReadTensor(op, *this);
  if (dtype() == to) return tensor;
  return kernels::Dense(
      kernels::Apply({OpCode::kConvert, ConvertAttrs{to}}, {tensor}, {wanted})[0]);
}

void Array::Read(const char* op, DType to, void* out, size_t count) const {
  CheckCount(op, count, shape());
  const Tensor tensor = Converted(op, to);
  if (count > 0) std::memmove(out, tensor.data(), tensor.type.NumBytes());
}

std::ostream& operator<<(std::ostream& out, const Array& array) {
  if (IsNull(array)) return out << "Array()";
  const Array& known = KnownValue(array);
  if (known.IsSymbolic()) return out << "Traced<" << array.type() << ">";
  ArrayImpl& impl = *ArrayImpl::Of(known);
  return out << NumpyText(impl.value.device ? impl.DenseOnHost() : impl.value.tensor,
                          FloatStyle::Of(out));
}

}  // namespace tenzr
