// SPDX-License-Identifier: Apache-2.0
// The checks that type rules share.

#include "txpr/type_rules.h"

namespace tenzr::types {

void ExpectCount(std::string_view what, size_t got, size_t wanted) {
  if (got != wanted) Fail("expected {} {}, got {}", wanted, what, got);
}

void ExpectAtLeast(const Types& in, size_t count) {
  if (in.size() < count) Fail("expected at least {} operands, got {}", count, in.size());
}

void ExpectPrograms(const Primitive& primitive, size_t count) {
  ExpectCount("sub-programs", primitive.programs.size(), count);
}

void ExpectKind(const ArrayType& type, Kinds kinds) {
  if ((KindOf(type.dtype) & kinds) != 0) return;
  constexpr const char* kNames[] = {"bool", "signed integer", "unsigned integer", "floating-point",
                                    "complex"};
  std::string wanted;
  for (size_t bit = 0; bit < std::size(kNames); ++bit) {
    if ((kinds >> bit & 1) != 0) wanted.append(wanted.empty() ? "" : " or ").append(kNames[bit]);
  }
  Fail("expected {} elements, got {}", wanted, type.dtype);
}

void ExpectSameDType(const ArrayType& a, const ArrayType& b) {
  if (a.dtype != b.dtype) Fail("element types differ: {} and {}", a.dtype, b.dtype);
}

void ExpectSameShapes(const Types& types) {
  for (const ArrayType& type : types) {
    if (type.shape != types[0].shape) Fail("shapes differ: {} and {}", types[0].shape, type.shape);
  }
}

void ExpectAxis(int64_t axis, int64_t rank) {
  if (axis < 0 || axis >= rank) Fail("axis {} is out of range for rank {}", axis, rank);
}

void ExpectAxes(std::string_view what, const Ints& axes, int64_t rank) {
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] < 0 || axes[i] >= rank)
      Fail("{} {} are out of range for rank {}", what, axes, rank);
    if (IndexOf(axes, axes[i]) != i) Fail("{} {} repeat an axis", what, axes);
  }
}

void ExpectAscendingAxes(std::string_view what, const Ints& axes, int64_t rank) {
  ExpectAxes(what, axes, rank);
  if (!std::is_sorted(axes.begin(), axes.end())) Fail("{} {} must be ascending", what, axes);
}

void ExpectList(std::string_view what, const Ints& list, size_t count, int64_t least) {
  // Far beyond any array, and small enough that kernels can add a few without overflow.
  constexpr int64_t kLimit = int64_t{1} << 59;
  if (list.size() != count) Fail("expected {} {}, got {}", count, what, list);
  for (const int64_t value : list) {
    if (value < least) Fail("{} must be at least {}, got {}", what, least, list);
    if (value > kLimit || value < -kLimit) Fail("{} {} overflow", what, list);
  }
}

void ExpectSignature(std::string_view what, const Txpr& program, const Types& in,
                     const Types& out) {
  if (program.InputTypes() != in) Fail("{} takes {}, not {}", what, program.InputTypes(), in);
  if (program.OutputTypes() != out) {
    Fail("{} must return {}, but returns {}", what, out, program.OutputTypes());
  }
}

void ExpectCombiner(const Primitive& primitive, Combiner combiner, const Types& operands) {
  ExpectPrograms(primitive, combiner == Combiner::kRegion ? 1 : 0);
  if (combiner == Combiner::kRegion) {
    const Types scalars = WithShape(operands, {});
    ExpectSignature("the region", *primitive.programs[0], Join(scalars, scalars), scalars);
    return;
  }
  ExpectCount("arrays to combine", operands.size(), 1);
  if (primitive.op != OpCode::kScatter) OpOf(combiner);
}

Types WithShape(Types types, const Shape& shape) {
  for (ArrayType& type : types) type.shape = shape;
  return types;
}

int64_t PaddedSize(int64_t size, int64_t low, int64_t high, int64_t interior) {
  int64_t gaps = 0;
  if (__builtin_mul_overflow(std::max<int64_t>(size - 1, 0), interior, &gaps) || gaps > int64_t{1}
                                                                                            << 59) {
    Fail("{} elements with {} between neighbours overflow", size, interior);
  }
  return size + gaps + low + high;
}

int64_t WindowCount(int64_t size, int64_t window, int64_t stride, int64_t low, int64_t high,
                    int64_t base_dilation, int64_t window_dilation) {
  const int64_t padded = PaddedSize(size, low, high, base_dilation - 1);
  const int64_t extent = PaddedSize(window, 0, 0, window_dilation - 1);
  return padded <= 0 || extent > padded ? 0 : (padded - extent) / stride + 1;
}

}  // namespace tenzr::types
