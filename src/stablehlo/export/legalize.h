// SPDX-License-Identifier: Apache-2.0
// Rewrites a Txpr into equations that are StableHLO ops one to one, with nothing left open.
#pragma once

#include <functional>

#include "txpr/builder.h"

namespace tenzr::stablehlo {

// Takes a program that passes::Expand has been through. In the result, every reduction, scatter and
// sort has its region, and each equation means the same in Txpr and in StableHLO.
Txpr Legalize(const Txpr& txpr);

// A builder whose Emit and operator() legalize what they append.
class Legalizer : public Builder {
 public:
  explicit Legalizer(Txpr& txpr) : Builder(txpr), txpr_(txpr) {}

  VarIds Emit(const Primitive& primitive, VarIds in);
  VarId operator()(OpCode op, VarIds in, Attributes attributes = {}) {
    return Emit({op, std::move(attributes)}, std::move(in))[0];
  }
  // Appends it as it is.
  VarIds Keep(Primitive primitive, VarIds in) {
    return txpr_.Append(std::move(primitive), std::move(in));
  }

 private:
  Txpr& txpr_;
};

// A region over rank-0 values of these types.
Program MakeRegion(const std::vector<DType>& arguments,
                   const std::function<VarIds(Legalizer&, const VarIds&)>& body);
// The region of a built-in combiner.
Program CombinerRegion(Combiner combiner, DType dtype);

using LegalizeRule = VarIds(Legalizer& b, const Primitive& primitive, const VarIds& in);

LegalizeRule LegalizeElementwise;
LegalizeRule LegalizeDynamicSlice, LegalizeGather, LegalizeScatter, LegalizeSort;
LegalizeRule LegalizeReduce, LegalizeArgReduce, LegalizeCumulative, LegalizeSelectAndScatter,
    LegalizeSelectAndGather;

}  // namespace tenzr::stablehlo
