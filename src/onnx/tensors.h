// SPDX-License-Identifier: Apache-2.0
// ONNX's element types and stored tensors.
#pragma once

#include <string>

#include "io/file.h"
#include "tenzr/frontend/array.h"

namespace tenzr::onnx {

namespace proto {
class TensorProto;
}  // namespace proto

// From a TensorProto.DataType. Throws, giving the number, if Tenzr has no such type.
DType ElementType(int64_t number);

// Whether it is int4 or uint4. Tenzr holds their elements in bytes.
bool IsFourBits(int64_t number);
// The same as ElementType, but with int8 and uint8 for those.
DType HeldType(int64_t number);

struct RawData {
  detail::Buffer buffer;
  int64_t bytes = 0;
};

// External data is looked for in the folder of `model_path`, and nowhere else. If `raw` has a
// buffer, it stands for the message's raw data.
Array ReadTensor(const proto::TensorProto& tensor, const std::string& model_path,
                 const RawData& raw = {});

// Leaves the message with its name, shape and type.
void ClearElements(proto::TensorProto& tensor);
// The raw data that gives such a message the array's elements.
io::Bytes StoredBytes(const Array& array, const proto::TensorProto& tensor);

}  // namespace tenzr::onnx
