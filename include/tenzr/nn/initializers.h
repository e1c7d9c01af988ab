// SPDX-License-Identifier: Apache-2.0
// Random starting weights, equal to those of jax.nn.initializers for the same key.
#pragma once

#include "tenzr/random/random.h"

#pragma GCC visibility push(default)

namespace tenzr::nn {

using Initializer = std::function<Array(const random::Key& key, const Shape& shape, DType dtype)>;

// These take a shape [window..., inputs, outputs]; the fan-in and fan-out are the last two sizes
// times the window's area. The normal ones are cut off at two standard deviations.

// With variance 1 / fan-in.
Array LecunNormal(const random::Key& key, const Shape& shape,
                  DType dtype = detail::FloatByDefault());
Array LecunUniform(const random::Key& key, const Shape& shape,
                   DType dtype = detail::FloatByDefault());
// With variance 2 / fan-in, which suits Relu.
Array HeNormal(const random::Key& key, const Shape& shape, DType dtype = detail::FloatByDefault());
Array HeUniform(const random::Key& key, const Shape& shape, DType dtype = detail::FloatByDefault());
// With variance 2 / (fan-in + fan-out).
Array GlorotNormal(const random::Key& key, const Shape& shape,
                   DType dtype = detail::FloatByDefault());
Array GlorotUniform(const random::Key& key, const Shape& shape,
                    DType dtype = detail::FloatByDefault());
// As a matrix [fan-in, outputs], it has orthonormal columns, or rows if those are fewer.
Array Orthogonal(const random::Key& key, const Shape& shape,
                 DType dtype = detail::FloatByDefault());

}  // namespace tenzr::nn

#pragma GCC visibility pop
