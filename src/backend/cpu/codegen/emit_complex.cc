// SPDX-License-Identifier: Apache-2.0
// The exact ops on complex numbers, as ops on their parts.

#include "backend/cpu/codegen/emit.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

Val PartOf(Ir& ir, Val z, DType real, int64_t part) {
  const int64_t lanes = Ir::LanesOf(z);
  const Val parts = ir.Bitcast(z, ir.TypeOf(real, 2 * std::max<int64_t>(lanes, 1)));
  if (lanes == kScalar) return ir.Lane(parts, part);
  Ints positions = Range(lanes);
  for (int64_t& position : positions) position = 2 * position + part;
  return ir.Shuffle(parts, parts, positions);
}

Val FromParts(Ir& ir, Val x, Val y, DType complex) {
  const int64_t lanes = Ir::LanesOf(x);
  Ints positions = Range(2 * lanes);
  for (int64_t& position : positions) position = position / 2 + position % 2 * lanes;
  return ir.Bitcast(lanes == kScalar ? ir.FromLanes({x, y}) : ir.Shuffle(x, y, positions),
                    ir.TypeOf(complex, lanes));
}

Val EmitComplexOp(Ir& ir, OpCode op, DType dtype, Val a, Val b) {
  using enum OpCode;
  const DType real = detail::RealOf(dtype);
  const Val x[] = {PartOf(ir, a, real, 0), PartOf(ir, a, real, 1)};
  const Val y[] = {PartOf(ir, b, real, 0), PartOf(ir, b, real, 1)};
  const auto term = [&](OpCode how, int i, int j) {
    return EmitOp(ir, how, real, real, {x[i], y[j]});
  };
  const auto by_parts = [&](OpCode how) { return Vals{term(how, 0, 0), term(how, 1, 1)}; };
  // The real parts decide the order, unless they are equal.
  const auto ordered = [&](OpCode how) {
    const Vals tests = by_parts(how);
    return ir.Select(term(kEq, 0, 0), tests[1], tests[0]);
  };
  if (op == kReal || op == kImag) return x[op == kImag ? 1 : 0];
  if (op == kMin || op == kMax) return ir.Select(ordered(op == kMin ? kLt : kGt), a, b);
  if (HasTrait(op, kOrdering)) return ordered(op);
  if (op != kEq && op != kNe && op != kNeg && op != kAdd && op != kSub && op != kMul)
    return nullptr;
  const Vals terms = by_parts(op);
  if (IsComparison(op)) return ir.Binary(op == kEq ? LLVMAnd : LLVMOr, terms[0], terms[1]);
  if (op != kMul) return FromParts(ir, terms[0], terms[1], dtype);
  const Val cross[] = {term(kMul, 0, 1), term(kMul, 1, 0)};
  const Val first = ir.Binary(LLVMFSub, terms[0], terms[1]);
  return FromParts(ir, first, ir.Binary(LLVMFAdd, cross[0], cross[1]), dtype);
}

Val EmitComplexConvert(Ir& ir, Val x, DType from, DType to) {
  const DType source = detail::RealOf(from), target = detail::RealOf(to);
  if (to == DType::kBool)
    return EmitComplexOp(ir, OpCode::kNe, from, x, LLVMConstNull(LLVMTypeOf(x)));
  const Val real = EmitConvert(ir, IsComplex(from) ? PartOf(ir, x, source, 0) : x, source, target);
  if (!IsComplex(to)) return real;
  const Val imaginary = IsComplex(from) ? EmitConvert(ir, PartOf(ir, x, source, 1), source, target)
                                        : ir.RealLike(real, 0);
  return FromParts(ir, real, imaginary, to);
}

}  // namespace tenzr::backend::cpu
