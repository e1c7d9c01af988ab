// SPDX-License-Identifier: Apache-2.0
// The equations of all the paths through a function, each held once.

#pragma once

#include <unordered_map>

#include "frontend/array_impl.h"
#include "txpr/builder.h"

namespace tenzr::paths {

// An equation, as its position in the graph.
using Node = int32_t;
using Nodes = std::vector<Node>;
inline constexpr Node kNoNode = -1;

// It is no program, since no one order of its equations is run. A list of nodes is one.
class Graph {
 public:
  // Adding a node invalidates these references.
  const Equation& operator[](Node node) const { return pool_.Equations()[node]; }
  const ArrayType& TypeOf(VarId var) const { return pool_.TypeOf(var); }
  Node NodeOf(VarId var) const { return var < std::ssize(nodes_) ? nodes_[var] : kNoNode; }

  VarId AddInput(const ArrayType& type) { return pool_.AddInput(type); }
  // The variable for an array from outside. Those with equal elements share one.
  VarId Outside(const Array& array);
  const Arrays& outside_arrays() const { return outside_arrays_; }
  const VarIds& outside_vars() const { return outside_vars_; }

  // The equal node, if there is one and it has no effect.
  Node Add(const Primitive& primitive, const VarIds& inputs, const ScopePath& scope = {});
  // Adds a node with one result, and lists it.
  VarId Append(Nodes& list, const Primitive& primitive, const VarIds& inputs);
  VarId Full(const ArrayType& type, Scalar value);
  // By a test of rank 0.
  VarId Select(Nodes& list, VarId test, VarId if_true, VarId if_false);

  // Whether they do the same to operands of the same types.
  bool AreAlike(Node a, Node b) const { return kinds_[a] == kinds_[b]; }
  // Whether it is a constant or a broadcast of one. No list needs to hold those.
  bool IsFree(Node node) const;

  Txpr Program(const Nodes& list, const VarIds& inputs, const VarIds& outputs) const;

 private:
  // Equal for equal keys.
  int32_t NumberOf(const std::string& key);
  void AppendKey(const Primitive& primitive, bool tells_rules_apart, std::string& key);

  Txpr pool_;
  Nodes nodes_;                 // By variable.
  std::vector<int32_t> kinds_;  // By node.
  std::unordered_map<std::string, int32_t> numbers_;
  std::unordered_map<std::string, Node> known_;
  Arrays outside_arrays_, held_;
  VarIds outside_vars_;
  std::unordered_map<std::string, VarId> by_address_;
  std::unordered_map<int32_t, std::unordered_map<std::string_view, VarId>> by_elements_;
};

}  // namespace tenzr::paths
