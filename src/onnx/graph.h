// SPDX-License-Identifier: Apache-2.0
// A checked ONNX graph as plain data, with its values numbered.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tenzr/frontend/array.h"
#include "tenzr/random/random.h"

namespace tenzr::onnx {

using Arrays = std::vector<Array>;
using Weights = std::map<std::string, Array>;

struct Rule;

// Stands for an optional input or output that a node leaves out.
inline constexpr int64_t kAbsent = -1;

// What a value holds: nothing, a tensor, or a sequence of tensors. Sequences exist only while
// tracing.
using Datum = std::variant<std::monostate, Array, Arrays>;
using Data = std::vector<Datum>;

struct Body;
using Subgraph = std::shared_ptr<const Body>;
using Strings = std::vector<std::string>;
using Attribute =
    std::variant<int64_t, float, std::string, Ints, std::vector<float>, Strings, Array, Subgraph>;

using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string name;  // That of its first output, if the file gives it none.
  const Rule* rule = nullptr;
  Ints inputs, outputs;  // Positions in Graph::values.
  Attributes attributes;
  Ints captured;      // The outer values that its subgraphs use, and the key if it draws from that.
  int64_t opset = 0;  // That of the file, or of the function that it came from.
};

// The whole graph, or that of a branch or a loop. All share one numbering of values.
struct Body {
  std::vector<Node> nodes;  // Each comes after those that it reads from.
  Ints inputs, outputs;
  Ints input_ranks;  // As declared, or else 0.
  // By output, as declared. A size that is not fixed is 0.
  std::vector<std::optional<ArrayType>> output_types;
  // Whether its first output, which in a Loop is the condition, is true or else its second input.
  bool keeps_condition = false;
};

struct Value {
  std::string name;
  std::optional<Array> initializer = std::nullopt;
  std::optional<ArrayType> weight_type = std::nullopt;  // Instead, if it is one of the weights.
  // Whether some shape depends on its elements, which must therefore be known while tracing.
  bool decides_shape = false;
  bool has_four_bits = false;  // Then each element is held in an int8 or a uint8.
};

struct Dimension {
  std::optional<int64_t> size;
  std::string symbol;  // May be empty even without a size.
};

// What the file declares of an input or output.
struct Port {
  // As in "i64[batch,128]".
  std::string ToString() const;
  bool Admits(const ArrayType& type) const;

  int64_t value = kAbsent;
  DType dtype = DType::kFloat32;
  std::optional<std::vector<Dimension>> dimensions;
};

// What saving needs of the file. The elements of its tensors are held only once, elsewhere.
struct Skeleton {
  // Where a tensor's elements are: still in the protobuf, in this one of Graph::values, or here.
  using Home = std::variant<std::monostate, int64_t, Array>;

  std::string protobuf;
  std::vector<Home> homes;
};

struct Graph {
  std::vector<std::string> NamesOf(const std::vector<Port>& ports) const;

  std::string path;
  std::vector<Value> values;
  Body main;
  std::vector<Port> inputs, outputs;
  int64_t key = kAbsent;  // The value that holds the words of the random key, if a node draws.
  Skeleton skeleton;
};

// Sets Value::decides_shape, from the rules' operands that must be known back to their sources.
void MarkShapeSubgraphs(Graph& graph);
// Whether any of the node's outputs does.
bool DecidesShape(const Graph& graph, const Node& node);

// The initializers that Model::weights starts as. The graph keeps only their types.
Weights TakeWeights(Graph& graph);

// Applies each node's rule in the current trace. Shape subgraphs are computed at once instead.
Arrays Evaluate(const Graph& graph, const Weights& weights, const random::Key& key,
                const Arrays& inputs);

// parts.cc: the same, but within a Jit that runs its function in parts, it compiles the runs of
// nodes between those whose shapes depend on data.
Arrays Run(const std::shared_ptr<const Graph>& graph, const Weights& weights,
           const random::Key& key, const Arrays& inputs);

// What those two share. `evaluate` takes the Sources with the key, and gives the outputs.
Arrays EvaluateWith(const Graph& graph, const Weights& weights, const random::Key& key,
                    const Arrays& inputs, const std::function<Data(Data values)>& evaluate);
// The value of each initializer and weight.
Data Sources(const Graph& graph, const Weights& weights);
// Applies the nodes from `next` on, until the end or until `goes_on` is false after one. It lets go
// of each value after its last use in the body. If it throws, `next` is the node that did.
void EvaluateNodes(const Graph& graph, const Body& body, Data& values, size_t& next,
                   const std::function<bool(size_t next)>& goes_on = {});
bool HasSubgraphs(const Node& node);

// Evaluates one body. `values` has an entry for each of Graph::values, set for all that it
// captures.
Data EvaluateBody(const Graph& graph, const Body& body, Data values, const Data& inputs);

// Whether none of its arrays is traced.
bool IsKnown(const Datum& datum);
// Whether that holds of the node's operands, and of all that its subgraphs capture.
bool ReadsOnlyKnown(const Node& node, const Data& values);

}  // namespace tenzr::onnx
