// SPDX-License-Identifier: Apache-2.0
// Parsing an ONNX file, and checking its structure.

#include "onnx/read.h"

#include <cstring>
#include <fstream>
#include <unordered_map>

#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "onnx_schema.pb.h"

namespace tenzr::onnx {
namespace {

constexpr int64_t kOldestOpset = 11;
// How many nodes an error names for each op that is not supported.
constexpr size_t kMaxNamedNodes = 3;

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

proto::ModelProto ParseModel(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();
  if (file.fail()) Fail("cannot read it: {}", std::strerror(errno));
  if (file.eof()) Fail("it is empty");
  proto::ModelProto model;
  if (!model.ParseFromIstream(&file)) {
    Fail("it is cut short or damaged, or is not an ONNX file: its protobuf does not parse");
  }
  if (!model.has_graph()) Fail("it holds no graph; it is cut short, or is not an ONNX model");
  return model;
}

int64_t OpsetOf(const proto::ModelProto& model) {
  for (const proto::OperatorSetIdProto& opset : model.opset_import()) {
    if (!IsStandardDomain(opset.domain())) continue;
    if (opset.version() < kOldestOpset) {
      Fail("its opset is {}, and the oldest supported is {}; raise it with onnx.version_converter",
           opset.version(), kOldestOpset);
    }
    return opset.version();
  }
  if (model.opset_import().empty()) Fail("it names no opset; it may be cut short");
  return kOldestOpset;  // It uses only other domains, whose ops are refused by name.
}

std::string NameOf(const proto::NodeProto& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

// What about the node has no rule, as in "Conv with the attribute foo"; empty if it has one.
std::string Unsupported(const proto::NodeProto& node) {
  if (!IsStandardDomain(node.domain())) return Format("{}.{}", node.domain(), node.op_type());
  const Rule* rule = FindRule(node.op_type());
  if (rule == nullptr) return node.op_type().empty() ? "an op with no name" : node.op_type();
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

void RefuseUnsupported(const proto::GraphProto& graph) {
  std::map<std::string, std::vector<std::string>> nodes_by_op;
  for (const proto::NodeProto& node : graph.node()) {
    const std::string op = Unsupported(node);
    if (!op.empty()) nodes_by_op[op].push_back(Format("'{}'", NameOf(node)));
  }
  if (nodes_by_op.empty()) return;
  std::string lines;
  for (const auto& [op, nodes] : nodes_by_op) {
    lines += Format("\n  {}, in {}", op, CommaSeparated(Part(nodes, 0, kMaxNamedNodes)));
    if (nodes.size() > kMaxNamedNodes)
      lines += Format(" and {} more", nodes.size() - kMaxNamedNodes);
  }
  Fail("these ops are not supported:{}", lines);
}

// Numbers the values in the order of their definitions, and checks each use.
class GraphReader {
 public:
  explicit GraphReader(Graph& graph) : graph_(graph) {}

  void Read(const proto::GraphProto& graph) {
    if (graph.sparse_initializer_size() > 0) Fail("sparse initializers are not supported");
    for (const proto::TensorProto& tensor : graph.initializer()) {
      const int64_t value = Define(tensor.name());
      graph_.values[value].initializer =
          In("the initializer", tensor.name(), [&] { return ReadTensor(tensor, graph_.path); });
    }
    for (const proto::ValueInfoProto& input : graph.input()) {
      // Older exporters list the initializers among the inputs.
      const auto found = numbers_.find(input.name());
      if (found != numbers_.end() && graph_.values[found->second].initializer) continue;
      graph_.inputs.push_back(
          In("the input", input.name(), [&] { return ReadPort(input, Define(input.name())); }));
    }
    for (const proto::NodeProto& node : graph.node()) {
      graph_.nodes.push_back(
          In(node.op_type() + " node", NameOf(node), [&] { return ReadNode(node); }));
    }
    for (const proto::ValueInfoProto& output : graph.output()) {
      graph_.outputs.push_back(
          In("the output", output.name(), [&] { return ReadPort(output, Use(output.name())); }));
    }
    if (graph_.outputs.empty()) Fail("its graph has no outputs");
  }

 private:
  // read(), with the place in front of any error.
  template <class F>
  static std::invoke_result_t<F> In(std::string_view kind, std::string_view name, const F& read) {
    try {
      return read();
    } catch (const Error& error) {
      Fail("{} '{}': {}", kind, name, error.what());
    }
  }

  int64_t Define(const std::string& name) {
    if (!numbers_.emplace(name, graph_.values.size()).second) Fail("'{}' is defined twice", name);
    graph_.values.push_back({name});
    return std::ssize(graph_.values) - 1;
  }

  int64_t Use(const std::string& name) const {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) Fail("no input, initializer or earlier node defines '{}'", name);
    return found->second;
  }

  static Port ReadPort(const proto::ValueInfoProto& info, int64_t value) {
    if (!info.type().has_tensor_type()) {
      Fail("it is not declared as a tensor; sequences, maps and optionals are not supported");
    }
    const proto::TypeProto::Tensor& type = info.type().tensor_type();
    Port port{value, ElementType(type.elem_type())};
    if (!type.has_shape()) return port;
    port.dimensions.emplace();
    for (const auto& dim : type.shape().dim()) {
      const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
      port.dimensions->push_back(
          {is_fixed ? std::optional(dim.dim_value()) : std::nullopt, dim.dim_param()});
    }
    return port;
  }

  Attribute ReadAttribute(const proto::AttributeProto& attribute) const {
    switch (attribute.type()) {
      case proto::AttributeProto::INT:
        return attribute.i();
      case proto::AttributeProto::FLOAT:
        return attribute.f();
      case proto::AttributeProto::STRING:
        return attribute.s();
      case proto::AttributeProto::INTS:
        return Ints(attribute.ints().begin(), attribute.ints().end());
      case proto::AttributeProto::FLOATS:
        return std::vector<float>(attribute.floats().begin(), attribute.floats().end());
      case proto::AttributeProto::TENSOR:
        return ReadTensor(attribute.t(), graph_.path);
      default:
        Fail("the attribute {} has type {}, which is not supported", attribute.name(),
             static_cast<int>(attribute.type()));
    }
  }

  Node ReadNode(const proto::NodeProto& source) {
    Node node{NameOf(source), FindRule(source.op_type())};
    const auto [fewest, most] = node.rule->operands;
    if (source.input_size() < fewest || source.input_size() > most) {
      Fail("it has {} inputs, but takes at {} {}", source.input_size(),
           source.input_size() < fewest ? "least" : "most",
           source.input_size() < fewest ? fewest : most);
    }
    if (source.output_size() == 0) Fail("it has no outputs");
    for (const std::string& name : source.input()) {
      node.inputs.push_back(name.empty() ? kAbsent : Use(name));
    }
    for (const std::string& name : source.output()) {
      node.outputs.push_back(name.empty() ? kAbsent : Define(name));
    }
    for (const proto::AttributeProto& attribute : source.attribute()) {
      if (!node.attributes.emplace(attribute.name(), ReadAttribute(attribute)).second) {
        Fail("it has the attribute {} twice", attribute.name());
      }
    }
    return node;
  }

  Graph& graph_;
  std::unordered_map<std::string, int64_t> numbers_;
};

}  // namespace

Graph ReadGraph(const std::string& path) {
  try {
    const proto::ModelProto model = ParseModel(path);
    Graph graph{path, OpsetOf(model)};
    RefuseUnsupported(model.graph());
    GraphReader(graph).Read(model.graph());
    MarkShapeSubgraphs(graph);
    return graph;
  } catch (const Error& error) {
    Fail("{}: {}", path, error.what());
  }
}

}  // namespace tenzr::onnx
