// SPDX-License-Identifier: Apache-2.0
// The functions of float32 and float64 from which expansions make the rest, written out.

#include <cmath>

#include "backend/cpu/codegen/emit.h"
#include "common/format.h"
#include "common/lists.h"
#include "kernels/polynomial_math.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

Val CallLibm(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  const std::string name =
      Format("{}{}", op == kRem ? "fmod" : InfoOf(op).name, dtype == DType::kFloat32 ? "f" : "");
  if (Ir::LanesOf(args[0]) == kScalar) return ir.CallPure(name, args);
  return CallShared(ir, name, args, dtype, [&](Ir& own, const Vals& vectors) {
    Vals results;
    for (const int64_t lane : Range(Ir::LanesOf(vectors[0]))) {
      Vals scalars;
      for (const Val vector : vectors) scalars.push_back(own.Lane(vector, lane));
      results.push_back(own.CallPure(name, scalars));
    }
    return own.FromLanes(results);
  });
}

template <class T>
class IrOps {
 public:
  using Number = T;
  using Real = Val;
  using Integer = Val;

  IrOps(Ir& ir, Val like)
      : ir_(ir), real_(LLVMTypeOf(like)), integer_(ir.IntType(8 * sizeof(T), Ir::LanesOf(like))) {}

 protected:
  Val K(double value) { return ir_.Real(real_, value); }
  Val Add(Val a, Val b) { return ir_.Binary(LLVMFAdd, a, b); }
  Val Sub(Val a, Val b) { return ir_.Binary(LLVMFSub, a, b); }
  Val Mul(Val a, Val b) { return ir_.Binary(LLVMFMul, a, b); }
  Val Div(Val a, Val b) { return ir_.Binary(LLVMFDiv, a, b); }
  Val MulAdd(Val a, Val b, Val c) {
    return ir_.Intrinsic(ir_.target().has_fma ? "llvm.fma" : "llvm.fmuladd", {a, b, c});
  }
  Val Negate(Val x) { return ir_.Negate(x); }
  Val Abs(Val x) { return ir_.Intrinsic("llvm.fabs", {x}); }
  Val WithSignOf(Val x, Val y) { return ir_.Intrinsic("llvm.copysign", {y, x}); }
  Val Less(Val a, Val b) { return ir_.Compare(LLVMRealOLT, a, b); }
  Val Equal(Val a, Val b) { return ir_.Compare(LLVMRealOEQ, a, b); }
  Val Select(Val test, Val a, Val b) { return ir_.Select(test, a, b); }

  Val Bits(Val x) { return ir_.Bitcast(x, integer_); }
  Val FromBits(Val bits) { return ir_.Bitcast(bits, real_); }
  Val Plus(Val a, Val b) { return ir_.Binary(LLVMAdd, a, b); }
  Val Minus(Val a, Val b) { return ir_.Binary(LLVMSub, a, b); }
  Val Masked(Val n, int64_t mask) { return ir_.WithInt(LLVMAnd, n, mask); }
  Val ShiftedUp(Val n, int places) { return ir_.WithInt(LLVMShl, n, places); }
  Val ShiftedDown(Val n, int places) { return ir_.WithInt(LLVMLShr, n, places); }

  Ir& ir_;
  Type real_, integer_;
};

// Adds the functions that the eager kernels take from elsewhere, and those that branch. These hand
// a vector with any unusual element to libm.
template <class T>
class Functions : public kernels::PolynomialMath<IrOps<T>> {
  using Base = kernels::PolynomialMath<IrOps<T>>;
  using Terms = typename Base::Terms;
  using Base::Abs, Base::Add, Base::Div, Base::K, Base::Mul, Base::MulAdd, Base::Negate, Base::Sub;
  using Base::Bits, Base::FromBits, Base::kInfinity, Base::WithSignOf;
  using Base::ir_, Base::Less, Base::Select;
  static constexpr DType kType = DTypeOf<T>();

 public:
  using Base::Base;

  // Null if there is no code for it.
  Val Of(OpCode op, const Vals& args) {
    const Val x = args[0];
    // clang-format off
    switch (op) {
      case kExp: return this->Exp(x);
      case kLog: return this->Log(x);
      case kLog1p: return this->Log1p(x);
      case kExpm1: return this->Expm1(x);
      case kTanh: return this->Tanh(x);
      case kLogistic: return this->Logistic(x);
      case kAtan: return Angle(x, K(1), [&] { return ByLibm(op, x); });
      case kAtan2: return Angle(x, args[1], [&] { return CallLibm(ir_, op, kType, args); });
      case kSin: case kCos: return SineOrCosine(op, x);
      default: break;
    }
    // clang-format on
    if constexpr (kType == DType::kFloat32) {
      if (op == kErf) return this->Erf(x);
    }
    return nullptr;
  }

  // One vector of the sines and then the cosines.
  Val SinesAndCosines(Val x) {
    const auto joined = [&](Val sines, Val cosines) {
      const int64_t lanes = Ir::LanesOf(x);
      return lanes == kScalar ? ir_.FromLanes({sines, cosines})
                              : ir_.Shuffle(sines, cosines, Range(2 * lanes));
    };
    const auto moderate = [&] {
      const Reduction angle = Reduced(x);
      const Val sines = InQuadrant(angle, 0);
      return joined(sines, InQuadrant(angle, 1));
    };
    const auto by_libm = [&] {
      const Val sines = ByLibm(kSin, x);
      return joined(sines, ByLibm(kCos, x));
    };
    // A simulation waits for each result, and small angles need no reduction.
    const auto small = [&] {
      const Reduction angle = OfSmall(x, nullptr);
      return joined(angle.sine, angle.cosine);
    };
    return Within(0.78, x, small, [&] { return Within(AngleLimit(), x, moderate, by_libm); });
  }

 private:
  // x = n pi / 2 + r.
  struct Reduction {
    Val sine, cosine;  // Of r.
    Val quadrant;      // Its low bits are n.
  };

  Val ByLibm(OpCode op, Val x) { return CallLibm(ir_, op, kType, {x}); }
  double AngleLimit() {
    return ir_.target().has_fma ? Terms::kAngleLimit : Terms::kShortAngleLimit;
  }

  Val Within(double limit, Val x, const std::function<Val()>& likely,
             const std::function<Val()>& otherwise) {
    return ir_.Choose(ir_.All(Less(Abs(x), K(limit))), likely, otherwise);
  }

  // pi / 2 is in parts whose products are subtracted without rounding.
  Reduction Reduced(Val x) {
    const Val shifted = MulAdd(x, K(2 * std::numbers::inv_pi), K(Terms::kRoundingMagic));
    const Val n = Sub(shifted, K(Terms::kRoundingMagic));
    Val r = x;
    using Parts = std::span<const double>;
    for (const double part :
         ir_.target().has_fma ? Parts(Terms::kHalfPiParts) : Parts(Terms::kShortHalfPiParts))
      r = MulAdd(n, K(-part), r);
    return OfSmall(r, Bits(shifted));
  }

  // The last term is added last, since it is by far the largest.
  Reduction OfSmall(Val r, Val quadrant) {
    const Val square = Mul(r, r);
    const auto series = [&](std::span<const T> terms) {
      return MulAdd(this->LongPolynomial(square, terms.first(terms.size() - 1)), square, K(1));
    };
    const Val sine = Mul(r, series(Terms::kSineTerms));
    return {sine, series(Terms::kCosineTerms), quadrant};
  }

  // The sine of the angle and so many more quarter turns.
  Val InQuadrant(const Reduction& angle, int64_t turns) {
    const Val quadrant = ir_.WithInt(LLVMAdd, angle.quadrant, turns);
    const Val is_odd = ir_.Cast(LLVMTrunc, quadrant, ir_.IntType(1, Ir::LanesOf(quadrant)));
    const Val sign = this->ShiftedUp(this->Masked(quadrant, 2), 8 * sizeof(T) - 2);
    return FromBits(ir_.Binary(LLVMXor, Bits(Select(is_odd, angle.cosine, angle.sine)), sign));
  }

  Val SineOrCosine(OpCode op, Val x) {
    return Within(
        AngleLimit(), x, [&] { return InQuadrant(Reduced(x), op == kCos ? 1 : 0); },
        [&] { return ByLibm(op, x); });
  }

  // Of the point (x, y). Reflections bring it within pi / 4 of the first axis, and a turn by pi / 4
  // within pi / 8.
  Val Angle(Val y, Val x, const std::function<Val()>& by_libm) {
    constexpr double kPi = std::numbers::pi;
    const Val total = Add(Abs(x), Abs(y));
    const Val is_ordinary = ir_.Binary(LLVMAnd, Less(K(0), total), Less(total, K(kInfinity)));
    const auto ordinary = [&] {
      const Val is_steep = Less(Abs(x), Abs(y));
      const Val small = Select(is_steep, Abs(x), Abs(y)), large = Select(is_steep, Abs(y), Abs(x));
      const Val turns = Less(Mul(large, K(std::numbers::sqrt2 - 1)), small);
      // Each reflection moves the base and negates the rest, which need not wait for the series.
      const Val rise = Select(turns, Sub(small, large), small);
      Val base = Select(turns, K(kPi / 4), K(0));
      const Val run = Select(turns, total, large);
      for (const auto& [reflects, about] : {std::pair{is_steep, kPi / 2}, {Less(x, K(0)), kPi}}) {
        base = Select(reflects, Sub(K(about), base), base);
      }
      const Val is_negated = ir_.Binary(LLVMXor, is_steep, Less(x, K(0)));
      const Val t = Div(Select(is_negated, Negate(rise), rise), run);
      const Val square = Mul(t, t);
      const Val series = this->LongPolynomial(square, Terms::kAtanTerms);
      return WithSignOf(y, MulAdd(Mul(t, square), series, Add(base, t)));
    };
    return ir_.Choose(ir_.All(is_ordinary), ordinary, by_libm);
  }
};

template <class F>
Val InPrecision(Ir& ir, DType dtype, Val like, const F& f) {
  return dtype == DType::kFloat32 ? f(Functions<float>(ir, like)) : f(Functions<double>(ir, like));
}

}  // namespace

Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  if (ir.target().is_source &&
      (HasTrait(op, kInLibm) || op == kExpm1 || op == kLog1p || op == kTanh))
    return CallLibm(ir, op, dtype, args);
  return InPrecision(ir, dtype, args[0], [&](auto functions) { return functions.Of(op, args); });
}

Val EmitSharedOp(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  // A sine and a cosine are one function, so LLVM merges their calls for one angle.
  const bool is_pair = (op == kSin || op == kCos) && ir.target().has_fma;
  // For one number, libm's tables and branches beat all but these polynomials.
  const bool is_quick = !ir.target().is_source && (is_pair || op == kAtan || op == kAtan2 ||
                                                   (op == kErf && dtype == DType::kFloat32));
  if (Ir::LanesOf(args[0]) == kScalar && HasTrait(op, kInLibm) && !is_quick)
    return CallLibm(ir, op, dtype, args);
  const auto body = [&](Ir& own, const Vals& in) {
    if (!is_pair) return EmitOp(own, op, dtype, dtype, in);
    return InPrecision(own, dtype, in[0],
                       [&](auto functions) { return functions.SinesAndCosines(in[0]); });
  };
  return CallShared(ir, Format("{}_{}", is_pair ? "sincos" : InfoOf(op).name, dtype), args, dtype,
                    body, is_pair ? 2 : 1, is_pair && op == kCos ? 1 : 0);
}

}  // namespace tenzr::backend::cpu
