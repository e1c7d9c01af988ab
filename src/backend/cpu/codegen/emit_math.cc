// SPDX-License-Identifier: Apache-2.0
// The commonest functions of float32 and float64, written out.

#include <bit>
#include <cmath>

#include "backend/cpu/codegen/emit.h"
#include "common/format.h"
#include "common/lists.h"
#include "kernels/erf_inv.h"
#include "kernels/polynomial_math.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// A minimax fit of (1 + 2x) exp(x^2) erfc(x) - 1 in (x - 2) / (x + 2), up to 10.1.
constexpr float kErfcTerms[] = {-0.000401943107F, -0.00123581558F, 0.00130902533F, 0.00863624644F,
                                -0.008054832F,    -0.0542052016F,  0.164053813F,   -0.166031435F,
                                -0.0927638486F,   0.276978403F};

// Chebyshev fits for float64: the same in (x - 4) / (x + 4), up to 27.3; and erf(x) / x - 1 in x^2,
// up to 1.
constexpr double kDoubleErfcTerms[] = {
    -1.907388627007971e-09,  -1.3952812123042382e-08, -7.796210935750394e-09,
    1.1597564919712835e-07,  6.326381936013846e-08,   -8.356886054802244e-07,
    3.006053020270926e-07,   5.718067004785881e-06,   -1.1224293594679385e-05,
    -2.4403160497192634e-05, 0.0001506220523230599,   -0.00019925553476007838,
    -0.0007577732963739462,  0.005031969765051122,    -0.016197734065502876,
    0.03716751556105671,     -0.0663303658110103,     0.09373283499690535,
    -0.10103906603637362,    0.0680970542547336,      0.015379652102621091,
    -0.13962111684056286,    0.2329951186255525};
constexpr double kDoubleErfTerms[] = {
    5.957176147748911e-11,   -1.1372848856791674e-09, 1.4659775274047436e-08,
    -1.6350312701054695e-07, 1.6461000484121368e-06,  -1.4925595266831182e-05,
    0.0001205533111164271,   -0.000854832698083379,   0.0052239776248180145,
    -0.026866170645076792,   0.11283791670954879,     -0.3761263890318375,
    0.1283791670955126};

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
// a vector with any unusual element to the kernel.
template <class T>
class Functions : public kernels::PolynomialMath<IrOps<T>> {
  using Base = kernels::PolynomialMath<IrOps<T>>;
  using Terms = typename Base::Terms;
  using Base::Abs, Base::Add, Base::Div, Base::K, Base::Mul, Base::MulAdd, Base::Negate, Base::Sub;
  using Base::AtMost, Base::Equal, Base::ir_, Base::Less, Base::Polynomial, Base::Select;
  using Base::Bits, Base::FromBits, Base::kInfinity, Base::WithSignOf;
  static constexpr DType kType = DTypeOf<T>();

 public:
  using Base::Base;

  // Null if there is no code for it.
  Val Of(OpCode op, const Vals& args) {
    const Val x = args[0];
    const bool has_fma = ir_.target().has_fma;
    // clang-format off
    switch (op) {
      case kExp: return this->Exp(x);
      case kLog: return this->Log(x);
      case kLog1p: return Log1p(x);
      case kExpm1: return this->Expm1(x);
      case kTanh: return this->Tanh(x);
      case kLogistic: return this->Logistic(x);
      case kAtan: return Angle(x, K(1), [&] { return ByKernel(op, x); });
      case kAtan2: return Angle(x, args[1], [&] { return EmitKernelCall(ir_, op, kType, kType, args); });
      case kSin:
      case kCos: return has_fma ? SineOrCosine(op, x) : nullptr;
      default: break;
    }
    // clang-format on
    if constexpr (kType == DType::kFloat32) {
      if (op == kErf) return this->Erf(x);
      if (op == kErfInv) return SingleErfInv(x);
      return op == kErfc && has_fma ? Erfc(x) : nullptr;
    } else {
      // For one number, libm's branches are quicker than both of these polynomials.
      if ((op == kErf || op == kErfc) && has_fma && Ir::LanesOf(x) != kScalar)
        return op == kErf ? DoubleErf(x) : Erfc(x);
      if (op != kErfInv || !has_fma) return nullptr;
      return Within(
          Terms::kErfInvLimit, x, [&] { return this->CentralErfInv(x); },
          [&] { return ByKernel(op, x); });
    }
  }

  // One vector of the sines and then the cosines. It needs FMA.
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
    const auto by_kernels = [&] {
      const Val sines = ByKernel(kSin, x);
      return joined(sines, ByKernel(kCos, x));
    };
    // A simulation waits for each result, and small angles need no reduction.
    const auto small = [&] {
      const Reduction angle = OfSmall(x, nullptr);
      return joined(angle.sine, angle.cosine);
    };
    return Within(0.78, x, small,
                  [&] { return Within(Terms::kAngleLimit, x, moderate, by_kernels); });
  }

 private:
  // x = n pi / 2 + r.
  struct Reduction {
    Val sine, cosine;  // Of r.
    Val quadrant;      // Its low bits are n.
  };

  Val ByKernel(OpCode op, Val x) { return EmitKernelCall(ir_, op, kType, kType, {x}); }

  Val Within(double limit, Val x, const std::function<Val()>& likely,
             const std::function<Val()>& otherwise) {
    return ir_.Choose(ir_.All(Less(Abs(x), K(limit))), likely, otherwise);
  }

  // pi / 2 is in parts whose products FMA subtracts without rounding.
  Reduction Reduced(Val x) {
    const Val shifted = MulAdd(x, K(2 * std::numbers::inv_pi), K(Terms::kRoundingMagic));
    const Val n = Sub(shifted, K(Terms::kRoundingMagic));
    Val r = x;
    for (const double part : Terms::kHalfPiParts) r = MulAdd(n, K(-part), r);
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
        Terms::kAngleLimit, x, [&] { return InQuadrant(Reduced(x), op == kCos ? 1 : 0); },
        [&] { return ByKernel(op, x); });
  }

  // Of the point (x, y). Reflections bring it within pi / 4 of the first axis, and a turn by pi / 4
  // within pi / 8.
  Val Angle(Val y, Val x, const std::function<Val()>& by_kernel) {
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
    return ir_.Choose(ir_.All(is_ordinary), ordinary, by_kernel);
  }

  // What rounding takes from 1 + x comes back as a first-order term.
  Val Log1p(Val x) {
    const Val u = Add(x, K(1));
    const Val lost = Sub(x, Sub(u, K(1)));
    const Val log = this->Log(u);
    const Val y = Select(Equal(lost, K(0)), log, Add(log, Div(lost, u)));
    return WithSignOf(x, Select(Equal(x, K(kInfinity)), x, y));
  }

  // Needs FMA, which recovers the rounding of x^2 that exp would magnify.
  Val Erfc(Val x) {
    constexpr bool kIsSingle = kType == DType::kFloat32;
    const Val a = AtMost(Abs(x), kIsSingle ? 10.1 : 27.3);
    const Val square = Mul(a, a);
    const Val lost = MulAdd(Negate(a), a, square);
    // (a - k) / (a + k), in the form that is accurate where erfc is most sensitive to it.
    const Val q = MulAdd(Div(a, Add(a, K(kIsSingle ? 2 : 4))), K(2), K(-1));
    Val p = nullptr;
    if constexpr (kIsSingle) {
      p = Polynomial(q, kErfcTerms);
    } else {
      p = this->LongPolynomial(q, kDoubleErfcTerms);
    }
    const Val e = this->Exp(Negate(square));
    const Val y = Div(MulAdd(e, MulAdd(p, lost, Add(p, lost)), e), MulAdd(a, K(2), K(1)));
    return Select(Less(x, K(0)), Sub(K(2), y), y);
  }

  Val DoubleErf(Val x) {
    const Val a = Abs(x), near = MulAdd(Polynomial(Mul(a, a), kDoubleErfTerms), a, a);
    return WithSignOf(x, Select(Less(a, K(1)), near, Sub(K(1), Erfc(a))));
  }

  // Step for step as the kernel does it, so that random numbers keep their bits under Jit. A
  // library has no such kernel to agree with.
  Val SingleErfInv(Val x) {
    const Val square = Mul(Negate(x), x);
    const Val log = ir_.target().is_standalone ? Log1p(square) : ByKernel(kLog1p, square);
    const Val is_central = Less(K(-5), log);
    const Val w = Select(is_central, Sub(Negate(log), K(2.5)),
                         Sub(ir_.Intrinsic("llvm.sqrt", {Negate(log)}), K(3)));
    Val ratio = K(0);
    for (size_t i = 0; i < kernels::kErfInvCentre.size(); ++i) {
      const Val term = Select(is_central, K(kernels::kErfInvCentre[i]), K(kernels::kErfInvTail[i]));
      ratio = Add(Mul(ratio, w), term);
    }
    return Mul(x, Select(Equal(Abs(x), K(1)), K(kInfinity), ratio));
  }
};

// The lanes from `first` on, or with kScalar that one. Lanes beyond the vector's repeat its last.
Val LanesFrom(Ir& ir, Val vector, int64_t first, int64_t lanes) {
  if (lanes == Ir::LanesOf(vector)) return vector;
  if (lanes == kScalar) return ir.Lane(vector, first);
  Ints positions = Range(first, first + lanes);
  for (int64_t& position : positions) position = std::min(position, Ir::LanesOf(vector) - 1);
  return ir.Shuffle(vector, vector, positions);
}

}  // namespace

Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  const bool is_single = dtype == DType::kFloat32;
  const bool libm_is_faster = op == kPow || op == kExp || op == kLog ||
                              ((op == kSin || op == kCos) && !ir.target().has_fma);
  if (Ir::LanesOf(args[0]) == kScalar && libm_is_faster) {
    return ir.CallPure(std::string(InfoOf(op).name) + (is_single ? "f" : ""), args);
  }
  if (op == kPow) return ir.target().has_fma ? EmitPower(ir, dtype, args[0], args[1]) : nullptr;
  return is_single ? Functions<float>(ir, args[0]).Of(op, args)
                   : Functions<double>(ir, args[0]).Of(op, args);
}

// A sine and a cosine are one function, so LLVM merges their calls for one angle.
Val EmitSharedOp(Ir& ir, OpCode op, DType dtype, Vals args) {
  const int64_t lanes = Ir::LanesOf(args[0]);
  const auto padded =
      lanes == kScalar ? kScalar : static_cast<int64_t>(std::bit_ceil<uint64_t>(lanes));
  const bool is_pair = (op == kSin || op == kCos) && ir.target().has_fma;
  const std::string name = Format("{}_{}x{}", is_pair ? "sincos" : InfoOf(op).name, dtype, padded);
  for (Val& arg : args) arg = LanesFrom(ir, arg, 0, padded);
  const int64_t half = std::max<int64_t>(padded, 1);
  const Type result = ir.TypeOf(dtype, is_pair ? 2 * half : padded);
  Val function = LLVMGetNamedFunction(ir.module().get(), name.c_str());
  if (function == nullptr) {
    Ir shared(ir.module(), name, std::vector(args.size(), LLVMTypeOf(args[0])), result);
    shared.DeclarePure();
    Vals own;
    for (size_t i = 0; i < args.size(); ++i) own.push_back(shared.Parameter(i));
    shared.Return(!is_pair ? EmitOp(shared, op, dtype, dtype, own)
                  : dtype == DType::kFloat32
                      ? Functions<float>(shared, own[0]).SinesAndCosines(own[0])
                      : Functions<double>(shared, own[0]).SinesAndCosines(own[0]));
    function = shared.function();
  }
  return LanesFrom(ir, ir.Call(function, args, result), is_pair && op == kCos ? half : 0, lanes);
}

}  // namespace tenzr::backend::cpu
