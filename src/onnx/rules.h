// SPDX-License-Identifier: Apache-2.0
// The table of ONNX ops, and what a rule is given.
#pragma once

#include <functional>
#include <string_view>

#include "common/format.h"
#include "common/lists.h"
#include "onnx/graph.h"
#include "tenzr/ops/axes.h"

namespace tenzr::onnx {

// A node with its operands.
class Call {
 public:
  // `values` is by position in Graph::values, and serves the node's subgraphs.
  Call(const Graph& graph, const Node& node, const Data& operands, const Data& values)
      : graph_(graph), node_(node), operands_(operands), values_(values) {}

  size_t num_operands() const { return node_.inputs.size(); }
  int64_t opset() const { return node_.opset; }
  int64_t num_outputs() const { return std::ssize(node_.outputs); }

  // Whether the node names this output.
  bool Wants(int64_t output) const {
    return output < num_outputs() && node_.outputs[output] != kAbsent;
  }
  // Each node that has a first output has its own.
  int64_t number() const { return node_.outputs[0]; }

  bool Has(size_t operand) const {
    return operand < num_operands() && node_.inputs[operand] != kAbsent;
  }
  // These throw if the node leaves it out, or it is of the other kind.
  const Datum& Any(size_t operand) const;
  const Array& operator[](size_t operand) const;
  const Arrays& Sequence(size_t operand) const;
  // The operand, or nothing if the node leaves it out.
  Datum Optional(size_t operand) const { return Has(operand) ? Any(operand) : Datum(); }
  // The first result of another op on these operands. It has this node's attributes by default.
  Array As(std::string_view op, const Data& operands,
           const std::optional<Attributes>& attributes = std::nullopt) const;
  bool IsAllKnown() const { return ReadsOnlyKnown(node_, values_); }
  // Evaluates one of the node's subgraphs.
  Data Run(const Body& body, const Data& inputs) const {
    return EvaluateBody(graph_, body, values_, inputs);
  }
  // The same for a step of a loop, which draws its own random numbers.
  Data RunStep(const Body& body, const Data& inputs, const Array& step) const;
  // Whether the node is random, or has such a node in its subgraphs. Only then has it a key.
  bool Draws() const { return Contains(node_.captured, graph_.key); }
  random::Key key() const { return random::Key::FromData(std::get<Array>(values_[graph_.key])); }
  bool HasFourBits(size_t operand) const {
    return Has(operand) && graph_.values[node_.inputs[operand]].has_four_bits;
  }
  bool GivesFourBits() const { return Wants(0) && graph_.values[node_.outputs[0]].has_four_bits; }
  bool DecidesShape(int64_t value) const { return graph_.values[value].decides_shape; }
  // The operands from `first` on, which must have one element type.
  Arrays OfOneType(size_t first = 0) const;
  // An operand of one element, with rank 0.
  Array Single(size_t operand) const;

  // These are for the rule's `known_operands`, and throw if the elements cannot be read.
  const Array& Known(size_t operand) const;
  Ints KnownInts(size_t operand) const;
  int64_t KnownInt(size_t operand) const;
  // Empty if the node leaves it out.
  std::vector<float> KnownReals(size_t operand) const;

  // T is one of Attribute's alternatives. These throw if the attribute has another type.
  template <class T>
  std::optional<T> Find(std::string_view name) const {
    const auto found = node_.attributes.find(name);
    if (found == node_.attributes.end()) return std::nullopt;
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    Fail("the attribute {} has the wrong type", name);
  }
  template <class T>
  T Required(std::string_view name) const {
    if (const std::optional<T> value = Find<T>(name)) return *value;
    Fail("the attribute {} is missing", name);
  }
  int64_t Integer(std::string_view name, int64_t fallback) const;
  bool Flag(std::string_view name, bool fallback = false) const;
  double Real(std::string_view name, float fallback) const;
  // The attribute, which must be one of `choices`. The first is the default.
  std::string Choice(std::string_view name, const std::vector<std::string>& choices) const;
  // A list that is an attribute in older opsets, and an operand in newer ones.
  std::optional<Ints> ListAt(std::string_view name, size_t operand) const;

  // These throw if the node has that operand, or sets one of those attributes.
  void RefuseOperand(size_t operand, std::string_view name) const;
  void RefuseFlags(std::initializer_list<std::string_view> names) const;

 private:
  const Graph& graph_;
  const Node& node_;
  const Data& operands_;
  const Data& values_;
};

// One output or several.
struct Results {
  Results(Array array) : data{std::move(array)} {}
  Results(const Arrays& several) : data(several.begin(), several.end()) {}
  Results(Data several) : data(std::move(several)) {}

  Data data;
};

inline constexpr int64_t kAnyNumber = INT32_MAX;

// What an op does with 16-bit floats, which are kept in float32 from one node to the next.
enum class Halves : uint8_t {
  kWidened,    // Its floating operands and results have one type, and it computes in float32.
  kLikeFirst,  // The same, but only its first operand and first result need have that type.
  kMoved,      // It only moves elements, so it is widened only if an operand already is.
  kCast,       // It reads the float32 value, and rounds if it changes the type.
  kRounded,    // It reads and gives the declared types.
};

// How an op is computed, in every opset from 11 on. Where an op changed, the rule asks the call for
// its opset.
struct Rule {
  struct Count {
    int64_t fewest, most;
  };

  std::string_view op;  // After its domain and a dot, unless that is the standard one.
  Count operands;
  std::function<Results(const Call&)> apply;
  // A node with any other is refused, so that an attribute of a later opset is never ignored.
  std::vector<std::string_view> attributes = {};
  // The operands whose elements the rule reads while tracing.
  Ints known_operands = {};
  int64_t max_outputs = 1;
  // The operands whose elements do not affect the results.
  Ints type_operands = {};
  // The operands that the rule reads if it can, and otherwise traces.
  Ints preferably_known = {};
  Halves halves = Halves::kWidened;
  bool is_random = false;
};

using Rules = std::vector<Rule>;

Rule With(Halves halves, Rule rule);

// Null if the op is not supported.
const Rule* FindRule(std::string_view op);

// The families, each in a file of its name.
Rules AttentionRules();
Rules ControlRules();
Rules DetectionRules();
Rules ElementwiseRules();
Rules IndexingRules();
Rules LossRules();
Rules NormRules();
Rules ProductRules();
Rules QuantizedRules();
Rules RandomRules();
Rules RecurrentRules();
Rules ReductionRules();
Rules ResamplingRules();
Rules SequenceRules();
Rules ShapeRules();
Rules SignalRules();
Rules WindowRules();

// f(), with every transformation set aside.
Data OutsideTrace(const std::function<Data()>& f);

// The convolution that the call's attributes describe, without a bias.
Array Convolved(const Call& call, const Array& x, const Array& kernel);
// A log-softmax whose results near 0 keep their digits.
Array PreciseLogSoftmax(const Array& x, const Axes& axes);
// A vector with an entry for each channel of `x`, shaped to broadcast against it.
Array ByChannel(const Array& vector, const Array& x);

// An axis in [-rank, rank), counted from the front.
int64_t AxisIn(int64_t rank, int64_t axis);
// The same for several, which must differ.
Ints AxesIn(int64_t rank, const Ints& axes);

// 16-bit floats in float32, and anything else as it is.
Array AtLeastFloat32(const Array& x);
// Throws unless `stash_type` asks for that, as it does by default.
void ExpectFloat32Stash(const Call& call);

std::string CommaSeparated(const std::vector<std::string>& items);

}  // namespace tenzr::onnx
