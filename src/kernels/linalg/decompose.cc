// SPDX-License-Identifier: Apache-2.0
// What the decompositions share: widening, and the results for an empty matrix.

#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/linalg/linalg.h"
#include "kernels/linalg/matrix.h"

namespace tenzr::kernels {
namespace {

// An empty matrix may still have rows to permute, or a side to span.
void SetToIdentity(Tensor& result) {
  if (result.size() == 0) return;
  if (IsInteger(result.type.dtype)) {
    result = Iota({result.type, result.type.shape.Rank() - 1});
  } else {
    ForEachMatrix(result, [&]<class T>(T, int64_t i) { Matrix<T>(result, i).SetIdentity(); });
  }
}

}  // namespace

Tensors Decompose(const Primitive& primitive, Tensor a, const std::vector<ArrayType>& types) {
  Tensors results;
  for (const auto& [shape, dtype] : types) {
    const DType wide = IsInteger(dtype) ? dtype : PromoteTypes(dtype, DType::kFloat64);
    results.push_back(Tensor::Allocate({shape, wide}));
  }
  a = InDouble(std::move(a));
  if (a.size() == 0) {
    for (Tensor& result : results) SetToIdentity(result);
  } else if (primitive.op == OpCode::kLu) {
    Lu(a, results);
  } else if (primitive.op == OpCode::kQr) {
    Qr(a, primitive.As<QrAttrs>().mode, results);
  } else if (primitive.op == OpCode::kEigh) {
    Eigh(a, primitive.As<EighAttrs>().lower, results);
  } else {
    Svd(a, results);
  }
  for (size_t i = 0; i < types.size(); ++i) {
    results[i] = Converted(std::move(results[i]), types[i].dtype);
  }
  return results;
}

}  // namespace tenzr::kernels
