// SPDX-License-Identifier: Apache-2.0
// Finds the first op that makes a NaN or indexes out of range.

#include "backend/interpreter/checks.h"

#include <cstdlib>

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/common/scalar.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/indexing.h"
#include "txpr/op_table.h"

namespace tenzr::backend::interpreter {
namespace {

using kernels::Tensor;
using kernels::Tensors;

Scalar ElementOf(const Tensor& dense, int64_t i) {
  return Scalar::Load(dense.type.dtype, dense.data() + i * SizeOf(dense.type.dtype));
}

bool HasNan(const Tensor& tensor) {
  if (!IsInexact(tensor.type.dtype)) return false;
  const Tensor dense = kernels::Dense(tensor);
  for (int64_t i = 0; i < dense.size(); ++i) {
    const std::complex<double> value = ElementOf(dense, i).AsComplex();
    if (std::isnan(value.real()) || std::isnan(value.imag())) return true;
  }
  return false;
}

// `starts` holds vectors whose components address `axes` of `array`.
void CheckStarts(OpCode op, const Tensor& array, const Tensor& starts, const Ints& axes,
                 const Ints& window) {
  const Tensor dense = kernels::Dense(starts);
  for (int64_t i = 0; i < dense.size(); ++i) {
    const int64_t axis = axes[i % std::ssize(axes)];
    const Scalar start = ElementOf(dense, i);
    if (start.AsInteger() < 0 || start.AsInteger() > array.dims()[axis] - window[axis]) {
      Fail("TENZR_CHECKS: {}: index {} is out of range for axis {} of {}", InfoOf(op).name, start,
           axis, array.type);
    }
  }
}

}  // namespace

bool ChecksEnabled() {
  static const bool kEnabled = [] {
    const char* setting = std::getenv("TENZR_CHECKS");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  return kEnabled;
}

void CheckIndices(const Primitive& primitive, const Tensors& operands) {
  const OpCode op = primitive.op;
  if (op == OpCode::kGather) {
    const auto& [dims, sizes] = primitive.As<GatherAttrs>();
    CheckStarts(op, operands[0], operands[1], dims.index_map, sizes);
  } else if (op == OpCode::kScatter) {
    const IndexingDims& dims = primitive.As<ScatterAttrs>().dims;
    CheckStarts(op, operands[0], operands[operands.size() / 2], dims.index_map,
                ScatterWindow(dims, operands[0].type.shape, operands.back().type.shape));
  } else if (op == OpCode::kDynamicSlice || op == OpCode::kDynamicUpdateSlice) {
    const Ints& window =
        op == OpCode::kDynamicSlice ? primitive.As<DynamicSliceAttrs>().sizes : operands[1].dims();
    const size_t first = operands.size() - window.size();
    for (const int64_t axis : Range(std::ssize(window))) {
      CheckStarts(op, operands[0], operands[first + axis], {axis}, window);
    }
  }
}

void CheckNoNewNan(const Primitive& primitive, const Tensors& operands, const Tensors& results) {
  if (std::ranges::none_of(results, HasNan) || std::ranges::any_of(operands, HasNan)) return;
  Types types;
  for (const Tensor& operand : operands) types.push_back(operand.type);
  const bool is_user_op = primitive.op == OpCode::kUserOp;
  Fail("TENZR_CHECKS: {} made a NaN from {}",
       is_user_op ? primitive.As<UserOpAttrs>().def->name : InfoOf(primitive.op).name, types);
}

}  // namespace tenzr::backend::interpreter
