// SPDX-License-Identifier: Apache-2.0
// Rules for matrix products.

#include "tenzr/ops/products.h"

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {
namespace {

Array MatMulRule(const Call& call) {
  const Arrays operands = call.OfOneType();
  return Matmul(operands[0], operands[1]);
}

// alpha * A B + beta * C, where either matrix may be transposed. From opset 29, A may be a vector
// or a batch of matrices.
Array GemmRule(const Call& call) {
  const Array &a = call[0], &b = call[1];
  const int64_t rank = a.shape().Rank();
  if ((call.opset() >= 29 ? rank < 1 : rank != 2) || b.shape().Rank() != 2 ||
      a.dtype() != b.dtype()) {
    Fail("expected two matrices of one element type, got {} and {}", a.type(), b.type());
  }
  const auto scaled = [&](const Array& x, std::string_view name) {
    const double factor = call.Real(name, 1);
    if (factor == 1) return x;
    return (IsInteger(x.dtype()) ? Astype(x, DType::kFloat64) : x) * factor;
  };
  Array y = scaled(
      Tensordot(a, b, {call.Flag("transA") && rank > 1 ? -2 : -1}, {call.Flag("transB") ? 1 : 0}),
      "alpha");
  if (call.Has(2) && call.Real("beta", 1) != 0)
    y += BroadcastTo(scaled(call[2], "beta"), y.shape());
  return Astype(y, a.dtype());
}

Array EinsumRule(const Call& call) {
  std::string equation = call.Required<std::string>("equation");
  std::erase(equation, ' ');
  return Astype(Einsum(equation, call.OfOneType()), call[0].dtype());
}

}  // namespace

Rules ProductRules() {
  return {
      {"Einsum", {1, kAnyNumber}, EinsumRule, {"equation"}},
      {"Gemm", {2, 3}, GemmRule, {"alpha", "beta", "transA", "transB"}},
      {"MatMul", {2, 2}, MatMulRule},
  };
}

}  // namespace tenzr::onnx
