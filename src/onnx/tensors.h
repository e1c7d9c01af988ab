// SPDX-License-Identifier: Apache-2.0
// ONNX's element types and stored tensors.
#pragma once

#include <string>

#include "tenzr/frontend/array.h"

namespace tenzr::onnx {

namespace proto {
class TensorProto;
}  // namespace proto

// From a TensorProto.DataType. Throws, giving the number, if Tenzr has no such type.
DType ElementType(int64_t number);

struct RawData {
  detail::Buffer buffer;
  int64_t bytes = 0;
};

// External data is looked for in the folder of `model_path`, and nowhere else. If `raw` has a
// buffer, it stands for the message's raw data.
Array ReadTensor(const proto::TensorProto& tensor, const std::string& model_path,
                 const RawData& raw = {});

}  // namespace tenzr::onnx
