// SPDX-License-Identifier: Apache-2.0
// Follows axes through a program, to find the batch that Vmap, or JAX's vmap, has put on it.
#pragma once

// An op *maps* an axis if it treats each position along it alike and apart: an addition maps all
// its axes, and a product of matrices all but the summed one. The axes that an op maps to one
// another are put in one class. In sum(x * y, 1), the first axes of x, y, x * y and the sum are one
// class, and the second axes of the first three are another. Lengths play no part, so a batch of 7
// is told from an arm's 7 joints.

#include <map>
#include <memory>

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// The classes reach into loops and branches.
class AxisClasses {
 public:
  explicit AxisClasses(const Txpr& txpr);

  int32_t Of(VarId var, int64_t axis) const { return (*classes_)[first_axes_[var] + axis]; }
  int64_t RankOf(VarId var) const { return first_axes_[var + 1] - first_axes_[var]; }
  // Those of one program of a loop or branch that has results.
  const AxisClasses& Within(const Equation& equation, size_t program) const {
    return inner_.at(equation.outputs[0])[program];
  }

 private:
  AxisClasses(const Txpr& txpr, std::shared_ptr<std::vector<int32_t>> classes);

  int32_t Root(int32_t axis) const;
  void Unite(int32_t a, int32_t b) { (*classes_)[Root(a)] = Root(b); }
  void Unite(const VarIds& vars, const AxisClasses& other, const VarIds& others);
  void Visit(const Txpr& txpr, const Equation& equation);

  std::shared_ptr<std::vector<int32_t>> classes_;  // For all the programs. A forest, until the end.
  std::vector<int32_t> first_axes_;                // By variable: its place in that list.
  std::map<VarId, std::vector<AxisClasses>> inner_;  // By an equation's first result.
};

// Whether it is a loop or branch that AxisClasses looks into.
bool HasInnerClasses(const Equation& equation);

// One class, whose positions are called rows. By default there are none.
struct Rows {
  static constexpr int64_t kAbsent = -1, kSeveral = -2;

  explicit operator bool() const { return classes != nullptr; }
  Rows Within(const Equation& equation, size_t program) const {
    return {*this ? &classes->Within(equation, program) : nullptr, id, count};
  }

  // The axis of the variable that is in the class, or one of the two constants.
  int64_t AxisOf(VarId var) const;
  bool AreIn(const VarIds& vars) const;
  // The dimensions of so many rows of the variable.
  Ints DimsOf(const Txpr& txpr, VarId var, int64_t rows = 1) const;
  // Whether each row of the results follows from the same row of the operands, and from operands
  // without rows. That is so of an equation that has no rows at all.
  bool AreKeptApartBy(const Txpr& txpr, const Equation& equation) const;

  const AxisClasses* classes = nullptr;
  int32_t id = 0;
  int64_t count = 1;
};

// Whether each row of the results is the same whichever other rows the equation runs with. That is
// so if it keeps them apart, and also of a mapped loop that goes on while any row does.
bool AreIndependent(const Rows& rows, const Txpr& txpr, const Equation& equation);

// What the equations at these positions read and do not define, in the order of first use.
VarIds OperandsOf(const Txpr& txpr, const std::vector<size_t>& positions);

// Some equations as a program of their own, for `count` of the rows, which must be independent.
struct Extract {
  Extract(const Txpr& txpr, const std::vector<size_t>& positions, const VarIds& results,
          const Rows& rows, int64_t count);

  Txpr program;
  VarIds operands;  // The variables that have become its inputs.
};

// Keeps each array that has the rows with those as its last axis, so that vectors across them are
// whole in memory. The program's own inputs and results keep their layout.
Txpr PutRowsLast(const Txpr& txpr, const Rows& rows);

}  // namespace tenzr::passes
