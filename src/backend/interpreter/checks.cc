// SPDX-License-Identifier: Apache-2.0
// The setting that turns checks on, and the check of indices.

#include "backend/interpreter/checks.h"

#include <cstdlib>
#include <ranges>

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

// `starts` holds vectors whose components address `axes` of `array`.
void CheckStarts(const Primitive& primitive, const Tensor& array, const Tensor& starts,
                 const Ints& axes, const Ints& window) {
  const Tensor dense = kernels::Dense(starts);
  for (int64_t i = 0; i < dense.size(); ++i) {
    const int64_t axis = axes[i % std::ssize(axes)];
    const Scalar start =
        Scalar::Load(dense.type.dtype, dense.data() + i * SizeOf(dense.type.dtype));
    if (start.AsInteger() < 0 || start.AsInteger() > array.dims()[axis] - window[axis]) {
      Fail("checks: {}: index {} is out of range for axis {} of {}", DescribeOp(primitive), start,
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
    CheckStarts(primitive, operands[0], operands[1], dims.index_map, sizes);
  } else if (op == OpCode::kScatter) {
    const IndexingDims& dims = primitive.As<ScatterAttrs>().dims;
    CheckStarts(primitive, operands[0], operands[operands.size() / 2], dims.index_map,
                ScatterWindow(dims, operands[0].type.shape, operands.back().type.shape));
  } else if (op == OpCode::kDynamicSlice || op == OpCode::kDynamicUpdateSlice) {
    const Ints& window =
        op == OpCode::kDynamicSlice ? primitive.As<DynamicSliceAttrs>().sizes : operands[1].dims();
    const size_t first = operands.size() - window.size();
    for (const int64_t axis : Range(std::ssize(window))) {
      CheckStarts(primitive, operands[0], operands[first + axis], {axis}, window);
    }
  }
}

std::string DescribeOp(const Primitive& primitive) {
  const std::string text(NameOf(primitive));
  std::string scope;
  for (const auto part : std::views::split(ScopePath::Current().text(), '/')) {
    const std::string_view name(part.begin(), part.end());
    if (name != ScopePath::kBackward) scope.append(scope.empty() ? " in " : "/").append(name);
  }
  return text + OneLine(scope) + (ScopePath::Current().IsBackward() ? " (backward pass)" : "");
}

}  // namespace tenzr::backend::interpreter
