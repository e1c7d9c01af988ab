// SPDX-License-Identifier: Apache-2.0
// Writing a model: its skeleton, with the elements put back into each tensor.
//
// The initializers of the main graph are written straight from their arrays, so saving needs no
// second copy of them. That means writing by hand the three levels of fields that parse.cc reads.

#include "onnx/save.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <filesystem>

#include "common/format.h"
#include "io/file.h"
#include "onnx/tensors.h"
#include "onnx_schema.pb.h"

namespace tenzr::onnx {
namespace {

// Smaller tensors stay in the model's own file, where shape inference can read them.
constexpr size_t kMinExternalBytes = 1024;
// ONNX Runtime maps external data that starts on a page.
constexpr size_t kExternalAlignment = 4096;

// Lists every stored tensor, in a fixed order that starts with the main graph's initializers.
struct TensorList {
  explicit TensorList(proto::ModelProto& model) {
    Add(*model.mutable_graph());
    for (proto::FunctionProto& function : *model.mutable_functions()) {
      for (proto::AttributeProto& fallback : *function.mutable_attribute_proto()) Add(fallback);
      for (proto::NodeProto& node : *function.mutable_node()) Add(node);
    }
  }

  void Add(proto::GraphProto& graph) {
    for (proto::TensorProto& tensor : *graph.mutable_initializer()) all.push_back(&tensor);
    for (proto::NodeProto& node : *graph.mutable_node()) Add(node);
  }
  void Add(proto::NodeProto& node) {
    for (proto::AttributeProto& attribute : *node.mutable_attribute()) Add(attribute);
  }
  void Add(proto::AttributeProto& attribute) {
    if (attribute.has_t()) all.push_back(attribute.mutable_t());
    if (attribute.has_g()) Add(*attribute.mutable_g());
  }

  std::vector<proto::TensorProto*> all;
};

// What comes before a field of bytes, or a message, of this size.
std::string FieldHead(int number, uint64_t size) {
  using google::protobuf::internal::WireFormatLite;
  std::string head;
  {
    google::protobuf::io::StringOutputStream text(&head);
    google::protobuf::io::CodedOutputStream out(&text);
    out.WriteTag(WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED));
    out.WriteVarint64(size);
  }
  return head;
}

class Writer {
 public:
  Writer(const Skeleton& skeleton, const Data& values) {
    if (!model_.ParseFromString(skeleton.protobuf)) Fail("its graph does not parse");
    tensors_ = TensorList(model_).all;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const auto* value = std::get_if<int64_t>(&skeleton.homes[i]);
      const auto* array = value != nullptr ? &std::get<Array>(values[*value])
                                           : std::get_if<Array>(&skeleton.homes[i]);
      elements_.push_back(array == nullptr ? io::Bytes() : StoredBytes(*array, *tensors_[i]));
      is_inline_.push_back(array != nullptr);
    }
  }

  void Write(const std::string& path) {
    // The fields round a tensor's elements take fewer bytes than this, with their growth above
    // them.
    constexpr uint64_t kOverhead = 256;
    uint64_t size = model_.ByteSizeLong();
    for (const io::Bytes& bytes : elements_) size += bytes.data.size() + kOverhead;
    if (size <= INT32_MAX) return WriteModel(path);
    // The model that is being replaced may need a file of the usual name, until the very end.
    std::string data = path + ".data";
    for (int i = 1; std::filesystem::is_symlink(data) || std::filesystem::exists(data); ++i)
      data = Format("{}.{}.data", path, i);
    WriteExternalData(data);
    try {
      WriteModel(path);
    } catch (...) {
      std::error_code ignored;
      std::filesystem::remove(data, ignored);
      throw;
    }
  }

 private:
  void WriteExternalData(const std::string& path) {
    const std::string zeros(kExternalAlignment, '\0');
    std::vector<std::string_view> pieces;
    size_t offset = 0;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const std::string_view bytes = elements_[i].data;
      if (bytes.size() < kMinExternalBytes) continue;
      const auto note = [&](const char* key, const std::string& value) {
        proto::StringStringEntryProto& entry = *tensors_[i]->add_external_data();
        entry.set_key(key);
        entry.set_value(value);
      };
      note("location", std::filesystem::path(path).filename());
      note("offset", std::to_string(offset));
      note("length", std::to_string(bytes.size()));
      tensors_[i]->set_data_location(proto::TensorProto::EXTERNAL);
      is_inline_[i] = false;
      const size_t padding = -bytes.size() % kExternalAlignment;
      pieces.insert(pieces.end(), {bytes, std::string_view(zeros).substr(0, padding)});
      offset += bytes.size() + padding;
    }
    io::ReplaceFile(path, pieces);
  }

  void WriteModel(const std::string& path) {
    const size_t count = model_.graph().initializer_size();
    for (size_t i = count; i < tensors_.size(); ++i) {
      if (is_inline_[i]) tensors_[i]->set_raw_data(std::string(elements_[i].data));
    }
    std::vector<std::string> heads(count);
    std::vector<std::string_view> pieces(1);
    uint64_t size = 0;
    for (size_t i = 0; i < count; ++i) {
      const std::string_view bytes = is_inline_[i] ? elements_[i].data : "";
      std::string fields = tensors_[i]->SerializeAsString();
      if (is_inline_[i]) fields += FieldHead(proto::TensorProto::kRawDataFieldNumber, bytes.size());
      heads[i] =
          FieldHead(proto::GraphProto::kInitializerFieldNumber, fields.size() + bytes.size()) +
          fields;
      pieces.insert(pieces.end(), {heads[i], bytes});
      size += heads[i].size() + bytes.size();
    }
    model_.mutable_graph()->clear_initializer();
    const std::string graph = model_.graph().SerializeAsString();
    model_.clear_graph();
    const std::string start = model_.SerializeAsString() +
                              FieldHead(proto::ModelProto::kGraphFieldNumber, graph.size() + size) +
                              graph;
    if (start.size() + size > INT32_MAX) Fail("its graph alone is over protobuf's limit of 2 GB");
    pieces[0] = start;
    io::ReplaceFile(path, pieces);
  }

  proto::ModelProto model_;
  // These are in step.
  std::vector<proto::TensorProto*> tensors_;
  std::vector<io::Bytes> elements_;
  std::vector<bool> is_inline_;  // Whether the elements are to be the tensor's raw data.
};

}  // namespace

Skeleton SkeletonOf(proto::ModelProto& model, const HomesByTensor& homes, const std::string& path) {
  Skeleton skeleton;
  for (proto::TensorProto* tensor : TensorList(model).all) {
    Skeleton::Home& home = skeleton.homes.emplace_back();
    if (const auto found = homes.find(tensor); found != homes.end()) {
      home = found->second;
    } else if (tensor->data_location() == proto::TensorProto::EXTERNAL) {
      home = ReadTensor(*tensor, path);
    }
    if (home.index() != 0) ClearElements(*tensor);
  }
  skeleton.protobuf = model.SerializeAsString();
  return skeleton;
}

void SaveGraph(const Graph& graph, const Weights& weights, const std::string& path) {
  try {
    Writer(graph.skeleton, Sources(graph, weights)).Write(path);
  } catch (const Error& error) {
    Fail("Save: {}: {}", path, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("Save: {}: {}", path, error.code().message());
  }
}

}  // namespace tenzr::onnx
