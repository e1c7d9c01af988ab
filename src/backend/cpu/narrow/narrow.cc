// SPDX-License-Identifier: Apache-2.0
// Chooses the packing of each product, and keeps zero points and scales out of its sum.

#include "backend/cpu/narrow/narrow.h"

#include <map>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/narrow/groups.h"
#include "backend/cpu/narrow/quantized.h"
#include "backend/cpu/narrow/words.h"
#include "common/lists.h"
#include "passes/constants.h"
#include "passes/passes.h"
#include "txpr/expansions/expansions.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// With more, a sum of products of 9-bit numbers could pass int32.
constexpr int64_t kMaxExactTerms = INT32_MAX / (383 * 383);

// A product of weights in groups, which a sum with another may write anew as a single one.
struct Grouped {
  Packing packing;
  std::vector<Plane> planes;
};

class Narrowing {
 public:
  Narrowing(passes::Rewriter& rewriter, const Equation& equation, Contraction product,
            const Options& options, std::map<VarId, Grouped>& grouped)
      : rewriter_(rewriter),
        grouped_(grouped),
        equation_(equation),
        product_(std::move(product)),
        target_(options.target),
        options_(options),
        left_(rewriter.out(), equation.inputs[0]),
        right_(rewriter.out(), equation.inputs[1]) {}

  std::optional<Value> Run() {
    if (product_.terms() * product_.results() < cost::kMinNarrowWork) return std::nullopt;
    const bool fills_tiles =
        product_.terms() >= cost::kMinNarrowTerms &&
        std::max(product_.UsesOf(0), product_.UsesOf(1)) >= cost::kMinNarrowSide &&
        (!product_.is_convolution() || product_.UsesOf(0) >= cost::kMinProductFeatures);
    if (!fills_tiles && !product_.IsDepthwise()) return std::nullopt;
    std::optional<Value> result = InGroups();
    if (!result) result = InIntegers();
    if (!result) result = InBFloat16();
    return result ? std::optional(result->As(left_.dtype())) : std::nullopt;
  }

 private:
  bool MayRound(Precision precision) const {
    const auto repays = [&](int i) {
      return product_.side(i).is_constant || product_.UsesOf(i) >= cost::kMinNarrowSide;
    };
    return IsLargeUnder(precision) && repays(0) && repays(1);
  }

  // Beside weights that are quantised already.
  bool MayRoundLeft() const {
    return IsLargeUnder(Precision::kInt8) && product_.UsesOf(0) >= cost::kMinNarrowSide;
  }

  bool IsLargeUnder(Precision precision) const {
    return options_.precision == precision && left_.dtype() == DType::kFloat32 &&
           !product_.IsDepthwise() &&
           !(precision == Precision::kInt8 && equation_.scope.IsBackward()) &&
           product_.terms() >= cost::kMinRoundedTerms &&
           product_.terms() * product_.results() >= cost::kMinRoundedWork;
  }

  // Winograd's method saves more than the narrow instruction does, and needs the precision.
  bool SuitsWinograd() const {
    return product_.is_convolution() && options_.math == Math::kFast &&
           expansions::HasWinogradForm(equation_.As<ConvolutionAttrs>(), right_.dims());
  }

  std::optional<Value> InBFloat16() {
    if (!target_.Takes(Packing::kBFloat16) || !product_.Divides(2)) return std::nullopt;
    const bool rounds = MayRound(Precision::kBFloat16) && !SuitsWinograd();
    const auto narrow = [&](const Value& x) {
      const std::optional<Value> found = FindBFloat16(rewriter_, x.var());
      return found || !rounds ? found : x.As(DType::kBFloat16);
    };
    const std::optional<Value> a = narrow(left_), b = narrow(right_);
    if (!a || !b) return std::nullopt;
    return product_.OfWords(Packing::kBFloat16, product_.Padded(*a), *b);
  }

  std::optional<Quantized> Found(int side) {
    std::optional<Quantized> found = FindQuantized(rewriter_, equation_.inputs[side]);
    return found && found->IsEvenAlong(product_.side(side).terms) ? found : std::nullopt;
  }

  // Bytes are twice as fast as shorts. But a zero point of a convolution's weights would need the
  // sum of each window.
  Packing PackingFor(const Quantized& weights) const {
    if (product_.IsDepthwise()) return Packing::kShorts;
    const bool takes_bytes = !product_.is_convolution() || weights.As(DType::kInt8).IsCentred();
    for (const Packing packing : {Packing::kBytes, Packing::kSignedBytes, Packing::kShorts}) {
      if (target_.Takes(packing) && product_.Divides(TermsInWord(packing)) &&
          (takes_bytes || packing == Packing::kShorts)) {
        return packing;
      }
    }
    return Packing::kNone;
  }

  // For weights [columns, groups, terms] whose scales differ between the groups.
  std::optional<Value> InGroups() {
    const Contraction::Side& side = product_.side(0);
    if (product_.is_convolution() || !MayRoundLeft() || right_.rank() != 3 ||
        product_.side(1).terms != Ints{1, 2} || !equation_.As<DotAttrs>().lhs_batch.empty()) {
      return std::nullopt;
    }
    const std::optional<Quantized> weights = FindQuantized(rewriter_, right_.var());
    const Ints dims = right_.dims();
    if (!weights || !weights->scale || !weights->IsEvenAlong({2}) || weights->IsEvenAlong({1}) ||
        dims[2] % 4 != 0 || dims[2] > kMaxExactTerms || PackingFor(*weights) == Packing::kNone) {
      return std::nullopt;
    }
    const Value x = left_.Transposed(Join(side.kept, side.terms))
                        .Reshaped(Replaced(dims, 0, product_.UsesOf(1)));
    const Grouped made = {PackingFor(*weights), {{x, *weights}}};
    const Value result = GroupedProduct(rewriter_, made.packing, made.planes, target_)
                             .Reshaped(Join(Pick(left_.dims(), side.kept), Ints{dims[0]}));
    grouped_.emplace(result.var(), made);
    return result;
  }

  std::optional<Value> InIntegers() {
    // Integers wrap alike in any order.
    if (IsFloating(left_.dtype()) && product_.terms() > kMaxExactTerms) return std::nullopt;
    std::optional<Quantized> a = Found(0), b = Found(1);
    const bool rounds =
        b ? MayRoundLeft() : MayRound(Precision::kInt8) && product_.side(1).is_constant;
    if (!b && rounds) b = QuantizedWeights(right_, product_.side(1).terms);
    const Packing packing = b && (a || rounds) ? PackingFor(*b) : Packing::kNone;
    if (packing == Packing::kNone) return std::nullopt;
    if (!a) {
      a = QuantizedActivations(product_.Padded(left_), product_.side(0).terms);
    } else if (product_.is_convolution()) {
      if (!a->HasOneByteAsZero()) return std::nullopt;
      a->bytes = product_.Padded(a->bytes, a->ZeroPoint().As(a->bytes.dtype()));
    }
    Value result = product_.IsDepthwise()        ? OfSingleTerms(*a, *b)
                   : packing == Packing::kShorts ? OfShorts(*a, *b)
                                                 : OfBytes(packing, *a, *b);
    if (!a->scale && !b->scale) return result;
    // The product of the two scales alone might overflow.
    result = result.As(DType::kFloat32);
    if (a->scale) result = result * product_.InResult(0, *a->scale);
    return b->scale ? result * product_.InResult(1, *b->scale) : result;
  }

  Value OfShorts(const Quantized& a, const Quantized& b) const {
    return product_.OfWords(Packing::kShorts, a.Centred(DType::kInt16), b.Centred(DType::kInt16));
  }

  Value SumOfTerms(int side, const Value& x) const {
    return product_.InResult(side, Reduce(Combiner::kAdd, x, product_.side(side).terms));
  }

  // With each sum over the terms, (a - p)(b - q) = a(b - q) - p sum(b - q).
  Value LessLeftZero(const Value& total, const Quantized& a, const Quantized& b) const {
    if (a.IsCentred()) return total;
    return total - product_.InResult(0, a.ZeroPoint()) * SumOfTerms(1, b.Centred(DType::kInt32));
  }

  Value OfSingleTerms(const Quantized& a, const Quantized& b) const {
    const Packing packing = target_.Takes(Packing::kShorts) ? Packing::kShorts : Packing::kNone;
    return LessLeftZero(
        product_.OfSingleTerms(packing, a.bytes.As(DType::kInt32), b.Centred(DType::kInt32)), a, b);
  }

  // Likewise a(b - q) = ab - q sum(a).
  Value OfBytes(Packing packing, const Quantized& left, const Quantized& right) const {
    const Quantized a = left.As(packing == Packing::kBytes ? DType::kUInt8 : DType::kInt8);
    const Quantized b = right.As(DType::kInt8);
    const Value total = LessLeftZero(product_.OfWords(packing, a.bytes, b.bytes), a, b);
    if (b.IsCentred()) return total;
    return total - product_.InResult(1, b.ZeroPoint()) * SumOfTerms(0, a.bytes.As(DType::kInt32));
  }

  passes::Rewriter& rewriter_;
  std::map<VarId, Grouped>& grouped_;
  const Equation& equation_;
  const Contraction product_;
  const Target& target_;
  const Options& options_;
  Value left_, right_;
};

// The same product with its operands exchanged, and the order of axes that restores its result.
std::pair<Equation, Ints> Exchanged(Equation dot, const Types& operands) {
  const auto& [lhs_terms, rhs_terms, lhs_batch, rhs_batch, packing] = dot.As<DotAttrs>();
  const int64_t batch = std::ssize(lhs_batch), shared = batch + std::ssize(lhs_terms);
  const int64_t middle = batch + operands[1].shape.Rank() - shared;
  const Ints order = Join(Range(batch), Range(middle, middle + operands[0].shape.Rank() - shared),
                          Range(batch, middle));
  std::swap(dot.inputs[0], dot.inputs[1]);
  dot.attributes = DotAttrs{rhs_terms, lhs_terms, rhs_batch, lhs_batch};
  return {std::move(dot), order};
}

std::optional<VarIds> SumOfPlanes(passes::Rewriter& rewriter, const Equation& add,
                                  const std::map<VarId, Grouped>& grouped, const Target& target) {
  const auto a = grouped.find(add.inputs[0]), b = grouped.find(add.inputs[1]);
  if (a == grouped.end() || b == grouped.end() ||
      !a->second.planes[0].SharesGroupsWith(b->second.planes[0])) {
    return std::nullopt;
  }
  const Value sum =
      GroupedProduct(rewriter, a->second.packing, Join(a->second.planes, b->second.planes), target);
  return VarIds{sum.Reshaped(rewriter.out().ShapeOf(add.inputs[0]).Dims()).var()};
}

}  // namespace

bool MayNarrow(const Txpr& txpr, const Options& options) {
  if (options.target.tile_rows == 0 && options.target.emulated == Packing::kNone) return false;
  const auto is_narrow = [](const ArrayType& type) {
    return type.dtype == DType::kBFloat16 || (IsInteger(type.dtype) && SizeOf(type.dtype) == 1);
  };
  const auto holds_one = [&](const Equation& equation) {
    return std::ranges::any_of(equation.programs,
                               [&](const Program& inner) { return MayNarrow(*inner, options); });
  };
  return options.precision != Precision::kFull ||
         std::ranges::any_of(txpr.Variables(), is_narrow) ||
         std::ranges::any_of(txpr.Equations(), holds_one);
}

Txpr NarrowProducts(const Txpr& txpr, const Options& options, const Ints& constant_inputs) {
  const std::vector<bool> is_constant = passes::ConstantVariables(txpr, constant_inputs);
  // Work on the weights that a loop captures is hoisted from it later, and then done only once.
  const auto within = [&](passes::Rewriter& rewriter, Equation equation) {
    Ints fixed = Range(equation.op == kWhile ? equation.As<WhileAttrs>().num_captured : 0);
    std::erase_if(fixed, [&](int64_t i) { return !is_constant[rewriter.original().inputs[i]]; });
    for (Program& program : equation.programs) program = NarrowProducts(*program, options, fixed);
    return rewriter.out().Append(equation, equation.inputs);
  };
  std::map<VarId, Grouped> grouped;
  const auto narrow = [&](passes::Rewriter& rewriter, Equation equation) -> std::optional<VarIds> {
    if (!equation.programs.empty() && !HasTrait(equation.op, kOpaque))
      return within(rewriter, std::move(equation));
    if (equation.op == kAdd) return SumOfPlanes(rewriter, equation, grouped, options.target);
    if (equation.op != kDotGeneral && equation.op != kConvolution) return std::nullopt;
    const Equation& original = rewriter.original();
    std::array<bool, 2> constants = {is_constant[original.inputs[0]],
                                     is_constant[original.inputs[1]]};
    const ArrayType& type = txpr.TypeOf(original.outputs[0]);
    const bool is_too_wide = SizeOf(type.dtype) > 4 || IsUnsignedInteger(type.dtype);
    if ((constants[0] && constants[1]) || type.shape.NumElements() == 0 || is_too_wide)
      return std::nullopt;
    // Weights go on the right.
    Ints order = Range(type.shape.Rank());
    if (constants[0] && equation.op == kDotGeneral) {
      std::tie(equation, order) = Exchanged(equation, txpr.TypesOf(original.inputs));
      constants = {false, true};
    }
    const Contraction product(equation, rewriter.out().TypesOf(equation.inputs),
                              Pick(type.shape.Dims(), InversePermutation(order)), constants);
    const std::optional<Value> result =
        Narrowing(rewriter, equation, product, options, grouped).Run();
    return result ? std::optional(VarIds{result->Transposed(order).var()}) : std::nullopt;
  };
  return passes::EliminateDeadCode(passes::EliminateCommonSubexpressions(
      passes::SimplifyAlgebra(passes::Rewriter::Run(txpr, nullptr, narrow))));
}

}  // namespace tenzr::backend::cpu
