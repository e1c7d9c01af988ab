// SPDX-License-Identifier: Apache-2.0
// Says which equations must be expanded before lowering, and how.

#include "passes/legalize.h"

#include "backend/cpu/blocks/fits.h"
#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/treatment.h"
#include "common/lists.h"
#include "common/precision.h"
#include "passes/passes.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansion.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
namespace expand = expansions;

// Keeps index arithmetic far from overflow.
bool AreModerate(const Ints& values) {
  return std::ranges::all_of(values, [](int64_t value) { return std::abs(value) < (1 << 24); });
}

// Each function gives the expansion that the equation needs next, or null if it is legal.
class Legality {
 public:
  Legality(const passes::Site& site, const Options& options)
      : site_(site),
        txpr_(site.txpr),
        equation_(site.equation),
        options_(options),
        op_(equation_.op) {}

  Expansion* Needed() const {
    if (op_ == kUserOp) return ForUserOp();
    if (IsElementwise(op_) || op_ == kWhile || op_ == kCase || op_ == kBarrier ||
        HasTrait(op_, kOpaque) ||
        std::ranges::all_of(equation_.outputs, [&](VarId var) { return IsEmpty(var); })) {
      return nullptr;
    }
    if (HasTrait(op_, kFactorization)) return ForFactorization();
    if (!equation_.programs.empty()) return Default();
    if (HasEmptyOperand()) return expand::WithEmptyOperand;
    // clang-format off
    switch (op_) {
      case kArgMax: case kArgMin: case kSelectAndScatter: case kSelectAndGather: case kRngBitGenerator: return Default();
      case kScatter: return ForScatter();
      case kPad: return ForPad();
      case kReduce: return ForFold(equation_.As<ReduceAttrs>().combiner);
      case kCumulative: return ForFold(equation_.As<CumulativeAttrs>().combiner);
      case kReduceWindow: return ForWindow();
      case kDotGeneral: return ForDot();
      case kConvolution: return ForConvolution();
      default: return nullptr;
    }
    // clang-format on
  }

 private:
  bool IsEmpty(VarId var) const { return txpr_.ShapeOf(var).NumElements() == 0; }
  const ArrayType& ResultType() const { return txpr_.TypeOf(equation_.outputs.back()); }
  Treatment Treated() const { return TreatmentOf(txpr_, equation_); }

  Expansion* Default() const { return ExpansionFor(equation_, site_.operands()); }

  // What is compiled can fuse, so Expand comes before Compute. A library can call no Compute step.
  Expansion* ForUserOp() const {
    const OpDef& def = *equation_.As<UserOpAttrs>().def;
    const bool computes = def.compute && !def.expand && !options_.target.is_standalone;
    return computes || !def.expansion ? nullptr : Default();
  }

  // Indices are empty if their vectors have no components, and are then never read.
  bool HasEmptyOperand() const {
    if (op_ == kGather) return false;
    if (op_ == kScatter) return IsEmpty(equation_.inputs.back());
    return std::ranges::any_of(equation_.inputs, [&](VarId var) { return IsEmpty(var); });
  }

  // A small one stays for OutlineBlocks, which unrolls the same expansion.
  Expansion* ForFactorization() const {
    if (!HasEmptyOperand()) {
      if (FactorizationFitsBlock(txpr_, equation_)) return nullptr;
      if (txpr_.ShapeOf(equation_.inputs[0]).Rank() > 3)
        return expand::FactorizationWithOneBatchAxis;
      const bool is_short =
          op_ == kTriangularSolve && cost::IsShortSolve(txpr_.ShapeOf(equation_.inputs[0]).Dim(-1),
                                                        ResultType().shape.NumElements());
      if (!options_.real_time && !options_.is_chunk && !is_short) return nullptr;
    }
    return options_.FactorizesInDouble() ? expand::FactorizationInDouble : expand::Factorization;
  }

  Expansion* ForScatter() const {
    const bool widens = IsHalf(ResultType().dtype) && MayAccumulate(equation_.As<ScatterAttrs>());
    return widens ? expand::InWiderType : nullptr;
  }

  Expansion* ForPad() const {
    const auto& [low, high, interior] = equation_.As<PadAttrs>();
    const Ints all = Join(low, high, interior);
    const Ints& dims = txpr_.ShapeOf(equation_.inputs[0]).Dims();
    bool is_cropped = std::ranges::all_of(all, [](int64_t size) { return size >= 0; });
    for (size_t i = 0; i < dims.size(); ++i)
      is_cropped = is_cropped && (dims[i] > 1 || interior[i] == 0);
    return AreModerate(all) || is_cropped ? nullptr : expand::PadAfterCropping;
  }

  // Only real accumulators move from float32 to float64.
  Expansion* ForFold(Combiner combiner) const {
    const bool is_complex_sum = combiner == Combiner::kAdd && IsComplex(ResultType().dtype);
    return is_complex_sum && Treated() == Treatment::kNest ? expand::ByComplexParts : nullptr;
  }

  Expansion* ForWindow() const {
    const auto& window = equation_.As<WindowAttrs>();
    const bool is_dilated = window.base_dilation != Ints(window.sizes.size(), 1);
    return is_dilated || !AreModerate(Join(window.pad_low, window.pad_high))
               ? expand::WindowAfterPadding
               : ForFold(window.combiner);
  }

  Expansion* ForDot() const {
    const Treatment treatment = Treated();
    if (treatment == Treatment::kFormula) return nullptr;
    if (IsComplex(ResultType().dtype)) return expand::ByComplexParts;
    const bool widens = treatment == Treatment::kProduct && SizeOf(ResultType().dtype) < 4;
    return widens ? expand::InWiderType : nullptr;
  }

  // The side of the tiles by which Winograd's method is quickest, or 0 for the plain sum.
  int64_t WinogradTile() const {
    const auto& attrs = equation_.As<ConvolutionAttrs>();
    const Ints& weights = txpr_.ShapeOf(equation_.inputs[1]).Dims();
    if (options_.math != Math::kFast || attrs.packing != Packing::kNone ||
        !IsFloating(ResultType().dtype) || !expand::HasWinogradForm(attrs, weights)) {
      return 0;
    }
    return cost::WinogradTile(Pick(ResultType().shape.Dims(), attrs.out_layout),
                              weights[attrs.rhs_layout[1]], site_.is_constant[equation_.inputs[1]]);
  }

  Expansion* ForConvolution() const {
    const auto& attrs = equation_.As<ConvolutionAttrs>();
    if (IsComplex(ResultType().dtype)) return expand::ByComplexParts;
    if (SizeOf(ResultType().dtype) < 4) return expand::InWiderType;
    if (const int64_t tile = WinogradTile(); tile > 0)
      return tile == 2 ? expand::WinogradByTwos : expand::WinogradByFours;
    const Ints& weights = txpr_.ShapeOf(equation_.inputs[1]).Dims();
    if (cost::AddsOverlaps(expand::OverlapsOf(attrs, weights), expand::HasPhases(attrs),
                           weights[attrs.rhs_layout[1]])) {
      return expand::ConvolutionByOverlaps;
    }
    if (expand::HasPhases(attrs)) return expand::ConvolutionByPhases;
    const auto [low, high, interior] = InputPadding(attrs);
    const bool is_padded = Join(low, high, interior) != Ints(3 * low.size(), 0);
    return is_padded ? expand::ConvolutionAfterPadding : nullptr;
  }

  const passes::Site& site_;
  const Txpr& txpr_;
  const Equation& equation_;
  const Options& options_;
  OpCode op_;
};

}  // namespace

Txpr Legalize(const Txpr& txpr, const Options& options) {
  const auto tidy = [](const Txpr& written) {
    return passes::HoistInvariants(
        passes::PutFeaturesLast(passes::Simplify(written), cost::kMinProductFeatures));
  };
  return passes::Legalize(
      txpr, [&](const passes::Site& site) { return Legality(site, options).Needed(); }, tidy);
}

Txpr ExpandFourierTransforms(const Txpr& txpr, const Options& options) {
  const auto judge = [](const passes::Site& site) {
    return site.equation.op == kFft ? ExpansionFor(site.equation, site.operands()) : nullptr;
  };
  // As in a matrix product, multiplications fuse with their additions whatever the maths.
  const auto tidy = [&](const Txpr& written) {
    return passes::Relax(Legalize(passes::Simplify(written), options), options.target.has_fma);
  };
  return passes::Legalize(txpr, judge, tidy);
}

}  // namespace tenzr::backend::cpu
