// SPDX-License-Identifier: Apache-2.0
// A program as a graph.

#include "dot.h"

#include <iomanip>
#include <sstream>

#include "common/format.h"
#include "txpr/op_table.h"

namespace tenzr::cli {
namespace {

constexpr size_t kMaxAttributeLength = 60;

class Graph {
 public:
  std::string Of(const Txpr& txpr) {
    out_ << "digraph program {\nnode [shape=box, fontname=monospace];\nedge [fontsize=10];\n";
    AddProgram(txpr);
    out_ << "}\n";
    return out_.str();
  }

 private:
  int64_t AddNode(const std::string& label, const char* shape) {
    out_ << "n" << next_id_ << " [label=" << std::quoted(label) << ", shape=" << shape << "];\n";
    return next_id_++;
  }

  void AddEdge(int64_t from, int64_t to, const ArrayType& type, const char* style = "solid") {
    out_ << Format("n{} -> n{} [label=\"{}\", style={}];\n", from, to, type, style);
  }

  static std::string Label(const Equation& equation) {
    std::string attributes = equation.attributes.ToString();
    if (attributes.size() > kMaxAttributeLength) attributes.replace(kMaxAttributeLength, -1, "...");
    return Format("{}{}{}", InfoOf(equation.op).name, attributes.empty() ? "" : "\n", attributes);
  }

  void AddSubProgram(const Txpr& txpr, int64_t owner) {
    out_ << "subgraph cluster_" << next_id_++ << " {\n";
    const Ints results = AddProgram(txpr);
    out_ << "}\n";
    for (size_t i = 0; i < results.size(); ++i) {
      AddEdge(results[i], owner, txpr.TypeOf(txpr.OutBinders()[i]), "dashed");
    }
  }

  // Returns the nodes of the results.
  Ints AddProgram(const Txpr& txpr) {
    Ints source(txpr.Variables().size());
    for (size_t i = 0; i < txpr.InBinders().size(); ++i) {
      source[txpr.InBinders()[i]] = AddNode(Format("input {}", i), "ellipse");
    }
    for (const Equation& equation : txpr.Equations()) {
      const int64_t node = AddNode(Label(equation), "box");
      for (const VarId var : equation.inputs) AddEdge(source[var], node, txpr.TypeOf(var));
      for (const VarId var : equation.outputs) source[var] = node;
      for (const Program& program : equation.programs) AddSubProgram(*program, node);
    }
    Ints results;
    for (const VarId var : txpr.OutBinders()) {
      results.push_back(AddNode(Format("result {}", results.size()), "ellipse"));
      AddEdge(source[var], results.back(), txpr.TypeOf(var));
    }
    return results;
  }

  std::ostringstream out_;
  int64_t next_id_ = 0;
};

}  // namespace

std::string ToDot(const Txpr& txpr) { return Graph().Of(txpr); }

}  // namespace tenzr::cli
