// SPDX-License-Identifier: Apache-2.0
// Says which equations must be expanded before lowering, and how.

#include "backend/cpu/blocks/fits.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/treatment.h"
#include "backend/cpu/schedule/cost_model.h"
#include "common/lists.h"
#include "common/precision.h"
#include "passes/constants.h"
#include "passes/expansions/expansions.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "stablehlo/user_op.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
namespace expand = passes::expansions;

// Keeps index arithmetic far from overflow.
bool AreModerate(const Ints& values) {
  return std::ranges::all_of(values, [](int64_t value) { return std::abs(value) < (1 << 24); });
}

// Each function gives the expansion that the equation needs next, or null if it is legal.
class Legality {
 public:
  Legality(const Txpr& txpr, const Uses& uses, const std::vector<bool>& is_constant,
           const Equation& equation, const Options& options)
      : txpr_(txpr),
        uses_(uses),
        is_constant_(is_constant),
        equation_(equation),
        options_(options),
        op_(equation.op) {}

  expand::Expansion* Needed() const {
    if (IsElementwise(op_) || op_ == kWhile || op_ == kCase || op_ == kBarrier || op_ == kUserOp ||
        op_ == kCall ||
        std::ranges::all_of(equation_.outputs, [&](VarId var) { return IsEmpty(var); })) {
      return nullptr;
    }
    if (HasTrait(op_, kFactorization)) return ForFactorization();
    if (op_ == kRngBitGenerator) return expand::RandomBitsFromCounters;
    const bool has_region = !equation_.programs.empty();
    if (has_region && op_ == kReduce) return expand::ReduceByRegion;
    if (has_region && op_ == kReduceWindow) return expand::WindowByRegion;
    if (HasEmptyOperand()) return expand::WithEmptyOperand;
    // clang-format off
    switch (op_) {
      case kArgMax:
      case kArgMin: return expand::ArgReduceByMinimum;
      case kScatter: return has_region ? expand::ScatterByRegion : ForScatter();
      case kSort: return has_region ? expand::SortByRegion : nullptr;
      case kPad: return ForPad();
      case kReduce: return ForFold(equation_.As<ReduceAttrs>().combiner);
      case kCumulative: return ForFold(equation_.As<CumulativeAttrs>().combiner);
      case kReduceWindow: return ForWindow();
      case kSelectAndScatter:
      case kSelectAndGather: return ForSelection();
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

  // Indices are empty if their vectors have no components, and are then never read.
  bool HasEmptyOperand() const {
    if (op_ == kGather) return false;
    if (op_ == kScatter) return IsEmpty(equation_.inputs.back());
    return std::ranges::any_of(equation_.inputs, [&](VarId var) { return IsEmpty(var); });
  }

  // A small one stays for OutlineBlocks, which unrolls the same expansion.
  expand::Expansion* ForFactorization() const {
    if (!HasEmptyOperand()) {
      if (BlockRowsOf(txpr_, uses_, equation_) > 0) return nullptr;
      if (txpr_.ShapeOf(equation_.inputs[0]).Rank() > 3)
        return expand::FactorizationWithOneBatchAxis;
      if (!options_.real_time) return nullptr;
    }
    return options_.math == Math::kFast ? expand::Factorization : expand::FactorizationInDouble;
  }

  expand::Expansion* ForScatter() const {
    const bool widens = IsHalf(ResultType().dtype) && MayAccumulate(equation_.As<ScatterAttrs>());
    return widens ? expand::InWiderType : nullptr;
  }

  expand::Expansion* ForPad() const {
    const auto& [low, high, interior] = equation_.As<PadAttrs>();
    const Ints all = Join(low, high, interior);
    const Ints& dims = txpr_.ShapeOf(equation_.inputs[0]).Dims();
    bool is_cropped = std::ranges::all_of(all, [](int64_t size) { return size >= 0; });
    for (size_t i = 0; i < dims.size(); ++i)
      is_cropped = is_cropped && (dims[i] > 1 || interior[i] == 0);
    return AreModerate(all) || is_cropped ? nullptr : expand::PadAfterCropping;
  }

  // Only real accumulators move from float32 to float64.
  expand::Expansion* ForFold(Combiner combiner) const {
    const bool is_complex_sum = combiner == Combiner::kAdd && IsComplex(ResultType().dtype);
    return is_complex_sum && Treated() == Treatment::kNest ? expand::ByComplexParts : nullptr;
  }

  expand::Expansion* ForWindow() const {
    const auto& window = equation_.As<WindowAttrs>();
    const bool is_dilated = window.base_dilation != Ints(window.sizes.size(), 1);
    return is_dilated || !AreModerate(Join(window.pad_low, window.pad_high))
               ? expand::WindowAfterPadding
               : ForFold(window.combiner);
  }

  expand::Expansion* ForSelection() const {
    const Ints& sizes = equation_.As<WindowAttrs>().sizes;
    // The unrolled form may split each axis in two.
    const bool unrolls =
        Product(sizes) <= cost::kMaxUnrolledWindow && 2 * std::ssize(sizes) <= Shape::kMaxRank;
    return unrolls ? expand::SelectionUnrolled : expand::SelectionByLoop;
  }

  expand::Expansion* ForDot() const {
    const Treatment treatment = Treated();
    if (treatment == Treatment::kFormula) return nullptr;
    if (IsComplex(ResultType().dtype)) return expand::ByComplexParts;
    const bool widens = treatment == Treatment::kProduct && SizeOf(ResultType().dtype) < 4;
    return widens ? expand::InWiderType : nullptr;
  }

  // The side of the tiles by which Winograd's method is quickest, or 0 for the plain sum.
  int64_t WinogradTile() const {
    const auto& attrs = equation_.As<ConvolutionAttrs>();
    const Ints weights = Pick(txpr_.ShapeOf(equation_.inputs[1]).Dims(), attrs.rhs_layout);
    if (options_.math != Math::kFast || !IsFloating(ResultType().dtype) ||
        Part(weights, 2) != Ints{3, 3} || attrs.feature_groups * attrs.batch_groups > 1 ||
        Join<int64_t>(attrs.strides, attrs.lhs_dilation, attrs.rhs_dilation) != Ints(6, 1)) {
      return 0;
    }
    return cost::WinogradTile(Pick(ResultType().shape.Dims(), attrs.out_layout), weights[1],
                              is_constant_[equation_.inputs[1]]);
  }

  expand::Expansion* ForConvolution() const {
    const auto& attrs = equation_.As<ConvolutionAttrs>();
    if (IsComplex(ResultType().dtype)) return expand::ByComplexParts;
    if (SizeOf(ResultType().dtype) < 4) return expand::InWiderType;
    if (const int64_t tile = WinogradTile(); tile > 0)
      return tile == 2 ? expand::WinogradByTwos : expand::WinogradByFours;
    if (expand::HasPhases(attrs)) return expand::ConvolutionByPhases;
    const auto [low, high, interior] = InputPadding(attrs);
    const bool is_padded = Join(low, high, interior) != Ints(3 * low.size(), 0);
    return is_padded ? expand::ConvolutionAfterPadding : nullptr;
  }

  const Txpr& txpr_;
  const Uses& uses_;
  const std::vector<bool>& is_constant_;  // By variable.
  const Equation& equation_;
  const Options& options_;
  OpCode op_;
};

// What takes the place of the equation, if anything must.
std::optional<Txpr> ReplacementOf(const Txpr& txpr, const Equation& equation, const Target& target,
                                  const Legality& legality) {
  if (equation.op == kUserOp) {
    const OpDef& def = *equation.As<UserOpAttrs>().def;
    const bool computes = def.compute && !target.is_standalone;
    if (computes || !stablehlo::HasStablehlo(def)) return std::nullopt;
    return *stablehlo::UserOpProgram(equation, txpr.TypesOf(equation.inputs));
  }
  expand::Expansion* expansion = legality.Needed();
  if (expansion == nullptr) return std::nullopt;
  return expand::Expanded(expansion, equation, txpr.TypesOf(equation.inputs));
}

}  // namespace

Txpr Legalize(const Txpr& txpr, const Options& options) {
  bool has_changed = false;
  const Uses uses(txpr);
  const std::vector<bool> is_constant = passes::ConstantVariables(txpr);
  auto original = txpr.Equations().begin();
  const auto inner = [&](const Txpr& program) { return Legalize(program, options); };
  const auto rule = [&](passes::Rewriter& rewriter,
                        const Equation& equation) -> std::optional<VarIds> {
    const Equation& given = *original++;
    const std::optional<Txpr> replacement =
        ReplacementOf(txpr, given, options.target, {txpr, uses, is_constant, given, options});
    if (!replacement) return std::nullopt;
    has_changed = true;
    const Txpr simple =
        passes::PutFeaturesLast(passes::Simplify(*replacement), cost::kMinProductFeatures);
    return rewriter.builder().Inline(inner(passes::HoistInvariants(simple)), equation.inputs);
  };
  Txpr legal = passes::Rewriter::Run(txpr, inner, rule);
  if (!has_changed) return legal;
  return passes::EliminateDeadCode(passes::EliminateCommonSubexpressions(legal));
}

Txpr ExpandFourierTransforms(const Txpr& txpr, const Options& options) {
  const auto rule = [&](passes::Rewriter& rewriter, Equation equation) -> std::optional<VarIds> {
    // The programs of calls stay as they are, since a block is found by its program's address.
    if (equation.op == kWhile || equation.op == kCase) {
      for (Program& program : equation.programs)
        program = ExpandFourierTransforms(*program, options);
      return rewriter.out().Append(equation, equation.inputs);
    }
    if (equation.op != kFft || rewriter.out().ShapeOf(equation.inputs[0]).NumElements() == 0)
      return std::nullopt;
    Txpr passes =
        expand::Expanded(expand::FftByPasses, equation, rewriter.out().TypesOf(equation.inputs));
    passes = Legalize(passes::Simplify(passes), options);
    // As in a matrix product, multiplications fuse with their additions whatever the maths.
    passes = passes::Relax(passes, options.target.has_fma);
    return rewriter.builder().Inline(passes, equation.inputs);
  };
  return passes::Rewriter::Run(txpr, nullptr, rule);
}

}  // namespace tenzr::backend::cpu
