// SPDX-License-Identifier: Apache-2.0
// Parsing an ONNX file, checking its structure, and inlining its functions.

#include "onnx/read.h"

#include <ranges>
#include <set>
#include <unordered_map>

#include "onnx/parse.h"
#include "onnx/rules.h"
#include "onnx/save.h"
#include "onnx/support.h"

namespace tenzr::onnx {
namespace {

// How deep functions and subgraphs may nest together, which also stops recursion.
constexpr size_t kMaxLevels = 64;
// Bounds what a few functions that each call the next twice can grow to.
constexpr int64_t kMaxInlinedNodes = 1 << 20;

// Whether the node's results have four bits, given which of its operands do. Only the ops listed
// here are right for such elements in bytes.
bool GivesFourBits(const Node& node, const Ints& operands) {
  const auto is_among = [&](std::initializer_list<std::string_view> ops) {
    return std::ranges::count(ops, node.rule->op) > 0;
  };
  if (is_among({"QuantizeLinear", "com.microsoft.QuantizeLinear"})) {
    const auto found = node.attributes.find("output_dtype");
    const auto* type =
        found == node.attributes.end() ? nullptr : std::get_if<int64_t>(&found->second);
    return Contains(operands, 2) || (type != nullptr && IsFourBits(*type));
  }
  if (operands.empty() ||
      is_among({"Cast", "DequantizeLinear", "Shape", "Size", "com.microsoft.DequantizeLinear",
                "com.microsoft.GatherBlockQuantized"})) {
    return false;
  }
  if (!is_among({"Flatten", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose",
                 "Unsqueeze"}))
    Fail("input {} has 4-bit elements, which this op does not support", operands[0]);
  return true;
}

// Numbers the values in the order of their definitions, and checks each use.
class GraphReader {
 public:
  GraphReader(Graph& graph, const ParsedModel& parsed, const LocalFunctions& functions,
              int64_t opset)
      : graph_(graph), raw_data_(parsed.raw_data), functions_(functions), frames_({{opset}}) {}

  const HomesByTensor& homes() const { return homes_; }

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

  // The file's graph, or one call of a function.
  struct Frame {
    int64_t opset;
    size_t first_level = 0;   // It sees no names of the levels before.
    std::string prefix = {};  // Of its nodes' names.
    std::map<std::string, const proto::AttributeProto*> arguments = {};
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
      graph_.values[value].has_four_bits = IsFourBits(tensor.data_type());
      In("the initializer", tensor.name(), [&] {
        if (frames_.size() > 1) {
          // All calls of a function share it, so it is no weight.
          body.nodes.push_back({tensor.name(),
                                FindRule("Constant"),
                                {},
                                {value},
                                {{"value", ReadConstant(tensor)}}});
        } else {
          graph_.values[value].initializer = ReadTensor(tensor, graph_.path, raw);
          homes_[&tensor] = value;
        }
      });
    }
    for (const proto::ValueInfoProto& input : graph.input()) {
      // Older exporters list the initializers among the inputs.
      const auto found = levels_.back().numbers.find(input.name());
      if (found != levels_.back().numbers.end() && graph_.values[found->second].initializer)
        continue;
      body.inputs.push_back(In("the input", input.name(), [&] { return Define(input.name()); }));
      body.input_ranks.push_back(input.type().tensor_type().shape().dim_size());
    }
    for (const proto::NodeProto& node : graph.node()) Append(node, body);
    for (const proto::ValueInfoProto& output : graph.output()) {
      body.outputs.push_back(In("the output", output.name(), [&] { return Use(output.name()); }));
    }
    return body;
  }

  void Append(const proto::NodeProto& node, Body& body) {
    if (frames_.size() > 1 && ++num_inlined_ > kMaxInlinedNodes)
      Fail("its functions expand to over {} nodes", kMaxInlinedNodes);
    In(node.op_type() + " node", NameOf(node), [&] {
      if (const proto::FunctionProto* function = functions_.CalledBy(node)) {
        Inline(node, *function, body);
      } else {
        body.nodes.push_back(ReadNode(node));
      }
    });
  }

  // What the attribute refers to, or itself. Null if it is one that the function's caller left out.
  const proto::AttributeProto* Resolved(const proto::AttributeProto& attribute) const {
    if (attribute.ref_attr_name().empty()) return &attribute;
    if (frames_.size() == 1) Fail("the attribute {} refers to no function's", attribute.name());
    const auto found = frames_.back().arguments.find(attribute.ref_attr_name());
    if (found == frames_.back().arguments.end()) return nullptr;
    if (found->second->has_g()) Fail("a graph is not supported as a function's attribute");
    return found->second;
  }

  void Inline(const proto::NodeProto& call, const proto::FunctionProto& function, Body& body) {
    if (levels_.size() >= kMaxLevels) Fail("its functions nest more than {} deep", kMaxLevels);
    if (call.input_size() > function.input_size() || call.output_size() > function.output_size()) {
      Fail("its function has only {} inputs and {} outputs", function.input_size(),
           function.output_size());
    }
    const std::string name = frames_.back().prefix + NameOf(call);
    Frame frame = {function.opset_import().empty() ? frames_.back().opset
                                                   : StandardOpset(function.opset_import()),
                   levels_.size(), name + "/"};
    for (const proto::AttributeProto& fallback : function.attribute_proto())
      frame.arguments[fallback.name()] = &fallback;
    for (const proto::AttributeProto& attribute : call.attribute()) {
      if (const auto* given = Resolved(attribute)) frame.arguments[attribute.name()] = given;
    }
    Level level;
    for (int i = 0; i < function.input_size(); ++i)
      level.numbers[function.input(i)] =
          i < call.input_size() ? UseOptional(call.input(i)) : kAbsent;
    levels_.push_back(std::move(level));
    frames_.push_back(std::move(frame));
    for (const proto::NodeProto& node : function.node()) Append(node, body);
    Ints results;
    for (int i = 0; i < call.output_size(); ++i)
      results.push_back(call.output(i).empty() ? kAbsent : Use(function.output(i)));
    frames_.pop_back();
    levels_.pop_back();
    for (int i = 0; i < call.output_size(); ++i) {
      if (results[i] == kAbsent) continue;
      body.nodes.push_back({name, FindRule("Identity"), {results[i]}, {Define(call.output(i))}});
      graph_.values.back().has_four_bits = graph_.values[results[i]].has_four_bits;
    }
  }

  Array ReadConstant(const proto::TensorProto& tensor) {
    if (!homes_.contains(&tensor)) homes_.emplace(&tensor, ReadTensor(tensor, graph_.path));
    return std::get<Array>(homes_.at(&tensor));
  }

  static std::optional<ArrayType> DeclaredType(const proto::ValueInfoProto& info) {
    try {
      const Port port = ReadPort(info, kAbsent);
      Ints sizes;
      for (const Dimension& dimension : port.dimensions.value_or(std::vector<Dimension>()))
        sizes.push_back(dimension.size.value_or(0));
      return ArrayType{sizes, port.dtype};
    } catch (const Error&) {
      return std::nullopt;  // A subgraph need not declare it.
    }
  }

  Subgraph ReadSubgraph(const proto::GraphProto& graph, Node& owner) {
    Body body = ReadBody(graph);
    for (const proto::ValueInfoProto& output : graph.output()) {
      if (graph_.values[Use(output.name())].has_four_bits)
        Fail("a subgraph cannot give '{}', which has 4-bit elements", output.name());
      body.output_types.push_back(DeclaredType(output));
    }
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

  // kAbsent if it has no name, or is an input that the function's caller left out.
  int64_t UseOptional(const std::string& name) {
    if (name.empty()) return kAbsent;
    for (size_t level = levels_.size(); level-- > frames_.back().first_level;) {
      const auto found = levels_[level].numbers.find(name);
      if (found != levels_[level].numbers.end()) return Capture(found->second, level);
    }
    Fail("no input, initializer or earlier node defines '{}'", name);
  }

  int64_t Use(const std::string& name) {
    const int64_t value = UseOptional(name);
    if (value == kAbsent) Fail("no input, initializer or earlier node defines '{}'", name);
    return value;
  }

  int64_t UseKey() {
    if (graph_.key == kAbsent) {
      graph_.key = std::ssize(graph_.values);
      graph_.values.push_back({"key"});
    }
    return Capture(graph_.key, 0);
  }

  // Notes a value of this level in all those within it.
  int64_t Capture(int64_t value, size_t level) {
    for (Level& inner : std::span(levels_).subspan(level + 1)) {
      if (value != kAbsent) inner.captured.insert(value);
    }
    return value;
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
        return ReadConstant(attribute.t());
      default:
        Fail("the attribute {} has type {}, which is not supported", attribute.name(),
             static_cast<int>(attribute.type()));
    }
  }

  Node ReadNode(const proto::NodeProto& source) {
    Node node{.name = frames_.back().prefix + NameOf(source),
              .rule = FindRule(OpOf(source)),
              .opset = frames_.back().opset};
    const auto [fewest, most] = node.rule->operands;
    if (source.input_size() < fewest || source.input_size() > most) {
      Fail("it has {} inputs, but takes at {} {}", source.input_size(),
           source.input_size() < fewest ? "least" : "most",
           source.input_size() < fewest ? fewest : most);
    }
    if (source.output_size() == 0) Fail("it has no outputs");
    Ints narrow_operands;
    for (const std::string& name : source.input()) {
      const int64_t value = UseOptional(name);
      if (value != kAbsent && graph_.values[value].has_four_bits)
        narrow_operands.push_back(std::ssize(node.inputs));
      node.inputs.push_back(value);
    }
    if (node.rule->is_random) node.captured = {UseKey()};
    bool has_four_bits = false;
    for (const proto::AttributeProto& attribute : source.attribute()) {
      const proto::AttributeProto* given = Resolved(attribute);
      if (given == nullptr) continue;
      if (!node.attributes.emplace(attribute.name(), ReadAttribute(*given, node)).second) {
        Fail("it has the attribute {} twice", attribute.name());
      }
      has_four_bits = has_four_bits || IsFourBits(given->t().data_type());
    }
    has_four_bits = has_four_bits || GivesFourBits(node, narrow_operands);
    for (const std::string& name : source.output()) {
      node.outputs.push_back(name.empty() ? kAbsent : Define(name));
      if (!name.empty()) graph_.values.back().has_four_bits = has_four_bits;
    }
    if (node.rule->op == "Constant" && node.attributes.contains("value")) {
      const auto* value = std::get_if<Array>(&node.attributes.at("value"));
      if (value != nullptr && IsTrue(*value)) true_constants_.insert(node.outputs[0]);
    }
    return node;
  }

  Graph& graph_;
  const std::vector<RawData>& raw_data_;
  const LocalFunctions& functions_;
  // In both, the innermost is last.
  std::vector<Frame> frames_;
  std::vector<Level> levels_;
  int64_t num_inlined_ = 0;
  HomesByTensor homes_;
  std::set<int64_t> true_constants_;
};

}  // namespace

Graph ReadGraph(const std::string& path) {
  try {
    ParsedModel parsed = ParseModel(path);
    const int64_t opset = StandardOpset(parsed.model.opset_import());
    const LocalFunctions functions(parsed.model);
    RefuseUnsupported(parsed.model.graph(), functions);
    Graph graph{path};
    GraphReader reader(graph, parsed, functions, opset);
    reader.Read(parsed.model.graph());
    graph.skeleton = SkeletonOf(parsed.model, reader.homes(), path);
    MarkShapeSubgraphs(graph);
    return graph;
  } catch (const Error& error) {
    Fail("{}: {}", path, error.what());
  }
}

}  // namespace tenzr::onnx
