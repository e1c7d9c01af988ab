// SPDX-License-Identifier: Apache-2.0
// Lets Pinocchio's algorithms take Numbers. Optional: tenzr.h does not include it.

#pragma once

// clang-format off
#include <pinocchio/fwd.hpp>  // It must precede Boost's headers.
// clang-format on

#include <boost/math/constants/constants.hpp>
#include <pinocchio/math.hpp>
#include <pinocchio/spatial.hpp>
#include <pinocchio/utils/static-if.hpp>

#include "tenzr/number.h"
#include "tenzr/transforms/control_flow.h"

template <class T>
struct boost::math::constants::detail::constant_pi<tenzr::NumberOf<T>> : constant_pi<T> {};

namespace pinocchio {

// Pinocchio chooses element by element, which as C++ branches would make too many paths.
template <class T, class Then, class Else>
struct internal::if_then_else_impl<tenzr::NumberOf<T>, tenzr::NumberOf<T>, Then, Else> {
  using ReturnType = tenzr::NumberOf<T>;

  static ReturnType run(ComparisonOperators op, const ReturnType& a, const ReturnType& b,
                        const Then& on_true, const Else& on_false) {
    const tenzr::Condition test = op == LT   ? a < b
                                  : op == LE ? a <= b
                                  : op == EQ ? a == b
                                  : op == GE ? a >= b
                                             : a > b;
    return ReturnType::Choose(test, on_true, on_false);
  }
};

template <class T>
struct quaternion::internal::quaternionbase_assign_impl<tenzr::NumberOf<T>, false> {
  template <class Matrix, class Derived>
  static void run(Eigen::QuaternionBase<Derived>& q, const Matrix& rotation) {
    q = tenzr::Joined([&] { return Eigen::Quaternion<tenzr::NumberOf<T>>(rotation); })();
  }
};

}  // namespace pinocchio
