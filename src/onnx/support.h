// SPDX-License-Identifier: Apache-2.0
// What each node of a file refers to: a rule, one of the file's own functions, or neither.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "onnx_schema.pb.h"

namespace tenzr::onnx {

// That of its first output, if the file gives it none.
std::string NameOf(const proto::NodeProto& node);
// As Rule::op.
std::string OpOf(const proto::NodeProto& node);

// The version of the standard ops. Throws if it is too old.
using Opsets = google::protobuf::RepeatedPtrField<proto::OperatorSetIdProto>;
int64_t StandardOpset(const Opsets& opsets);

class LocalFunctions {
 public:
  explicit LocalFunctions(const proto::ModelProto& model);

  // Null if the node calls none of them.
  const proto::FunctionProto* CalledBy(const proto::NodeProto& node) const;

 private:
  // By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, const proto::FunctionProto*> all_;
};

// Throws with a list of all that has no rule, in the graph and in the functions that it calls.
void RefuseUnsupported(const proto::GraphProto& graph, const LocalFunctions& functions);

}  // namespace tenzr::onnx
