// SPDX-License-Identifier: Apache-2.0
// What the solvers share: a user's function of trees as a traced function of one vector.
#pragma once

#include "common/precision.h"
#include "solve/replicas.h"
#include "tenzr/ops/products.h"
#include "tenzr/solve/solve.h"
#include "tenzr/transforms/autodiff.h"
#include "tenzr/transforms/control_flow.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr::solve {

// A solver works on the leaves of a tree as one vector, of their common type.
class Layout {
 public:
  // Throws, naming `op`, unless there are elements, and they have a type that solvers take.
  Layout(const char* op, const Arrays& leaves, bool allows_complex = false);

  const ArrayType& type() const { return type_; }
  int64_t size() const { return type_.shape.Dim(0); }

  // Of any leaves.
  Array Vector(const Arrays& leaves) const;
  // The same, but throws unless they have the shapes of the tree's.
  Array VectorLike(const Arrays& leaves) const;
  // Any leading axes stay.
  Arrays Leaves(const Array& vectors) const;

 private:
  const char* op_;
  Types leaves_;
  ArrayType type_;
};

// A traced function that gives one array. What it captured is held apart from its program, so that
// a derivative's rule can take those arrays as operands.
struct Closure {
  static Closure Of(const std::function<Array(const Arrays&)>& f, const Types& inputs);
  // `f` on the vectors of a layout.
  static Closure Of(const FlatFn& f, const Layout& layout);

  template <class... Inputs>
  Array operator()(const Inputs&... inputs) const {
    return BindAll(*program, Join(captured, Arrays{inputs...}))[0];
  }
  // The same program, with the first of these in place of what it captured.
  Closure With(const Arrays& operands) const {
    return {program, Part(operands, 0, captured.size())};
  }
  // The same without them, as a rule may keep it.
  Closure Hollow() const { return {program, Arrays(captured.size())}; }
  Closure Frozen() const { return With(StopGradient(captured)); }

  Program program;
  Arrays captured;
};

// Throws unless there are as many equations as unknowns.
void ExpectSquare(const char* op, const Closure& equations, const Layout& unknowns);

// Throws, naming `op` and `what`, unless it is a real number or such an array of rank 0.
void ExpectRealScalar(const char* op, const char* what, const Operand& value);

// The change of f(x) when what it captured changes by the first of these, or Array() for none.
Array ChangeOf(const Closure& f, const Array& x, const Arrays& tangents);
// f(x) and its Jacobian.
std::pair<Array, Array> WithJacobian(const std::function<Array(const Array&)>& f, const Array& x);

// `value`, but with NaN for every derivative by `inputs` unless `is_valid`.
Array WithNanSlopesUnless(const Array& is_valid, const Array& value, const Arrays& inputs);

// Options, checked and with their defaults.
struct Limits {
  Limits(const char* op, const Options& options, DType dtype, int64_t usual_steps);

  double tolerance;
  int64_t max_steps;
};

// The Euclidean length, which neither overflows nor underflows on the way.
Array Length(const Array& x, const Axes& axis = kAll);

// x, with 0 for each element that is not finite.
inline Array FiniteOrZero(const Array& x) { return Where(IsFinite(x), x, 0); }
// A size to divide by.
inline Array PositiveOrOne(const Array& size) { return Where(size > 0, size, 1); }

// Numbers with either sign and a size from 1/2 to 1, in no pattern that a problem is likely to
// share. Each real `seed` gives others.
Array Irregular(int64_t count, DType dtype, const Operand& seed = 0);

template <class Tree>
Tree Choose(const Array& condition, const Tree& on_true, const Tree& on_false) {
  return TreeMap([&](const Array& x, const Array& y) { return Where(condition, x, y); }, on_true,
                 on_false);
}

}  // namespace tenzr::solve
