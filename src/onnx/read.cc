// SPDX-License-Identifier: Apache-2.0
// Parsing an ONNX file, and checking its structure.

#include "onnx/read.h"

#include <ranges>
#include <set>
#include <unordered_map>

#include "onnx/parse.h"
#include "onnx/rules.h"

namespace tenzr::onnx {
namespace {

constexpr int64_t kOldestOpset = 11;
// How many nodes an error names for each op that is not supported.
constexpr size_t kMaxNamedNodes = 3;
// How deep branches and loops may nest.
constexpr int kMaxNesting = 16;

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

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

std::string OpOf(const proto::NodeProto& node) {
  return IsStandardDomain(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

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

using NodesByOp = std::map<std::string, std::vector<std::string>>;

void FindUnsupported(const proto::GraphProto& graph, int depth, NodesByOp& nodes_by_op) {
  if (depth > kMaxNesting) Fail("its subgraphs nest more than {} deep", kMaxNesting);
  for (const proto::NodeProto& node : graph.node()) {
    const std::string op = Unsupported(node);
    if (!op.empty()) nodes_by_op[op].push_back(Format("'{}'", NameOf(node)));
    for (const proto::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) FindUnsupported(attribute.g(), depth + 1, nodes_by_op);
    }
  }
}

void RefuseUnsupported(const proto::GraphProto& graph) {
  NodesByOp nodes_by_op;
  FindUnsupported(graph, 0, nodes_by_op);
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
  GraphReader(Graph& graph, const std::vector<RawData>& raw_data)
      : graph_(graph), raw_data_(raw_data) {}

  void Read(const proto::GraphProto& graph) {
    const Body& main = graph_.main = ReadBody(graph);
    for (const proto::ValueInfoProto& input : graph.input()) {
      if (graph_.values[Use(input.name())].initializer) continue;
      graph_.inputs.push_back(
          In("the input", input.name(), [&] { return ReadPort(input, Use(input.name())); }));
    }
    for (const proto::ValueInfoProto& output : graph.output()) {
      const int64_t value = main.outputs[graph_.outputs.size()];
      graph_.outputs.push_back(
          In("the output", output.name(), [&] { return ReadPort(output, value); }));
    }
    if (graph_.outputs.empty()) Fail("its graph has no outputs");
  }

 private:
  // The names that one body defines. They hide those of the bodies around it.
  struct Level {
    std::unordered_map<std::string, int64_t> numbers;
    std::set<int64_t> captured;
  };

  // Leaves the body's level open.
  Body ReadBody(const proto::GraphProto& graph) {
    if (graph.sparse_initializer_size() > 0) Fail("sparse initializers are not supported");
    levels_.emplace_back();
    Body body;
    for (int i = 0; i < graph.initializer_size(); ++i) {
      const proto::TensorProto& tensor = graph.initializer(i);
      const RawData raw = levels_.size() == 1 ? raw_data_[i] : RawData();
      const int64_t value = Define(tensor.name());
      graph_.values[value].initializer = In("the initializer", tensor.name(),
                                            [&] { return ReadTensor(tensor, graph_.path, raw); });
    }
    for (const proto::ValueInfoProto& input : graph.input()) {
      // Older exporters list the initializers among the inputs.
      const auto found = levels_.back().numbers.find(input.name());
      if (found != levels_.back().numbers.end() && graph_.values[found->second].initializer)
        continue;
      body.inputs.push_back(In("the input", input.name(), [&] { return Define(input.name()); }));
      body.input_ranks.push_back(input.type().tensor_type().shape().dim_size());
    }
    for (const proto::NodeProto& node : graph.node()) {
      body.nodes.push_back(
          In(node.op_type() + " node", NameOf(node), [&] { return ReadNode(node); }));
    }
    for (const proto::ValueInfoProto& output : graph.output()) {
      body.outputs.push_back(In("the output", output.name(), [&] { return Use(output.name()); }));
    }
    return body;
  }

  Subgraph ReadSubgraph(const proto::GraphProto& graph, Node& owner) {
    Body body = ReadBody(graph);
    body.keeps_condition = KeepsCondition(body);
    owner.captured = Join(owner.captured, levels_.back().captured);
    levels_.pop_back();
    return std::make_shared<const Body>(std::move(body));
  }

  bool KeepsCondition(const Body& body) const {
    if (body.inputs.size() < 2 || body.outputs.empty()) return false;
    int64_t value = body.outputs[0];
    for (const Node& node : std::views::reverse(body.nodes)) {
      const bool copies = node.rule->op == "Identity" || node.rule->op == "Cast";
      if (copies && node.outputs[0] == value) value = node.inputs[0];
    }
    return value == body.inputs[1] || true_constants_.contains(value) ||
           (value != kAbsent && graph_.values[value].initializer &&
            IsTrue(*graph_.values[value].initializer));
  }

  static bool IsTrue(const Array& x) {
    return x.dtype() == DType::kBool && x.shape().NumElements() == 1 && x.Item<bool>();
  }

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
    if (!levels_.back().numbers.emplace(name, graph_.values.size()).second)
      Fail("'{}' is defined twice", name);
    graph_.values.push_back({name});
    return std::ssize(graph_.values) - 1;
  }

  int64_t Use(const std::string& name) {
    for (size_t level = levels_.size(); level-- > 0;) {
      const auto found = levels_[level].numbers.find(name);
      if (found == levels_[level].numbers.end()) continue;
      for (Level& inner : std::span(levels_).subspan(level + 1))
        inner.captured.insert(found->second);
      return found->second;
    }
    Fail("no input, initializer or earlier node defines '{}'", name);
  }

  static Port ReadPort(const proto::ValueInfoProto& info, int64_t value) {
    if (!info.type().has_tensor_type()) {
      Fail("it is not declared as a tensor; a model must take and give tensors");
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

  Attribute ReadAttribute(const proto::AttributeProto& attribute, Node& owner) {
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
      case proto::AttributeProto::STRINGS:
        return Strings(attribute.strings().begin(), attribute.strings().end());
      case proto::AttributeProto::GRAPH:
        return ReadSubgraph(attribute.g(), owner);
      case proto::AttributeProto::TENSOR:
        return ReadTensor(attribute.t(), graph_.path);
      default:
        Fail("the attribute {} has type {}, which is not supported", attribute.name(),
             static_cast<int>(attribute.type()));
    }
  }

  Node ReadNode(const proto::NodeProto& source) {
    Node node{NameOf(source), FindRule(OpOf(source))};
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
    for (const proto::AttributeProto& attribute : source.attribute()) {
      if (!node.attributes.emplace(attribute.name(), ReadAttribute(attribute, node)).second) {
        Fail("it has the attribute {} twice", attribute.name());
      }
    }
    for (const std::string& name : source.output()) {
      node.outputs.push_back(name.empty() ? kAbsent : Define(name));
    }
    if (node.rule->op == "Constant" && node.attributes.contains("value")) {
      const auto* value = std::get_if<Array>(&node.attributes.at("value"));
      if (value != nullptr && IsTrue(*value)) true_constants_.insert(node.outputs[0]);
    }
    return node;
  }

  Graph& graph_;
  const std::vector<RawData>& raw_data_;
  std::vector<Level> levels_;  // The innermost is last.
  std::set<int64_t> true_constants_;
};

}  // namespace

Graph ReadGraph(const std::string& path) {
  try {
    const auto [model, raw_data] = ParseModel(path);
    Graph graph{path, OpsetOf(model)};
    RefuseUnsupported(model.graph());
    GraphReader(graph, raw_data).Read(model.graph());
    MarkShapeSubgraphs(graph);
    return graph;
  } catch (const Error& error) {
    Fail("{}: {}", path, error.what());
  }
}

}  // namespace tenzr::onnx
