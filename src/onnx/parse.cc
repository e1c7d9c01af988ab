// SPDX-License-Identifier: Apache-2.0
// Takes the weights out of the stream before protobuf sees them.

// Protobuf would put each into a string, which it grows by doubling. With the copy into an array,
// that made loading four times as slow, and held the weights twice.

#include "onnx/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/format.h"
#include "io/foreign_models.h"

namespace tenzr::onnx {
namespace {

namespace streams = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

// The fields that lead from a model to the elements of an initializer.
constexpr int kPath[] = {proto::ModelProto::kGraphFieldNumber,
                         proto::GraphProto::kInitializerFieldNumber,
                         proto::TensorProto::kRawDataFieldNumber};

// Copies the message at this depth of the path, without the raw data. False if it is damaged.
bool Strip(streams::CodedInputStream& in, size_t depth, std::string& lean,
           std::vector<RawData>& raw_data) {
  streams::StringOutputStream text(&lean);
  streams::CodedOutputStream out(&text);
  while (const uint32_t tag = in.ReadTag()) {
    int size = 0;
    if (tag != Wire::MakeTag(kPath[depth], Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&in, tag, &out)) return false;
    } else if (!in.ReadVarintSizeAsInt(&size) || size > in.BytesUntilLimit()) {
      return false;
    } else if (depth + 1 == std::size(kPath)) {
      raw_data.back() = {detail::Buffer::Allocate(size), size};
      if (!in.ReadRaw(raw_data.back().buffer.data(), size)) return false;
    } else {
      if (kPath[depth + 1] == proto::TensorProto::kRawDataFieldNumber) raw_data.emplace_back();
      const auto outer = in.PushLimit(size);
      std::string inner;
      if (!Strip(in, depth + 1, inner, raw_data) || in.BytesUntilLimit() > 0) return false;
      in.PopLimit(outer);
      Wire::WriteBytes(kPath[depth], inner, &out);
    }
  }
  return in.ConsumedEntireMessage();
}

}  // namespace

ParsedModel ParseModel(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();
  if (file.fail()) Fail("cannot read it: {}", std::strerror(errno));
  if (file.eof()) Fail("it is empty");
  std::error_code not_a_file;
  const uintmax_t size = std::filesystem::file_size(path, not_a_file);
  if (!not_a_file && size > INT32_MAX) {
    detail::RefuseForeignModel(path);
    Fail("it has {} bytes, and protobuf's limit is 2 GB; save its weights as external data", size);
  }
  constexpr int kBufferBytes = 64 << 10;
  streams::IstreamInputStream stream(&file, kBufferBytes);
  streams::CodedInputStream in(&stream);
  static_cast<void>(in.PushLimit(not_a_file ? INT32_MAX - 1 : static_cast<int>(size)));
  ParsedModel parsed;
  proto::ModelProto& model = parsed.model;
  std::string lean;
  const bool parses =
      Strip(in, 0, lean, parsed.raw_data) && !file.bad() && model.ParseFromString(lean);
  if (!parses || !model.has_graph()) detail::RefuseForeignModel(path);
  if (!parses) {
    Fail("it is cut short or damaged, or is not an ONNX file: its protobuf does not parse");
  }
  if (!model.has_graph()) Fail("it holds no graph; it is cut short, or is not an ONNX model");
  return parsed;
}

}  // namespace tenzr::onnx
