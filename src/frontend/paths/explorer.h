// SPDX-License-Identifier: Apache-2.0
// C++ branches on traced values: runs a function once for each path through it.

#pragma once

// A tracer cannot see an `if`. It sees only that a traced boolean is asked for its value. So it
// answers true, and notes a fork. When the function has returned, it is run again with the same
// answers up to the last fork whose other side is still to be seen. When both sides of a fork are
// done, join.h makes them one.

#include <source_location>
#include <unordered_set>

#include "frontend/paths/facts.h"
#include "frontend/paths/join.h"

namespace tenzr::paths {

inline constexpr size_t kMaxPaths = 256;

// One run, as far as it has come.
struct Trace {
  const Txpr& txpr;
  const VarIds& inputs;    // The function's own.
  const Arrays& captured;  // For the inputs that the program has so far.
};

class Explorer {
 public:
  // The side of the branch that this run takes.
  bool Decide(const Trace& trace, VarId test, std::source_location place);
  bool HasBranched() const { return num_forks_ > 0; }

  // Each ends a run that has branched, and says whether another is needed.
  bool Return(const Trace& trace, const VarIds& results);
  bool Throw(const Trace& trace, const std::exception& error);

  // Binds the program of all the paths. Throws if none has returned.
  Arrays BindJoined(const Arrays& inputs);

 private:
  // The first result of a side is the number of the error that it throws, or 0. A side that always
  // throws has no others.
  struct Fork {
    VarId test;
    Nodes before;          // Since the previous fork.
    size_t num_equations;  // Of the run up to here.
    bool may_pair;
    std::optional<Side> if_true = std::nullopt;
  };
  struct Run {
    explicit Run(const Graph& graph) : facts(graph) {}

    Facts facts;
    size_t depth = 0;
    size_t num_equations = 0, num_captured = 0;  // Those that are in the graph.
    VarIds vars;                                 // The graph's, by the trace's.
    std::unordered_set<Node> seen;
    Nodes recent;  // Since the last new fork.
  };

  void CatchUp(const Trace& trace);
  Node NodeFor(const Equation& equation, const VarIds& inputs);
  bool Finish(Side side);
  void Complete(Side& side, const Side& other);
  [[noreturn]] void FailWithTooMany() const;

  Graph graph_;
  VarIds inputs_;
  Run run_{graph_};
  Nodes trail_;              // By equation of the latest run.
  std::vector<Fork> forks_;  // Along that run.
  size_t num_forks_ = 0;
  std::map<std::string, int> places_;  // How many forks each has made.
  std::optional<Types> result_types_;
  std::vector<std::string> messages_;
  std::exception_ptr first_error_;
  Side joined_;
};

// While one lives, the equations of a branch's two sides are not paired. A derivative rule must
// stay linear, which 2 * dx and dx * y are, but not one product of two selects.
class KeepSidesApart {
 public:
  KeepSidesApart();
  KeepSidesApart(const KeepSidesApart&) = delete;
  KeepSidesApart& operator=(const KeepSidesApart&) = delete;
  ~KeepSidesApart();
};

}  // namespace tenzr::paths
