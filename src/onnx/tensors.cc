// SPDX-License-Identifier: Apache-2.0
// Reading a tensor's elements from raw bytes, a typed list or an external file, and giving them
// back.

#include "onnx/tensors.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/dispatch.h"
#include "common/format.h"
#include "onnx_schema.pb.h"

namespace tenzr::onnx {
namespace {

namespace fs = std::filesystem;

// Older schemas lack these types.
constexpr int64_t kUInt4 = 21, kInt4 = 22;

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

void ExpectStoredBytes(const ArrayType& type, uint64_t stored_bytes) {
  if (stored_bytes != type.NumBytes())
    Fail("{} takes {} bytes, but {} are stored", type, type.NumBytes(), stored_bytes);
}

// Sizes are checked first, so that a damaged shape cannot ask for more memory than the file holds.
detail::Tensor AllocateFor(const ArrayType& type, uint64_t stored_bytes) {
  ExpectStoredBytes(type, stored_bytes);
  return detail::Tensor::Allocate(type);
}

// An entry of the list holds `width` bytes of an element: narrow types are stored widened, and a
// complex number as two entries.
template <class List>
detail::Tensor FromList(const ArrayType& type, const List& list) {
  const size_t width = SizeOf(detail::RealOf(type.dtype));
  detail::Tensor tensor = AllocateFor(type, list.size() * width);
  for (int i = 0; i < list.size(); ++i) std::memcpy(tensor.data() + i * width, &list[i], width);
  return tensor;
}

bool IsWithin(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// Links are followed before the check. If the model is itself a link, as in Hugging Face's cache,
// the folder that it leads to counts too.
fs::path ExternalFile(const std::string& location, const std::string& model_path) {
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_path, error).parent_path(), error);
  const fs::path linked_folder = fs::canonical(model_path, error).parent_path();
  if (folder.empty() || linked_folder.empty()) Fail("cannot find the model's folder");
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.empty()) Fail("its external data has no location");
  if (relative.is_relative() && *relative.begin() != "..") {
    const fs::path file = fs::canonical(folder / relative, error);
    if (error) Fail("cannot read its external data '{}': {}", location, error.message());
    if (IsWithin(file, folder) || IsWithin(file, linked_folder)) return file;
  }
  Fail("its external data '{}' is outside the model's folder", location);
}

uint64_t ByteCount(const proto::StringStringEntryProto& entry) {
  const char* end = entry.value().data() + entry.value().size();
  uint64_t count = 0;
  const auto [stop, error] = std::from_chars(entry.value().data(), end, count);
  if (error != std::errc() || stop != end) {
    Fail("the {} of its external data is '{}', not a count of bytes", entry.key(), entry.value());
  }
  return count;
}

detail::Tensor FromExternal(const ArrayType& type, const proto::TensorProto& source,
                            const std::string& model_path) {
  std::string location;
  uint64_t offset = 0, length = type.NumBytes();
  for (const proto::StringStringEntryProto& entry : source.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = ByteCount(entry);
    if (entry.key() == "length") length = ByteCount(entry);
  }
  const fs::path path = ExternalFile(location, model_path);
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) Fail("cannot read its external data '{}': {}", location, error.message());
  if (offset > size || length > size - offset) {
    Fail("its external data '{}' is cut short: it has {} bytes, and {} are wanted from byte {}",
         location, size, length, offset);
  }
  detail::Tensor tensor = AllocateFor(type, length);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(offset).read(tensor.data<char>(), length)) {
    Fail("cannot read its external data '{}': {}", location, std::strerror(errno));
  }
  return tensor;
}

detail::Tensor ElementsOf(const ArrayType& type, const proto::TensorProto& source,
                          const std::string& model_path, const RawData& raw) {
  if (source.data_location() == proto::TensorProto::EXTERNAL) {
    return FromExternal(type, source, model_path);
  }
  if (raw.buffer) {
    ExpectStoredBytes(type, raw.bytes);
    return {type, raw.buffer};
  }
  if (source.has_raw_data()) {
    detail::Tensor tensor = AllocateFor(type, source.raw_data().size());
    std::ranges::copy(source.raw_data(), tensor.data<char>());
    return tensor;
  }
  switch (detail::RealOf(type.dtype)) {
    case DType::kFloat32:
      return FromList(type, source.float_data());
    case DType::kFloat64:
      return FromList(type, source.double_data());
    case DType::kInt64:
      return FromList(type, source.int64_data());
    case DType::kUInt32:
    case DType::kUInt64:
      return FromList(type, source.uint64_data());
    default:
      return FromList(type, source.int32_data());
  }
}

// A byte holds two elements, the first in its low half.
detail::Tensor FromHalfBytes(const ArrayType& type, const detail::Tensor& packed) {
  detail::Tensor tensor = detail::Tensor::Allocate(type);
  const int sign = type.dtype == DType::kInt8 ? 8 : 0;
  const uint8_t* bytes = packed.data<uint8_t>();
  int8_t* elements = tensor.data<int8_t>();
  for (int64_t i = 0, count = tensor.size(); i < count; ++i)
    elements[i] = static_cast<int8_t>((((bytes[i / 2] >> (i % 2 * 4)) & 15) ^ sign) - sign);
  return tensor;
}

}  // namespace

DType ElementType(int64_t number) {
  using Stored = proto::TensorProto;
  constexpr std::pair<int64_t, DType> kTypes[] = {
      {Stored::BOOL, DType::kBool},
      {Stored::INT8, DType::kInt8},
      {Stored::INT16, DType::kInt16},
      {Stored::INT32, DType::kInt32},
      {Stored::INT64, DType::kInt64},
      {Stored::UINT8, DType::kUInt8},
      {Stored::UINT16, DType::kUInt16},
      {Stored::UINT32, DType::kUInt32},
      {Stored::UINT64, DType::kUInt64},
      {Stored::FLOAT16, DType::kFloat16},
      {Stored::BFLOAT16, DType::kBFloat16},
      {Stored::FLOAT, DType::kFloat32},
      {Stored::DOUBLE, DType::kFloat64},
      {Stored::COMPLEX64, DType::kComplex64},
      {Stored::COMPLEX128, DType::kComplex128},
  };
  for (const auto& [known, dtype] : kTypes) {
    if (known == number) return dtype;
  }
  Fail("the element type {}{} is not supported", number,
       number == Stored::STRING ? " (string)" : "");
}

bool IsFourBits(int64_t number) { return number == kUInt4 || number == kInt4; }

DType HeldType(int64_t number) {
  return number == kInt4 ? DType::kInt8 : number == kUInt4 ? DType::kUInt8 : ElementType(number);
}

Array ReadTensor(const proto::TensorProto& tensor, const std::string& model_path,
                 const RawData& raw) {
  const DType dtype = HeldType(tensor.data_type());
  const ArrayType type{Ints(tensor.dims().begin(), tensor.dims().end()), dtype};
  if (IsFourBits(tensor.data_type())) {
    const ArrayType packed = {{(type.shape.NumElements() + 1) / 2}, DType::kUInt8};
    return Array(FromHalfBytes(type, ElementsOf(packed, tensor, model_path, raw)));
  }
  const detail::Tensor elements = ElementsOf(type, tensor, model_path, raw);
  io::NormalizeBooleans(elements);
  return Array(elements);
}

void ClearElements(proto::TensorProto& tensor) {
  tensor.clear_raw_data();
  tensor.clear_float_data();
  tensor.clear_double_data();
  tensor.clear_int32_data();
  tensor.clear_int64_data();
  tensor.clear_uint64_data();
  tensor.clear_external_data();
  tensor.clear_data_location();
}

io::Bytes StoredBytes(const Array& array, const proto::TensorProto& tensor) {
  const io::Bytes held = Dispatch(array.dtype(), [&]<class T>(T) {
    const auto owner = std::make_shared<const Array>(array);
    const std::span<const T> elements = owner->template View<T>();
    return io::Bytes{{reinterpret_cast<const char*>(elements.data()), elements.size_bytes()},
                     owner};
  });
  if (!IsFourBits(tensor.data_type())) return held;
  const auto packed = std::make_shared<std::string>((held.data.size() + 1) / 2, '\0');
  for (size_t i = 0; i < held.data.size(); ++i)
    (*packed)[i / 2] |= static_cast<char>((held.data[i] & 15) << (i % 2 * 4));
  return {*packed, packed};
}

}  // namespace tenzr::onnx
