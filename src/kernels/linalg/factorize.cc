// SPDX-License-Identifier: Apache-2.0
// What the factorisations share: widening to double precision.

#include "common/resources.h"
#include "kernels/elementwise.h"
#include "kernels/linalg/linalg.h"
#include "kernels/linalg/matrices.h"

namespace tenzr::kernels {
namespace {

DType InDouble(DType dtype) {
  return IsInteger(dtype) ? dtype : PromoteTypes(dtype, DType::kFloat64);
}

bool SuitsLapack(const Tensor& x) {
  return x.size() > 0 && std::max(RowsOf(x), ColumnsOf(x)) <= kMaxLapackSide;
}

bool RunKernel(const Primitive& primitive, const Tensors& in, const Tensors& results) {
  // clang-format off
  switch (primitive.op) {
    case OpCode::kCholesky: return Cholesky(in[0], primitive.As<CholeskyAttrs>(), results);
    case OpCode::kLu: return Lu(in[0], results);
    case OpCode::kQr: return Qr(in[0], primitive.As<QrAttrs>().mode, results);
    case OpCode::kEigh: return Eigh(in[0], primitive.As<EighAttrs>().lower, results);
    case OpCode::kSvd: return Svd(in[0], results);
    default: return TriangularSolve(in[0], in[1], primitive.As<TriangularSolveAttrs>(), results);
  }
  // clang-format on
}

}  // namespace

std::optional<Tensors> Factorize(const Primitive& primitive, const Tensors& operands,
                                 const std::vector<ArrayType>& types) {
  ExpectStack("computing", 48 << 10);
  if (!std::ranges::all_of(operands, SuitsLapack)) return std::nullopt;
  Tensors wide, results;
  wide.reserve(operands.size());
  results.reserve(types.size());
  for (const Tensor& operand : operands) {
    const DType dtype = InDouble(operand.type.dtype);
    wide.push_back(dtype == operand.type.dtype ? Dense(operand) : Converted(operand, dtype));
  }
  for (const auto& [shape, dtype] : types) {
    results.push_back(Tensor::Allocate({shape, InDouble(dtype)}));
  }
  if (!RunKernel(primitive, wide, results)) return std::nullopt;
  for (size_t i = 0; i < types.size(); ++i) {
    const DType dtype = types[i].dtype;
    if (results[i].type.dtype != dtype) results[i] = Converted(std::move(results[i]), dtype);
  }
  return results;
}

}  // namespace tenzr::kernels
