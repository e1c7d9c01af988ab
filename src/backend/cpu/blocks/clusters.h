// SPDX-License-Identifier: Apache-2.0
// Gathers equations into clusters, each of which may become a call of a block or a subroutine.
#pragma once

// One cluster is open at a time. An equation that fits joins it. One that does not stays where it
// is, and closes the cluster if it needs a value from it, unless it can wait until after the call.
// A closed cluster becomes a call at that point, if that pays; otherwise its equations stay where
// they were.
//
// Constants, and views of values from outside, join no cluster. Each call that uses one gets a
// copy, and the loops that use it can still fuse it.

#include <functional>
#include <map>
#include <optional>

#include "passes/axis_classes.h"
#include "txpr/uses.h"

namespace tenzr::backend::cpu {

class Outliner {
 public:
  explicit Outliner(const Txpr& txpr);
  Outliner(const Outliner&) = delete;
  Outliner& operator=(const Outliner&) = delete;
  virtual ~Outliner() = default;

  // Every variable keeps its number. `inner` rewrites the programs of what loops and branches stay.
  Txpr Run(const std::function<Txpr(const Equation&, size_t program)>& inner = nullptr);

 protected:
  // Positions of equations, ascending.
  using Cluster = std::vector<size_t>;
  using Equations = std::vector<Equation>;

  // The rows of the cluster that the equation would open, or nothing if it would open none.
  virtual std::optional<passes::Rows> Opens(const Equation& equation) const = 0;
  // Whether it fits a cluster with these rows.
  virtual bool Fits(const Equation& equation, const passes::Rows& rows) const = 0;
  virtual bool CanWait(const Equation&) const { return false; }
  // The equations that define `results` in the cluster's place, or none if it had better stay.
  virtual Equations CallsFor(const Cluster& cluster, const VarIds& results) = 0;
  // Whether it should be tried by itself, if its cluster stays.
  virtual bool StandsAlone(const Equation&) const { return false; }

  // The cluster with its copies of constants and views.
  Cluster WithViews(const Cluster& cluster) const;
  VarId AddVar(ArrayType type) { return out_.AddVar(std::move(type)); }

  const Txpr& txpr_;
  const Equations& equations_;
  const Uses uses_;
  passes::Rows rows_;  // Of the open cluster.

 private:
  enum State : uint8_t { kOutside, kLooseView, kInOpenCluster, kWaiting };

  size_t PositionOf(VarId var) const { return uses_.DefinitionOf(var) - equations_.data(); }
  void Visit(size_t e);
  void Close(size_t position);
  bool CanCopy(VarId var) const;
  bool Outline(const Cluster& cluster, size_t position);

  Txpr out_;
  // By variable.
  std::vector<State> states_;
  std::vector<bool> is_updated_;
  std::vector<bool> has_moved_;  // By equation.
  Cluster open_, waiting_;
  std::map<size_t, Equations> calls_;  // By the position that they precede.
};

}  // namespace tenzr::backend::cpu
