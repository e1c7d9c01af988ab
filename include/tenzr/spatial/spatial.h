// SPDX-License-Identifier: Apache-2.0
// Rotations and rigid poses in three dimensions.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

// Leading axes are a batch. All derivatives are right at the identity. A matrix is taken to be a
// rotation or a pose, up to rounding, and is not checked.
namespace tenzr::spatial {

// Between rotation vectors [..., 3], which are the axis times the angle, and matrices [..., 3, 3].
// The logarithm's angle is at most pi.
Array RotationExp(const Array& v);
Array RotationLog(const Array& r);

// Between twists [..., 6], with the rotation first, and homogeneous matrices [..., 4, 4].
Array PoseExp(const Array& twist);
Array PoseLog(const Array& pose);

// Quaternions are [..., 4], with w last. The first function takes one of any length but 0, and the
// second gives length 1 and w >= 0.
Array QuaternionToMatrix(const Array& q);
Array MatrixToQuaternion(const Array& r);

}  // namespace tenzr::spatial

#pragma GCC visibility pop
