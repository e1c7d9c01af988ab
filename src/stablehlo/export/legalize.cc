// SPDX-License-Identifier: Apache-2.0
// The walk that legalizes a program, and the rules for linear algebra.

#include "stablehlo/export/legalize.h"

#include "common/lists.h"
#include "passes/expansions/expansions.h"
#include "txpr/indexing.h"
#include "txpr/program.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

VarIds ComputeAs(DType wide, Legalizer& b, const Primitive& primitive, VarIds in) {
  const DType dtype = b.TypeOf(in[0]).dtype;
  for (VarId& var : in) {
    if (b.TypeOf(var).dtype == dtype) var = b.Convert(var, wide);
  }
  return {b.Convert(b.Emit(primitive, in)[0], dtype)};
}

// Kernels keep 16-bit floats in float32 throughout these; StableHLO would round at each step.
bool Accumulates(const Primitive& primitive) {
  switch (primitive.op) {
    case kReduce:
      return primitive.As<ReduceAttrs>().combiner <= Combiner::kMul;
    case kCumulative:
      return primitive.As<CumulativeAttrs>().combiner <= Combiner::kMul;
    case kReduceWindow:
      return primitive.As<WindowAttrs>().combiner <= Combiner::kMul;
    case kScatter:
      return MayAccumulate(primitive.As<ScatterAttrs>());
    case kSelectAndScatter:
      return primitive.programs.empty();
    case kAllReduce:
    case kReduceScatter:
      return primitive.As<CollectiveAttrs>().combiner <= Combiner::kMul;
    default:
      return primitive.op == kCholesky || primitive.op == kTriangularSolve;
  }
}

// StableHLO leaves the other triangle undefined.
VarIds LegalizeCholesky(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const VarId factor = b.Keep(primitive, in)[0];
  const ArrayType positions{b.TypeOf(factor).shape, DType::kInt32};
  const VarId row = b(kIota, {}, IotaAttrs{positions, positions.shape.Rank() - 2});
  const VarId column = b(kIota, {}, IotaAttrs{positions, positions.shape.Rank() - 1});
  const VarId inside = b(primitive.As<CholeskyAttrs>().lower ? kGe : kLe, {row, column});
  return {b(kSelect, {inside, factor, b.FullLike(factor, 0)})};
}

// For the ops that StableHLO lacks, or gained later than the plugins in use.
passes::expansions::Expansion* ExpansionOf(OpCode op) {
  if (op == kLog2 || op == kLog10) return passes::expansions::LogByExponent;
  if (op == kFma) return passes::expansions::FmaByParts;
  return HasTrait(op, kDecomposition) ? passes::expansions::Factorization : nullptr;
}

bool IsEmpty(const ArrayType& type) { return type.shape.NumElements() == 0; }

}  // namespace

VarIds Legalizer::Emit(const Primitive& primitive, VarIds in) {
  // Consumers disagree on the corner cases of ops with empty results, so none is left to them.
  const Types results = InferTypes(primitive, txpr_.TypesOf(in));
  if (!HasEffects(primitive) && std::all_of(results.begin(), results.end(), IsEmpty)) {
    VarIds out;
    for (const ArrayType& type : results) out.push_back(Constant(detail::Tensor::Allocate(type)));
    return out;
  }
  if (passes::expansions::Expansion* expansion = ExpansionOf(primitive.op)) {
    return Inline(Legalize(passes::expansions::Expanded(expansion, primitive, txpr_.TypesOf(in))),
                  in);
  }
  if (IsElementwise(primitive.op)) return LegalizeElementwise(*this, primitive, in);
  if (Accumulates(primitive) && IsFloating(results[0].dtype) && SizeOf(results[0].dtype) == 2) {
    return ComputeAs(DType::kFloat32, *this, primitive, in);
  }
  switch (primitive.op) {
    case kUninitialized:
      return {Full(results[0], 0)};
    case kCheckRange: {
      const auto& range = primitive.As<RangeAttrs>();
      return {Op(kAnd, {Op(kGe, {in[0], FullLike(in[0], range.low)}),
                        Op(kLe, {in[0], FullLike(in[0], range.high)})})};
    }
    case kDynamicSlice:
    case kDynamicUpdateSlice:
      return LegalizeDynamicSlice(*this, primitive, in);
    case kGather:
      return LegalizeGather(*this, primitive, in);
    case kScatter:
      return LegalizeScatter(*this, primitive, in);
    case kSort:
      return LegalizeSort(*this, primitive, in);
    case kReduce:
    case kReduceWindow:
      return LegalizeReduce(*this, primitive, in);
    case kArgMax:
    case kArgMin:
      return LegalizeArgReduce(*this, primitive, in);
    case kCumulative:
      return LegalizeCumulative(*this, primitive, in);
    case kSelectAndScatter:
      return LegalizeSelectAndScatter(*this, primitive, in);
    case kSelectAndGather:
      return LegalizeSelectAndGather(*this, primitive, in);
    case kCholesky:
      return LegalizeCholesky(*this, primitive, in);
    case kAllReduce:
    case kReduceScatter: {
      // The op has no region in Txpr, so its types are not checked again.
      const Combiner combiner = primitive.As<CollectiveAttrs>().combiner;
      const VarId out = txpr_.AddVar(results[0]);
      txpr_.AppendMultiOutInstruction(primitive.op, in, {out}, primitive.attributes,
                                      {CombinerRegion(combiner, results[0].dtype)});
      return {out};
    }
    case kDotGeneral:
    case kConvolution:
      if (IsEmpty(TypeOf(in[0])) || IsEmpty(TypeOf(in[1]))) return {Full(results[0], 0)};
      if (results[0].dtype == DType::kBool) return ComputeAs(DType::kInt32, *this, primitive, in);
      [[fallthrough]];
    default:
      return Keep(primitive, std::move(in));
  }
}

Program MakeRegion(const std::vector<DType>& arguments,
                   const std::function<VarIds(Legalizer&, const VarIds&)>& body) {
  Txpr region;
  Legalizer b(region);
  for (const DType dtype : arguments) region.AddInput({{}, dtype});
  for (const VarId result : body(b, region.InBinders())) region.MarkOutput(result);
  return region;
}

Program CombinerRegion(Combiner combiner, DType dtype) {
  return MakeRegion({dtype, dtype}, [&](Legalizer& b, const VarIds& in) {
    return VarIds{combiner == Combiner::kSet ? in[1] : b(OpOf(combiner), in)};
  });
}

Txpr Legalize(const Txpr& txpr) {
  Txpr legal;
  Legalizer b(legal);
  VarIds renamed(txpr.Variables().size());
  for (const VarId var : txpr.InBinders()) renamed[var] = legal.AddInput(txpr.TypeOf(var));
  for (const Equation& equation : txpr.Equations()) {
    legal.set_scope(equation.scope);
    Primitive primitive = equation;
    for (Program& program : primitive.programs) program = Legalize(*program);
    VarIds in = equation.inputs;
    for (VarId& var : in) var = renamed[var];
    const VarIds out = b.Emit(primitive, std::move(in));
    for (size_t i = 0; i < out.size(); ++i) renamed[equation.outputs[i]] = out[i];
  }
  for (const VarId var : txpr.OutBinders()) legal.MarkOutput(renamed[var]);
  return legal;
}

}  // namespace tenzr::stablehlo
