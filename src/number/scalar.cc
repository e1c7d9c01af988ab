// SPDX-License-Identifier: Apache-2.0
// An op on Numbers is one on doubles, one on a tape, or one on arrays of rank 0.

#include "tenzr/number/scalar.h"

#include <cmath>
#include <ostream>

#include "common/format.h"
#include "frontend/bind.h"
#include "number/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "transforms/autodiff/scalar_tape.h"

namespace tenzr::detail {
namespace {

using Kind = TracedScalar::Kind;

double Rounded(double value, DType dtype) {
  return dtype == DType::kFloat32 ? static_cast<float>(value) : value;
}

TracedScalar Holding(Array array) {
  if (!array.IsSymbolic()) return {array.Item<double>()};
  return {.kind = Kind::kArray, .array = std::move(array)};
}

bool IsKnown(const TracedScalar& x) {
  return x.kind != Kind::kArray || !KnownValue(x.array).IsSymbolic();
}

// The array of what they are known to be, as one of this shape.
Array ValuesOf(std::span<const TracedScalar> scalars, const ArrayType& type) {
  Tensor values = Tensor::Allocate(type);
  for (size_t i = 0; i < scalars.size(); ++i) {
    if (type.dtype == DType::kFloat64) values.data<double>()[i] = scalars[i].value;
    if (type.dtype == DType::kFloat32)
      values.data<float>()[i] = static_cast<float>(scalars[i].value);
    if (type.dtype == DType::kBool) values.data<bool>()[i] = scalars[i].value != 0;
  }
  return Array(std::move(values));
}

}  // namespace

TracedScalar TracedScalar::From(const Array& element, DType dtype) {
  if (element.shape().NumElements() != 1 || IsComplex(element.dtype()))
    Fail("Number: expected one real element, got {}; ToNumbers takes many", element.type());
  if (!element.IsSymbolic() || ScalarTape::For(element) != nullptr)
    return ToScalars(element, dtype)[0];
  return Holding(Astype(Reshape(element, {}), dtype));
}

Array TracedScalar::ToArray(DType dtype) const {
  if (kind == Kind::kArray) return array;
  const Array known = ValuesOf({this, 1}, {{}, dtype});
  return kind == Kind::kConstant ? known : ScalarTape::WithId(tape).Gather(known, {&entry, 1});
}

double TracedScalar::Read() const {
  if (!IsKnown(*this))
    Fail(
        "Number: its value is not known while tracing; keep it a Number, and choose with `if` or "
        "Where");
  return kind == Kind::kArray ? array.Item<double>() : value;
}

bool TracedScalar::Truth(std::source_location place) const {
  return kind == Kind::kArray ? tenzr::Truth(array, place) : value != 0;
}

void TracedScalar::Visit(TreeVisitor& visitor, DType dtype) const {
  // One whose tape has ended can still give a tree its form.
  const bool has_ended = kind == Kind::kTaped && ScalarTape::Find(tape) == nullptr;
  const Array before = has_ended ? ScalarTape::EndedValue({{}, dtype}) : ToArray(dtype);
  Array leaf = before;  // NOLINT(performance-unnecessary-copy-initialization): it is replaced.
  visitor.PassingLeaf(leaf);
  if (ArrayImpl::Of(leaf) == ArrayImpl::Of(before)) return;
  const_cast<TracedScalar&>(*this) = IsNull(leaf) ? TracedScalar() : From(leaf, dtype);
}

void TracedScalar::Print(std::ostream& out) const {
  if (IsKnown(*this)) {
    out << Read();
  } else {
    out << array;
  }
}

TracedScalar Apply(ScalarOp op, DType dtype, const TracedScalar& x, const TracedScalar& y) {
  const bool is_x_taped = x.kind == Kind::kTaped, is_y_taped = y.kind == Kind::kTaped;
  if (x.kind != Kind::kArray && y.kind != Kind::kArray &&
      !(is_x_taped && is_y_taped && x.tape != y.tape)) {
    const ScalarResult result = OnDoubles(op, x.value, y.value, is_x_taped || is_y_taped);
    const double value = Rounded(result.value, dtype);
    if (!is_x_taped && !is_y_taped) return {value};
    if ((!is_x_taped || std::isfinite(result.slope_for_x)) &&
        (!is_y_taped || std::isfinite(result.slope_for_y))) {
      const uint32_t id = is_x_taped ? x.tape : y.tape;
      return {value, Kind::kTaped, id,
              ScalarTape::WithId(id).Add(x.entry, result.slope_for_x, y.entry, result.slope_for_y)};
    }
  }
  return Holding(OnArrays(op, x.ToArray(dtype), op < ScalarOp::kNeg ? y.ToArray(dtype) : Array()));
}

TracedScalar Apply(ScalarTest test, DType dtype, const TracedScalar& x, const TracedScalar& y) {
  if (IsKnown(x) && IsKnown(y)) {
    const double a = x.Read(), b = y.Read();
    const bool answers[] = {a == b, a != b, a < b, a <= b, a != 0 && b != 0, a != 0 || b != 0};
    return {answers[static_cast<int>(test)] ? 1.0 : 0.0};
  }
  if (test == ScalarTest::kEq && dtype == DType::kBool) return Holding(plax::Not(x.array));
  constexpr OpCode kOps[] = {OpCode::kEq, OpCode::kNe,  OpCode::kLt,
                             OpCode::kLe, OpCode::kAnd, OpCode::kOr};
  return Holding(BindOne(kOps[static_cast<int>(test)], {x.ToArray(dtype), y.ToArray(dtype)}));
}

TracedScalar Choose(const TracedScalar& test, DType dtype, const TracedScalar& x,
                    const TracedScalar& y) {
  if (IsKnown(test)) return test.Read() != 0 ? x : y;
  return Holding(plax::Select(test.array, x.ToArray(dtype), y.ToArray(dtype)));
}

std::vector<TracedScalar> ToScalars(const Array& array, DType dtype) {
  if (IsComplex(array.dtype())) Fail("ToNumbers: expected a real array, got {}", array.type());
  std::vector<TracedScalar> scalars;
  ScalarTape* tape = ScalarTape::For(array);
  if (array.IsSymbolic() && tape == nullptr) {
    for (Array& element : Unstack(Astype(Flatten(array), dtype)))
      scalars.push_back(Holding(std::move(element)));
    return scalars;
  }
  ScalarTape::Index entry = tape != nullptr ? tape->AddSource(array) : ScalarTape::kConstant;
  for (const double value : array.ToVector<double>()) {
    scalars.push_back({Rounded(value, dtype)});
    if (tape != nullptr) scalars.back() = {scalars.back().value, Kind::kTaped, tape->id(), entry++};
  }
  return scalars;
}

Array FromScalars(const std::vector<TracedScalar>& scalars, DType dtype) {
  const auto taped = std::ranges::find(scalars, Kind::kTaped, &TracedScalar::kind);
  const auto fits = [&](const TracedScalar& x) {
    return x.kind == Kind::kConstant || (x.kind == Kind::kTaped && x.tape == taped->tape);
  };
  if (!std::ranges::all_of(scalars, fits)) {
    Arrays elements;
    for (const TracedScalar& x : scalars) elements.push_back(x.ToArray(dtype));
    return Stack(elements);
  }
  const Array values = ValuesOf(scalars, {{scalars.size()}, dtype});
  if (taped == scalars.end()) return values;
  std::vector<ScalarTape::Index> entries;
  for (const TracedScalar& x : scalars) entries.push_back(x.entry);
  return ScalarTape::WithId(taped->tape).Gather(values, entries);
}

}  // namespace tenzr::detail
