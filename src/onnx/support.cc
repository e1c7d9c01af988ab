// SPDX-License-Identifier: Apache-2.0
// Looking up a node's op, and listing the ops of a file that are not supported.

#include "onnx/support.h"

#include <set>

#include "onnx/rules.h"

namespace tenzr::onnx {
namespace {

constexpr int64_t kOldestOpset = 11;
// How many nodes an error names for each op that is not supported.
constexpr size_t kMaxNamedNodes = 3;
// How deep branches and loops may nest.
constexpr int kMaxNesting = 16;

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

// What about the node has no rule, as in "Conv with the attribute foo"; empty if it has one.
std::string Unsupported(const proto::NodeProto& node) {
  const Rule* rule = FindRule(OpOf(node));
  if (rule == nullptr) return node.op_type().empty() ? "an op with no name" : OpOf(node);
  for (const proto::AttributeProto& attribute : node.attribute()) {
    if (std::ranges::count(rule->attributes, attribute.name()) == 0) {
      return Format("{} with the attribute {}", rule->op, attribute.name());
    }
  }
  for (int64_t i = rule->max_outputs; i < node.output_size(); ++i) {
    if (!node.output(i).empty()) return Format("{} with {} outputs", rule->op, node.output_size());
  }
  return "";
}

struct Survey {
  void Visit(const google::protobuf::RepeatedPtrField<proto::NodeProto>& nodes, int depth) {
    if (depth > kMaxNesting) Fail("its subgraphs nest more than {} deep", kMaxNesting);
    for (const proto::NodeProto& node : nodes) {
      if (const proto::FunctionProto* function = functions.CalledBy(node)) {
        if (seen.insert(function).second) called.push_back(function);
      } else if (const std::string op = Unsupported(node); !op.empty()) {
        nodes_by_op[op].push_back(Format("'{}'", NameOf(node)));
      }
      for (const proto::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) Visit(attribute.g().node(), depth + 1);
      }
    }
  }

  const LocalFunctions& functions;
  std::set<const proto::FunctionProto*> seen = {};
  std::vector<const proto::FunctionProto*> called = {};  // The same, in order.
  std::map<std::string, std::vector<std::string>> nodes_by_op = {};
};

}  // namespace

std::string NameOf(const proto::NodeProto& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

std::string OpOf(const proto::NodeProto& node) {
  return IsStandardDomain(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

int64_t StandardOpset(const Opsets& opsets) {
  for (const proto::OperatorSetIdProto& opset : opsets) {
    if (!IsStandardDomain(opset.domain())) continue;
    if (opset.version() < kOldestOpset) {
      Fail("its opset is {}, and the oldest supported is {}; raise it with onnx.version_converter",
           opset.version(), kOldestOpset);
    }
    return opset.version();
  }
  if (opsets.empty()) Fail("it names no opset; it may be cut short");
  return kOldestOpset;  // It uses only other domains.
}

LocalFunctions::LocalFunctions(const proto::ModelProto& model) {
  for (const proto::FunctionProto& f : model.functions()) {
    if (!all_.emplace(std::tuple(f.domain(), f.name(), f.overload()), &f).second)
      Fail("the function '{}' is defined twice", f.name());
  }
}

const proto::FunctionProto* LocalFunctions::CalledBy(const proto::NodeProto& node) const {
  if (all_.empty()) return nullptr;
  const auto found = all_.find({node.domain(), node.op_type(), node.overload()});
  return found == all_.end() ? nullptr : found->second;
}

void RefuseUnsupported(const proto::GraphProto& graph, const LocalFunctions& functions) {
  Survey survey = {functions};
  survey.Visit(graph.node(), 0);
  // The list grows meanwhile.
  for (size_t i = 0; i < survey.called.size(); ++i) survey.Visit(survey.called[i]->node(), 0);
  if (survey.nodes_by_op.empty()) return;
  std::string lines;
  for (const auto& [op, nodes] : survey.nodes_by_op) {
    lines += Format("\n  {}, in {}", op, CommaSeparated(Part(nodes, 0, kMaxNamedNodes)));
    if (nodes.size() > kMaxNamedNodes)
      lines += Format(" and {} more", nodes.size() - kMaxNamedNodes);
  }
  Fail("these ops are not supported:{}", lines);
}

}  // namespace tenzr::onnx
