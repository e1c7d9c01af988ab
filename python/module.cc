// SPDX-License-Identifier: Apache-2.0
// tenzr._core: compiled functions of NumPy arrays. The package's Python builds on it.
//
// Arrays go through NumPy's C API, and not through DLPack as in tenzr/nanobind.h. That takes a
// fraction of the time, and it also carries bfloat16.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

#include <cstring>
#include <functional>

#include "tenzr/frontend/trace.h"
#include "tenzr/library/library.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "tenzr/transforms/jit.h"
#if TENZR_HAS_ONNX
#include "tenzr/onnx/onnx.h"
#endif

namespace tenzr::python {
namespace {

namespace nb = nanobind;
using Arrays = std::vector<Array>;
using detail::Buffer;
using detail::Tensor;

// Up to this size, copying a result is quicker than handing its buffer over.
constexpr int64_t kCopiedBytes = 512;

// In the order of DType. NumPy itself has no bfloat16.
constexpr int kTypeNumbers[] = {NPY_BOOL,    NPY_INT8,      NPY_INT16,     NPY_INT32,
                                NPY_INT64,   NPY_UINT8,     NPY_UINT16,    NPY_UINT32,
                                NPY_UINT64,  NPY_FLOAT16,   NPY_NOTYPE,    NPY_FLOAT32,
                                NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  // Before 3.14, Python ends a daemon thread that comes back during shutdown by unwinding its
  // stack, which would abort the process here. So the thread waits for the exit, as in 3.14.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// A new reference, which NumPy's functions take over.
PyArray_Descr* NewDescriptor(DType dtype) {
  if (dtype != DType::kBFloat16)
    return PyArray_DescrFromType(kTypeNumbers[static_cast<int>(dtype)]);
  const nb::object type = nb::module_::import_("ml_dtypes").attr("bfloat16");
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(type.ptr(), &descriptor) == 0) throw nb::python_error();
  return descriptor;
}

DType DTypeOfInput(nb::handle array, size_t position) {
  const int number = PyArray_TYPE(AsArray(array));
  const int usual = number == NPY_LONGLONG    ? NPY_INT64
                    : number == NPY_ULONGLONG ? NPY_UINT64
                                              : number;
  const int* const found = std::ranges::find(kTypeNumbers, usual);
  if (found != std::end(kTypeNumbers)) return static_cast<DType>(found - kTypeNumbers);
  const std::string name = nb::str("{}").format(array.attr("dtype")).c_str();
  if (name == "bfloat16") return DType::kBFloat16;
  nb::raise_type_error("input %zu has the dtype %s, which Tenzr does not have", position,
                       name.c_str());
}

// The object itself if it is a row-major and aligned array of this type, and otherwise a copy.
nb::object Conformed(nb::handle object, DType dtype) {
  if (PyArray_CheckExact(object.ptr()) && PyArray_ISCARRAY_RO(AsArray(object)) &&
      PyArray_TYPE(AsArray(object)) == kTypeNumbers[static_cast<int>(dtype)]) {
    return nb::borrow(object);
  }
  return Checked(PyArray_FromAny(object.ptr(), NewDescriptor(dtype), 0, 0,
                                 NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST, nullptr));
}

// It is valid only while the caller holds the NumPy array.
Array Borrowed(nb::handle object, DType dtype) {
  PyArrayObject* array = AsArray(object);
  const Ints dims(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
  return Array(Tensor{{dims, dtype}, Buffer::Wrap(PyArray_DATA(array), nullptr)});
}

template <class... T>
Buffer BufferAs(const Array& array) {
  Buffer buffer;
  ((array.dtype() == DTypeOf<T>() && (buffer = Array(array).View<T>().owner)) || ...);
  return buffer;
}

// The elements on the host, in row-major order.
Tensor TensorOf(const Array& array) {
  return {
      array.type(),
      BufferAs<float, double, int32_t, int64_t, bool, int8_t, int16_t, uint8_t, uint16_t, uint32_t,
               uint64_t, Float16, BFloat16, std::complex<float>, std::complex<double>>(array)};
}

// A writable array that shares its memory with nothing else. A result may be an input, a constant
// of the program, or another result, and is then copied.
nb::object ToNumpy(Tensor tensor) {
  const int64_t bytes = tensor.type.NumBytes();
  const bool is_copied = bytes <= kCopiedBytes || !tensor.buffer.IsExclusive();
  npy_intp dims[NPY_MAXDIMS];
  const size_t rank = tensor.dims().size();
  if (rank > NPY_MAXDIMS) throw Error("a result has more axes than NumPy allows");
  std::ranges::copy(tensor.dims(), dims);
  nb::object array = Checked(PyArray_NewFromDescr(
      &PyArray_Type, NewDescriptor(tensor.type.dtype), static_cast<int>(rank), dims, nullptr,
      is_copied ? nullptr : tensor.data(), is_copied ? 0 : NPY_ARRAY_CARRAY, nullptr));
  if (is_copied) {
    if (bytes > 0) std::memcpy(PyArray_DATA(AsArray(array)), tensor.data(), bytes);
    return array;
  }
  nb::capsule owner(new Buffer(std::move(tensor.buffer)),
                    [](void* buffer) noexcept { delete static_cast<Buffer*>(buffer); });
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) != 0) throw nb::python_error();
  return array;
}

class Function {
 public:
  using Body = std::function<Arrays(const Arrays&)>;

  // The inputs are converted to `dtypes`. If that is empty, they must be NumPy arrays.
  Function(Body body, const JitOptions& options, std::vector<DType> dtypes = {})
      : jitted_(std::move(body), options), dtypes_(std::move(dtypes)) {}

  nb::list Run(const nb::list& objects) const {
    const size_t count = objects.size();
    if (!dtypes_.empty() && count != dtypes_.size())
      nb::raise_type_error("expected %zu inputs, got %zu", dtypes_.size(), count);
    std::vector<nb::object> held;
    Arrays inputs;
    held.reserve(count);
    inputs.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const nb::object object = objects[i];
      if (dtypes_.empty() && !PyArray_Check(object.ptr()))
        nb::raise_type_error("input %zu is not a NumPy array", i);
      const DType dtype = dtypes_.empty() ? DTypeOfInput(object, i) : dtypes_[i];
      inputs.push_back(Borrowed(held.emplace_back(Conformed(object, dtype)), dtype));
    }
    std::vector<Tensor> results;
    {
      const WithoutGil released;
      const Arrays arrays = jitted_(inputs);
      results.reserve(arrays.size());
      for (const Array& array : arrays) results.push_back(TensorOf(array));
    }
    nb::list list;
    for (Tensor& result : results) list.append(ToNumpy(std::move(result)));
    return list;
  }

 private:
  Jitted<Body> jitted_;
  std::vector<DType> dtypes_;
};

bool IsWeak(nb::handle jax_array) {
  static PyObject* const kName = PyUnicode_InternFromString("weak_type");
  return nb::cast<bool>(nb::getattr(jax_array, nb::handle(kName)));
}

// Bytes that tell the leaves' shapes and types apart, or None unless each leaf is exactly a NumPy
// array or a Python number. Leaves of `jax_types` become NumPy arrays first, unless they are weak.
nb::object Signature(nb::list leaves, const nb::set& jax_types) {
  std::vector<intptr_t> words;
  words.reserve(4 * leaves.size());
  for (size_t i = 0; i < leaves.size(); ++i) {
    nb::object leaf = leaves[i];
    if (!PyArray_CheckExact(leaf.ptr()) && jax_types.contains(leaf.type())) {
      if (IsWeak(leaf)) return nb::none();
      leaf = Checked(PyArray_FromAny(leaf.ptr(), nullptr, 0, 0, NPY_ARRAY_ENSUREARRAY, nullptr));
      leaves[i] = leaf;
    }
    PyObject* object = leaf.ptr();
    if (PyArray_CheckExact(object)) {
      PyArrayObject* array = AsArray(leaf);
      words.push_back(reinterpret_cast<intptr_t>(PyArray_DESCR(array)->typeobj));
      words.push_back(PyArray_NDIM(array));
      words.insert(words.end(), PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
    } else if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
               PyComplex_CheckExact(object)) {
      words.push_back(reinterpret_cast<intptr_t>(Py_TYPE(object)));
    } else {
      return nb::none();
    }
  }
  return nb::bytes(words.data(), words.size() * sizeof(intptr_t));
}

JitOptions MakeOptions(const std::string& math, const std::string& precision, int threads) {
  if (math != "strict" && math != "fast")
    throw std::invalid_argument("math must be 'strict' or 'fast', got '" + math + "'");
  if (precision != "full" && precision != "bfloat16" && precision != "int8") {
    throw std::invalid_argument("precision must be 'full', 'bfloat16' or 'int8', got '" +
                                precision + "'");
  }
  return {.threads = threads,
          .math = math == "fast" ? Math::kFast : Math::kStrict,
          .precision = precision == "bfloat16" ? Precision::kBFloat16
                       : precision == "int8"   ? Precision::kInt8
                                               : Precision::kFull};
}

std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

Txpr Import(const nb::bytes& text) {
  const std::string_view view = ViewOf(text);
  const WithoutGil released;
  return FromStablehlo(view);
}

Function OfStablehlo(const nb::bytes& text, const JitOptions& options, bool converts) {
  const Program program = Import(text);
  std::vector<DType> dtypes;
  if (converts) {
    for (const ArrayType& type : program->InputTypes()) dtypes.push_back(type.dtype);
  }
  return {[program](const Arrays& inputs) { return Eval(*program, inputs); }, options,
          std::move(dtypes)};
}

Function OfSymbolicStablehlo(const nb::bytes& text, const JitOptions& options) {
  const auto body = [text = std::string(ViewOf(text))](const Arrays& inputs) {
    std::vector<Shape> shapes;
    for (const Array& input : inputs) shapes.push_back(input.shape());
    return Eval(FromStablehloWithShapes(text, shapes), inputs);
  };
  return {body, options};
}

// The function, the names of its inputs, and those of its outputs.
nb::tuple OfOnnx([[maybe_unused]] const nb::bytes& path, [[maybe_unused]] const JitOptions& options,
                 [[maybe_unused]] int64_t seed) {
#if TENZR_HAS_ONNX
  const onnx::Model model = [seed, file = std::string(ViewOf(path))] {
    const WithoutGil released;
    onnx::Model loaded = onnx::Model::Load(file);
    loaded.key = random::Key(seed);
    return loaded;
  }();
  return nb::make_tuple(Function(model, options), model.input_names(), model.output_names());
#else
  throw Error("this build cannot read ONNX; build Tenzr with protobuf and ONNX's schema installed");
#endif
}

void Export(const nb::bytes& text, const nb::bytes& folder, const std::string& name,
            const JitOptions& options, const std::string& target, const std::string& cpu,
            bool casadi, const std::string& casadi_int) {
  const std::vector<LibraryFunction> functions = {{"", Import(text)}};
  const std::string path(ViewOf(folder));
  const WithoutGil released;
  ExportLibrary(path, name, functions,
                {target, cpu, options.math, casadi, casadi_int, options.precision});
}

// A message may quote a path or a damaged file, and so need not be UTF-8.
void TranslateError(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "replace"));
    if (message.is_valid()) PyErr_SetObject(static_cast<PyObject*>(type), message.ptr());
  }
}

void Define(nb::module_& module) {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
  // A function that is alive at exit, in a daemon thread or in one of JAX's caches, is no fault.
  nb::set_leak_warnings(false);

  nb::object error = Checked(PyErr_NewExceptionWithDoc(
      "tenzr.Error", "A program or an input that Tenzr refuses.", PyExc_RuntimeError, nullptr));
  module.attr("Error") = error;
  nb::register_exception_translator(TranslateError, error.release().ptr());
  module.attr("version") = TENZR_VERSION;

  nb::class_<JitOptions>(module, "Options").doc() = "What options() returns.";
  nb::class_<Function>(module, "Function").def("run", &Function::Run);
  module.def("options", MakeOptions);
  module.def("signature", Signature);
  module.def("of_stablehlo", OfStablehlo);
  module.def("of_symbolic_stablehlo", OfSymbolicStablehlo);
  module.def("of_onnx", OfOnnx);
  module.def("export_library", Export);
}

}  // namespace
}  // namespace tenzr::python

NB_MODULE(_core, module) { tenzr::python::Define(module); }
