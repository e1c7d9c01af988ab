// SPDX-License-Identifier: Apache-2.0
// The library's own elementwise ops, each from one formula.

#include "ops/element_op.h"

#include "common/format.h"
#include "frontend/defined_op.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr {

Array InReals(const char* op, const std::vector<Operand>& operands,
              const std::function<Array(const Arrays&)>& f) {
  std::optional<DType> held;
  for (const Operand& operand : operands) {
    const DType dtype =
        BareNumber(operand) ? BareNumber(operand)->dtype() : HeldArray(operand).dtype();
    if (IsComplex(dtype)) Fail("{}: expected real numbers, got {}", op, dtype);
    if (!BareNumber(operand)) held = PromoteTypes(held.value_or(dtype), dtype);
  }
  const DType dtype = held ? InexactOf(*held) : detail::FloatByDefault();
  Arrays wide;
  for (const Operand& operand : operands) wide.push_back(ToArray(operand, Widened(dtype)));
  return Astype(f(wide), dtype);
}

ElementOp::ElementOp(const char* name, Formula formula, decltype(OpDef::slope) slope)
    : name_(name) {
  const auto expansion = [formula](const Types& operands) {
    return expansions::Written(operands, [&](const auto& in) {
      return expansions::Values{formula(in).As(in.back().dtype())};
    });
  };
  primitive_ =
      new Primitive(PrimitiveOf({.name = name,
                                 .category = OpCategory::kElementwise,
                                 .infer = [](const Types& operands) { return operands.back(); },
                                 .slope = std::move(slope),
                                 .expansion = expansion}));
}

Array ElementOp::operator()(const std::vector<Operand>& operands) const {
  return InReals(name_, operands, [&](const Arrays& reals) { return Apply(reals); });
}

Array ElementOp::Apply(Arrays operands) const {
  ArrayType common = operands[0].type();
  for (const Array& operand : operands) common.shape = CommonShape(name_, common, operand.type());
  for (Array& operand : operands) operand = Expand(operand, common.shape);
  return Bind(*primitive_, std::move(operands))[0];
}

}  // namespace tenzr
