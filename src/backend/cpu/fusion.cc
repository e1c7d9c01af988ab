// SPDX-License-Identifier: Apache-2.0
// Decides between storing an array and computing it again at each use.

#include "backend/cpu/fusion.h"

#include "backend/cpu/nest.h"
#include "common/lists.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using enum Treatment;

// Sums up to this long are written out as formulas.
constexpr int64_t kMaxUnrolledTerms = 8;
constexpr int64_t kMaxUnrolledWindow = 27;
// Up to this many additions' worth of work is repeated rather than stored. Every function whose
// last bit may depend on the code around it costs more, and so has one value wherever it is used.
constexpr int64_t kMaxRepeatedCost = 4;
// Bounds the code of one formula, and the depth of the recursion that builds it.
constexpr int64_t kMaxFormulaSize = 64;

// Keeps index arithmetic far from overflow.
bool AreModerate(const Ints& values) {
  return std::ranges::all_of(values, [](int64_t value) { return std::abs(value) < (1 << 24); });
}

Treatment TreatmentOfDot(const Txpr& txpr, const Equation& dot) {
  const auto [m, n, k] = ProductSizes(txpr, dot);
  const DType dtype = txpr.DtypeOf(dot.outputs[0]);
  if (k <= 2 || (k <= 4 && std::min(m, n) <= 4) || std::max({m, n, k}) <= 6) return kFormula;
  if (IsComplex(dtype)) return kKernel;
  if (m == 1 || n == 1 || m * n <= 1024 / k) return kNest;
  return SizeOf(dtype) >= 4 ? kGemm : kKernel;
}

Treatment TreatmentOfWindow(const Txpr& txpr, const Equation& equation) {
  const auto& window = equation.As<WindowAttrs>();
  const ArrayType& type = txpr.TypeOf(equation.inputs[0]);
  const Ints zeros(window.sizes.size(), 0);
  if (Product(window.sizes) > kMaxUnrolledWindow || type.dtype == DType::kComplex128 ||
      window.base_dilation != Ints(zeros.size(), 1) ||
      !AreModerate(Join(window.pad_low, window.strides, window.window_dilation))) {
    return kKernel;
  }
  if (equation.op == kReduceWindow) return kFormula;
  // Pooling's gradient, when each element belongs to exactly one window.
  bool partitions =
      window.sizes == window.strides && window.pad_low == zeros && window.pad_high == zeros;
  for (size_t i = 0; i < zeros.size(); ++i) {
    partitions = partitions && type.shape.Dims()[i] % window.sizes[i] == 0;
  }
  return partitions ? kNest : kKernel;
}

// Whether one of two parts is nearly all of a concatenation, as in a roll. That is like padding.
bool AddsAnEdge(const Txpr& txpr, const Equation& concatenate) {
  const auto length = [&](VarId var) {
    return txpr.ShapeOf(var).Dim(concatenate.As<ConcatenateAttrs>().axis);
  };
  const VarIds& parts = concatenate.inputs;
  return parts.size() == 2 &&
         8 * std::min(length(parts[0]), length(parts[1])) <= length(concatenate.outputs[0]);
}

// How many elements of each operand go into one element of a formula.
int64_t TermsOf(const Txpr& txpr, const Equation& equation) {
  if (equation.op == kDotGeneral) return ProductSizes(txpr, equation).k;
  if (equation.op == kReduceWindow) return Product(equation.As<WindowAttrs>().sizes);
  if (equation.op != kReduce) return 1;
  return Product(Pick(txpr.ShapeOf(equation.inputs[0]).Dims(), equation.As<ReduceAttrs>().axes));
}

// Whether fusing the operand would compute its elements several times each.
bool Repeats(const Txpr& txpr, const Equation& equation, size_t operand) {
  const int64_t size = txpr.ShapeOf(equation.inputs[operand]).NumElements();
  int64_t reads = txpr.ShapeOf(equation.outputs[0]).NumElements();
  switch (equation.op) {
    case kDotGeneral:
      return (operand == 0 ? ProductSizes(txpr, equation).n : ProductSizes(txpr, equation).m) > 1;
    case kScatter:
    case kDynamicUpdateSlice:
      return operand == 1 ? equation.op == kScatter : operand > 1 && equation.op != kScatter;
    case kConcatenate:
    case kSelectAndScatter:
      return false;
    case kReduceWindow:
      reads *= TermsOf(txpr, equation);
      [[fallthrough]];
    default:
      return reads > size + size / 2;
  }
}

// What it takes to compute one element of an array from stored ones.
struct Estimate {
  int64_t cost = 0;
  int64_t size = 1;  // Of the expression.
  // How many elements of each stored array go into the whole of this one.
  std::vector<std::pair<VarId, int64_t>> sources;

  void Read(VarId var, int64_t count) {
    const auto known = std::ranges::find(sources, var, &std::pair<VarId, int64_t>::first);
    if (known == sources.end()) return sources.push_back({var, count});
    known->second = std::max(known->second, count);
  }

  int64_t Footprint() const {
    int64_t total = 0;
    for (const auto& [var, count] : sources) total += count;
    return total;
  }
};

}  // namespace

ProductSizes::ProductSizes(const Txpr& txpr, const Equation& dot) {
  const auto& attrs = dot.As<DotAttrs>();
  const Shape& lhs = txpr.ShapeOf(dot.inputs[0]);
  k = Product(Pick(lhs.Dims(), attrs.lhs_contracting));
  const int64_t shared = k * Product(Pick(lhs.Dims(), attrs.lhs_batch));
  m = lhs.NumElements() / shared;
  n = txpr.ShapeOf(dot.inputs[1]).NumElements() / shared;
}

Treatment TreatmentOf(const Txpr& txpr, const Equation& equation) {
  const OpCode op = equation.op;
  if (op == kWhile || op == kCase || op == kBarrier || op == kConstant) return kControl;
  const auto is_empty = [&](VarId var) { return txpr.ShapeOf(var).NumElements() == 0; };
  if (!equation.programs.empty() || equation.outputs.size() != 1 ||
      std::ranges::any_of(Join(equation.inputs, equation.outputs), is_empty)) {
    return kKernel;
  }
  if (IsElementwise(op)) return kFormula;
  const DType dtype = txpr.DtypeOf(equation.outputs[0]);
  const auto only_if = [](bool holds, Treatment treatment) { return holds ? treatment : kKernel; };
  switch (op) {
    case kIota:
    case kReshape:
    case kTranspose:
    case kBroadcast:
    case kSlice:
    case kReverse:
    case kDynamicSlice:
      return kView;
    case kGather:
      return kFormula;
    case kBitcastConvert:
      return only_if(SizeOf(dtype) == SizeOf(txpr.DtypeOf(equation.inputs[0])), kFormula);
    case kPad: {
      const auto& [low, high, interior] = equation.As<PadAttrs>();
      return only_if(AreModerate(Join(low, high, interior)), kFormula);
    }
    case kConcatenate:
      return AddsAnEdge(txpr, equation) ? kFormula : kNest;
    case kDynamicUpdateSlice:
    case kScatter:
      return kNest;
    case kReduce:
      if (TermsOf(txpr, equation) <= kMaxUnrolledTerms ||
          IsTiny(txpr.ShapeOf(equation.inputs[0]).Dims())) {
        return kFormula;
      }
      [[fallthrough]];
    case kCumulative:
      return only_if(!IsComplex(dtype), kNest);
    case kReduceWindow:
    case kSelectAndScatter:
      return TreatmentOfWindow(txpr, equation);
    case kDotGeneral:
      return TreatmentOfDot(txpr, equation);
    default:
      return kKernel;
  }
}

Fusion::Fusion(const Txpr& txpr)
    : definitions(txpr.Variables().size()),
      first_users(definitions),
      uses(definitions.size()),
      is_stored(uses.size()) {
  const std::vector<Equation>& equations = txpr.Equations();
  for (const Equation& equation : equations) treatments.push_back(TreatmentOf(txpr, equation));

  // From the last equation back: what the users of each variable ask of it.
  std::vector<int32_t> users(uses.size());
  std::vector<int64_t> most_terms(uses.size(), 1);
  std::vector<bool> wants_buffer(uses.size());
  std::vector<bool> feeds_gemm(uses.size());
  std::vector<bool> is_updated(uses.size());
  for (const VarId var : txpr.OutBinders()) {
    ++uses[var];
    wants_buffer[var] = true;
  }
  for (size_t e = equations.size(); e-- > 0;) {
    const Equation& equation = equations[e];
    const OpCode op = equation.op;
    for (const VarId var : equation.outputs) definitions[var] = &equation;
    for (size_t i = 0; i < equation.inputs.size(); ++i) {
      const VarId var = equation.inputs[i];
      ++uses[var];
      first_users[var] = &equation;
      users[var] += IsElementwise(op) && i > 0 && var == equation.inputs[i - 1] ? 0 : 1;
      const bool passes_on =
          (op == kTranspose || op == kReshape) && feeds_gemm[equation.outputs[0]];
      if (treatments[e] == kGemm || passes_on) feeds_gemm[var] = true;
      if (treatments[e] >= kGemm || passes_on || Repeats(txpr, equation, i))
        wants_buffer[var] = true;
      if (treatments[e] == kFormula) {
        most_terms[var] = std::max(most_terms[var], TermsOf(txpr, equation));
      }
      if (op == kWhile || op == kCase ||
          (i == 0 && (op == kScatter || op == kDynamicUpdateSlice))) {
        is_updated[var] = true;
      }
    }
  }

  const auto size_of = [&](VarId var) { return txpr.ShapeOf(var).NumElements(); };
  std::vector<Estimate> estimates(uses.size());
  for (VarId var = 0; var < std::ssize(uses); ++var) estimates[var].Read(var, size_of(var));
  for (size_t e = 0; e < equations.size(); ++e) {
    if (treatments[e] > kFormula) continue;
    const Equation& equation = equations[e];
    const VarId result = equation.outputs[0];
    const int64_t terms = TermsOf(txpr, equation);
    Estimate total = {treatments[e] == kView ? 0
                                             : terms * CostOf(equation.op, txpr.DtypeOf(result))};
    // A part of an array is taken at once if a later read would stop an update in place.
    bool precedes_update = false;
    for (const VarId var : equation.inputs) {
      total.cost += terms * estimates[var].cost;
      total.size += terms * estimates[var].size;
      for (const auto& [source, count] : estimates[var].sources) {
        total.Read(source, std::min(count, terms * size_of(result)));
      }
      precedes_update = precedes_update || (is_updated[var] && size_of(var) > size_of(result));
    }
    const bool is_cheap = total.cost <= kMaxRepeatedCost &&
                          total.Footprint() <= size_of(result) + size_of(result) / 2;
    is_stored[result] =
        precedes_update ||
        total.size * most_terms[result] > kMaxFormulaSize * (terms > 1 ? 2 : 1) ||
        (total.cost > 0 && (wants_buffer[result] || (users[result] > 1 && !is_cheap)));
    if (!is_stored[result]) estimates[result] = std::move(total);
  }
}

}  // namespace tenzr::backend::cpu
