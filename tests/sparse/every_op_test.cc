// SPDX-License-Identifier: Apache-2.0
// Walks the op table, and holds each op's sparse derivatives against the dense ones.

#include "sparse/helpers.h"
#include "tenzr/ops/ravel.h"
#include "txpr/op_samples.h"
#include "txpr/op_table.h"

namespace tenzr::test {
namespace {

// The sample as a function from one real vector to another. Its other inputs are `rest`.
Array OnVector(const OpSample& sample, const Array& x, const Arrays& rest) {
  Arrays inputs = rest;
  int64_t next = 0;
  const auto take = [&](const Shape& shape) {
    next += shape.NumElements();
    return Reshape(x[Slice{next - shape.NumElements(), next}], shape);
  };
  for (Array& input : inputs) {
    if (IsFloating(input.dtype())) input = Astype(take(input.shape()), input.dtype());
    if (!IsComplex(input.dtype())) continue;
    const Array real = take(input.shape());
    input = plax::Complex(real, take(input.shape()));
  }
  Arrays results;
  for (const Array& y : sample.f(inputs)) {
    results.push_back(Astype(Flatten(Real(y)), x.dtype()));
    if (IsComplex(y.dtype())) results.push_back(Flatten(Imag(y)));
  }
  return Concatenate(results);
}

TEST(SparsePatterns, HoldEveryEntryOfEveryOp) {
  for (const OpInfo& info : OpTable()) {
    if (IsCollective(info.op)) continue;
    for (const OpSample& sample : SamplesOf(info.op)) {
      SCOPED_TRACE(info.name);
      Arrays parts = {Array::Zeros({0}, DType::kFloat64)};
      for (const Array& input : sample.inputs) {
        if (IsInexact(input.dtype())) parts.push_back(Flatten(Real(input)));
        if (IsComplex(input.dtype())) parts.push_back(Flatten(Imag(input)));
      }
      const Array x = Concatenate(parts);
      if (x.shape().Dim(0) == 0) continue;
      const auto unknown = [&](const Array& at, const Arrays& rest) {
        return OnVector(sample, at, rest);
      };
      const auto known = [&](const Array& at) { return OnVector(sample, at, sample.inputs); };
      const Array dense = JacFwd(known)(x);
      const auto exact = SparseJacobian(known, x);
      EXPECT_SAME(Dense(exact.pattern(), exact(x)), dense, 1e-12);
      const auto safe = SparseJacobian(unknown, x, sample.inputs);
      EXPECT_SAME(Dense(safe.pattern(), safe(x, sample.inputs)), dense, 1e-12);
      const auto loss = [&](const Array& at) { return Sum(Sin(known(at) / 4)); };
      const auto hessian = SparseHessian(loss, x);
      EXPECT_SAME(Dense(hessian.pattern(), hessian(x)), Tril(Hessian(loss)(x)), 1e-10);
    }
  }
}

}  // namespace
}  // namespace tenzr::test
