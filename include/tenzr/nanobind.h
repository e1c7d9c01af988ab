// SPDX-License-Identifier: Apache-2.0
// Array as an argument and a result of the functions that an extension binds with nanobind.
//
// An argument takes any array on the CPU that has DLPack or the buffer protocol, such as NumPy's,
// JAX's or PyTorch's. If it is row-major and aligned, its memory is shared, and must not change
// while the Array is in use. A result is a read-only NumPy array that shares the Array's memory.
// A masked array is refused, and so is a tensor that needs resolve_conj() or resolve_neg(). An
// Error reaches Python as a RuntimeError.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "tenzr/frontend/dlpack.h"

namespace tenzr::detail {

// The layout of DLManagedTensor, so that an extension does not need DLPack's header.
struct ManagedTensor {
  nanobind::dlpack::dltensor tensor;
  void* context;
  void (*deleter)(ManagedTensor* self);
};

// Whether its memory does not hold its values, as for a masked array or a lazy view of PyTorch's.
inline bool HasHiddenMeaning(nanobind::handle array) {
  const auto says = [&](const char* method) {
    return nanobind::hasattr(array, method) && array.attr(method)().ptr() == Py_True;
  };
  return nanobind::hasattr(array, "_mask") || says("is_conj") || says("is_neg");
}

}  // namespace tenzr::detail

namespace nanobind::detail {

template <>
struct type_caster<tenzr::Array> {
  NB_TYPE_CASTER(tenzr::Array, const_name("numpy.ndarray"))

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept try {
    using Source = ndarray<ro, device::cpu>;
    struct Loan {
      Source array;
      tenzr::detail::ManagedTensor managed;
    };
    make_caster<Source> caster;
    if (source.is_none() || tenzr::detail::HasHiddenMeaning(source) ||
        !caster.from_python(source, flags, cleanup))
      return false;
    auto loan = std::make_unique<Loan>(Loan{std::move(caster.value), {}});
    dlpack::dltensor& tensor = loan->managed.tensor;
    tensor.data = const_cast<void*>(loan->array.data());
    tensor.device.device_type = device::cpu::value;
    tensor.ndim = static_cast<int32_t>(loan->array.ndim());
    tensor.dtype = loan->array.dtype();
    tensor.shape = const_cast<int64_t*>(loan->array.shape_ptr());
    tensor.strides = const_cast<int64_t*>(loan->array.stride_ptr());
    loan->managed.context = loan.get();
    loan->managed.deleter = [](auto* self) { delete static_cast<Loan*>(self->context); };
    value = tenzr::FromDlpack(reinterpret_cast<DLManagedTensor*>(&loan->managed));
    static_cast<void>(loan.release());
    return true;
  } catch (const std::exception&) {
    return false;
  }

  static handle from_cpp(const tenzr::Array& array, rv_policy /*policy*/,
                         cleanup_list* cleanup) noexcept try {
    using tenzr::detail::ManagedTensor;
    using Result = ndarray<numpy, ro, device::cpu>;
    if (array.dtype() == tenzr::DType::kBFloat16) {
      PyErr_SetString(PyExc_TypeError, "NumPy has no bfloat16; convert the result to float32");
      return {};
    }
    auto* managed = reinterpret_cast<ManagedTensor*>(tenzr::ToDlpack(array));
    const capsule owner(managed, [](void* self) noexcept {
      static_cast<ManagedTensor*>(self)->deleter(static_cast<ManagedTensor*>(self));
    });
    const dlpack::dltensor& tensor = managed->tensor;
    const std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.ndim);
    const Result result(tensor.data, shape.size(), shape.data(), owner, nullptr, tensor.dtype);
    return make_caster<Result>::from_cpp(result, rv_policy::reference, cleanup);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return {};
  }
};

}  // namespace nanobind::detail
