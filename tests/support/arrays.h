// SPDX-License-Identifier: Apache-2.0
// Making and comparing arrays in tests, without GoogleTest.
#pragma once

#include <random>
#include <string>

#include "tenzr/frontend/dlpack.h"
#include "tenzr/frontend/op_registry.h"
#include "tenzr/frontend/placement.h"
#include "tenzr/frontend/trace.h"
#include "tenzr/io/io.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/sorting.h"
#include "tenzr/plax/control.h"
#include "tenzr/plax/plax.h"
#include "tenzr/random/random.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "tenzr/transforms/autodiff.h"
#include "tenzr/transforms/control_flow.h"
#include "tenzr/transforms/custom.h"
#include "tenzr/transforms/debug.h"
#include "tenzr/transforms/jacobian.h"
#include "tenzr/transforms/jit.h"
#include "tenzr/transforms/vmap.h"

namespace tenzr::test {

using Arrays = std::vector<Array>;
using Function = std::function<Arrays(const Arrays&)>;

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

inline Array F32(std::initializer_list<float> values) { return Array::From<float>(values); }
inline Array F64(std::initializer_list<double> values) { return Array::From<double>(values); }
inline Array I32(std::initializer_list<int32_t> values) { return Array::From<int32_t>(values); }

// Uniform in [low, high): rounded down for integers, in both parts for complex numbers.
Array RandomArray(std::mt19937_64& engine, const Shape& shape, DType dtype, double low = -1,
                  double high = 1);

// Empty if the types are equal and |got - expected| <= tolerance * max(1, |expected|) throughout,
// with NaN equal to NaN. Integers must be equal.
std::string Difference(const Array& got, const Array& expected, double tolerance = 0);
std::string Difference(const Arrays& got, const Arrays& expected, double tolerance = 0);

// The back end of a PJRT plugin that is under test: TENZR_TEST_BACKEND, or else xla.
std::string PluginBackend();
// The host back ends of this build, and that one if it has PJRT.
std::vector<std::string> Backends();
// "eager", then those.
std::vector<std::string> Modes();
Arrays RunIn(const std::string& mode, const Function& f, const Arrays& inputs);

// Vmap over the inputs that `mapped` marks, and the same by a loop.
Arrays MapWithVmap(const Function& f, const Arrays& inputs, const std::vector<bool>& mapped);
Arrays MapWithLoop(const Function& f, const Arrays& inputs, const std::vector<bool>& mapped);

// How many equations of the op there are, sub-programs included.
int CountOps(const Txpr& txpr, OpCode op);

}  // namespace tenzr::test
