// SPDX-License-Identifier: Apache-2.0
// Random weights whose variance follows from their shape.

#include "tenzr/nn/initializers.h"

#include <numbers>

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr::nn {
namespace {

using random::Key;

struct Fans {
  double in, out;
};

Fans FansOf(const char* op, const Shape& shape, DType dtype) {
  if (shape.Rank() < 2 || !IsFloating(dtype)) {
    Fail("{}: expected floats of shape [..., inputs, outputs], got {}", op,
         ArrayType{shape, dtype});
  }
  const auto area = static_cast<double>(Product(Part(shape.Dims(), 0, shape.Rank() - 2)));
  return {area * shape.Dim(-2), area * shape.Dim(-1)};
}

Array Uniform(const Key& key, const Shape& shape, DType dtype, double variance) {
  return random::Uniform(key, shape, {.dtype = dtype, .minval = -1}) * std::sqrt(3 * variance);
}

// Inverts the distribution function on the part of it that lies within two deviations.
Array TruncatedNormal(const Key& key, const Shape& shape, DType dtype, double variance) {
  using std::numbers::sqrt2, std::numbers::pi;
  const double mass = std::erf(2 / sqrt2);
  const double variance_left = 1 - 4 * std::exp(-2.0) / std::sqrt(2 * pi) / mass;
  const Array uniform =
      random::Uniform(key, shape, {PromoteTypes(dtype, DType::kFloat32), -mass, mass});
  return Astype(ErfInv(uniform) * (sqrt2 * std::sqrt(variance / variance_left)), dtype);
}

}  // namespace

Array LecunNormal(const Key& key, const Shape& shape, DType dtype) {
  return TruncatedNormal(key, shape, dtype, 1 / FansOf("LecunNormal", shape, dtype).in);
}

Array LecunUniform(const Key& key, const Shape& shape, DType dtype) {
  return Uniform(key, shape, dtype, 1 / FansOf("LecunUniform", shape, dtype).in);
}

Array HeNormal(const Key& key, const Shape& shape, DType dtype) {
  return TruncatedNormal(key, shape, dtype, 2 / FansOf("HeNormal", shape, dtype).in);
}

Array HeUniform(const Key& key, const Shape& shape, DType dtype) {
  return Uniform(key, shape, dtype, 2 / FansOf("HeUniform", shape, dtype).in);
}

Array GlorotNormal(const Key& key, const Shape& shape, DType dtype) {
  const auto [in, out] = FansOf("GlorotNormal", shape, dtype);
  return TruncatedNormal(key, shape, dtype, 2 / (in + out));
}

Array GlorotUniform(const Key& key, const Shape& shape, DType dtype) {
  const auto [in, out] = FansOf("GlorotUniform", shape, dtype);
  return Uniform(key, shape, dtype, 2 / (in + out));
}

Array Orthogonal(const Key& key, const Shape& shape, DType dtype) {
  const auto rows = static_cast<int64_t>(FansOf("Orthogonal", shape, dtype).in);
  const int64_t columns = shape.Dim(-1);
  const Shape tall{std::max(rows, columns), std::min(rows, columns)};
  const auto [q, r] = linalg::Qr(random::Normal(key, tall, PromoteTypes(dtype, DType::kFloat32)));
  // The signs that the factorisation chooses would make some matrices likelier than others.
  const Array fair = q * Sign(Diag(r));
  return Astype(Reshape(rows < columns ? Transpose(fair) : fair, shape), dtype);
}

}  // namespace tenzr::nn
