// SPDX-License-Identifier: Apache-2.0
// Bringing operands to one type and shape.

#include "ops/promotion.h"

#include <limits>

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

int KindRank(DType dtype) {
  return IsComplex(dtype) ? 3 : IsFloating(dtype) ? 2 : IsInteger(dtype) ? 1 : 0;
}

DType NarrowestLike(const Scalar& inexact) {
  return IsComplex(inexact.dtype()) ? DType::kComplex64 : DType::kFloat32;
}

DType Meet(DType array, const Scalar& number) {
  if (KindRank(number.dtype()) <= KindRank(array)) return array;
  if (IsInteger(number.dtype())) return DefaultDType(number);
  return PromoteTypes(InexactOf(array), NarrowestLike(number));
}

bool Overflows(const Operand& operand, DType dtype) {
  if (!BareNumber(operand) || !IsInteger(dtype)) return false;
  return Scalar::Load(dtype, BareNumber(operand)->ToTensor(dtype).data()).AsDouble() !=
         BareNumber(operand)->AsDouble();
}

}  // namespace

DType DefaultDType(const Scalar& number) {
  if (IsInexact(number.dtype()))
    return PromoteTypes(detail::FloatByDefault(), NarrowestLike(number));
  if (number.dtype() == DType::kBool) return DType::kBool;
  if (number.AsDouble() >= INT32_MIN && number.AsDouble() <= INT32_MAX) return DType::kInt32;
  return number.AsDouble() > 0 && number.AsInteger() < 0 ? DType::kUInt64 : DType::kInt64;
}

DType InexactOf(DType dtype) {
  if (IsInexact(dtype)) return dtype;
  return SizeOf(dtype) == 8 ? DType::kFloat64 : detail::FloatByDefault();
}

DType IndexDType(int64_t size) { return size <= INT32_MAX ? DType::kInt32 : DType::kInt64; }

double LargestFinite(DType dtype) {
  if (SizeOf(dtype) == 2) return dtype == DType::kFloat16 ? 0x1.FFCp15 : 0x1.FEp127;
  return SizeOf(dtype) == 4 ? std::numeric_limits<float>::max()
                            : std::numeric_limits<double>::max();
}

DType ResultDType(const Operand& a, const Operand& b) {
  if (BareNumber(a) && BareNumber(b))
    return PromoteTypes(DefaultDType(*BareNumber(a)), DefaultDType(*BareNumber(b)));
  if (BareNumber(a)) return Meet(HeldArray(b).dtype(), *BareNumber(a));
  if (BareNumber(b)) return Meet(HeldArray(a).dtype(), *BareNumber(b));
  return PromoteTypes(HeldArray(a).dtype(), HeldArray(b).dtype());
}

DType ComparisonDType(const Operand& a, const Operand& b) {
  const DType dtype = ResultDType(a, b);
  for (const Operand* operand : {&a, &b}) {
    if (Overflows(*operand, dtype)) return PromoteTypes(dtype, DefaultDType(*BareNumber(*operand)));
  }
  return dtype;
}

Shape ShapeOf(const Operand& operand) {
  return BareNumber(operand) ? Shape() : HeldArray(operand).shape();
}

Array ToInexact(const Array& x) { return plax::Convert(x, InexactOf(x.dtype())); }

Array Widened(const Array& x) { return plax::Convert(x, Widened(x.dtype())); }

Array ToWideInexact(const Array& x) { return Widened(ToInexact(x)); }

Array ToArray(const Operand& operand, DType dtype) {
  if (BareNumber(operand)) return Array(BareNumber(operand)->ToTensor(dtype));
  return plax::Convert(HeldArray(operand), dtype);
}

Array ToBool(const Operand& operand) {
  if (BareNumber(operand) || HeldArray(operand).dtype() == DType::kBool)
    return ToArray(operand, DType::kBool);
  return HeldArray(operand) != 0;
}

Array Expand(const Array& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return plax::Broadcast(x, shape, Range(shape.Rank() - x.shape().Rank(), shape.Rank()));
}

Shape CommonShape(const char* op, const ArrayType& a, const ArrayType& b) {
  try {
    return Shape::Broadcast(a.shape, b.shape);
  } catch (const Error&) {
    Fail("{}: shapes do not broadcast: {} and {}", op, a, b);
  }
}

std::pair<Array, Array> Unify(const char* op, const Operand& a, const Operand& b, Widen widen) {
  DType dtype = widen == Widen::kToCompare ? ComparisonDType(a, b) : ResultDType(a, b);
  if (widen == Widen::kToInexact) dtype = InexactOf(dtype);
  if (widen == Widen::kBoolToInteger && dtype == DType::kBool) dtype = DType::kInt32;
  const Shape shape = BareNumber(a)   ? ShapeOf(b)
                      : BareNumber(b) ? ShapeOf(a)
                                      : CommonShape(op, HeldArray(a).type(), HeldArray(b).type());
  const auto convert = [&](const Operand& operand) {
    const bool saturates = widen == Widen::kSaturating && Overflows(operand, dtype);
    return Expand(
        saturates ? ToArray(BareNumber(operand)->AsDouble(), dtype) : ToArray(operand, dtype),
        shape);
  };
  return {convert(a), convert(b)};
}

std::vector<Array> Promote(const char* op, const std::vector<Array>& arrays) {
  if (arrays.empty()) Fail("{}: expected at least one array", op);
  // Going from the highest type down keeps u64 with i8 and f32 from meeting at f64 on the way.
  DType dtype = std::ranges::max(arrays, {}, &Array::dtype).dtype();
  for (const Array& array : arrays) dtype = PromoteTypes(dtype, array.dtype());
  std::vector<Array> promoted;
  for (const Array& array : arrays) promoted.push_back(plax::Convert(array, dtype));
  return promoted;
}

}  // namespace tenzr
