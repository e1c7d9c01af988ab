// SPDX-License-Identifier: Apache-2.0
// The state of writing one nest as LLVM IR.
#pragma once

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/ir/interior.h"

namespace tenzr::backend::cpu {

class NestEmitter {
 public:
  NestEmitter(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows);

  void Emit(TileFunctions& tiles);

 private:
  // The running value of a reduction or scan.
  struct Accumulator {
    Val address = nullptr;
    DType dtype;
    int64_t lanes;
    Val wide = nullptr;  // If set, the float64 sum of the earlier runs of terms.
  };

  // The part of an axis that the loops so far leave. Its length is one of `lengths`.
  struct Span {
    Val begin, end;
    Ints lengths;
  };

  // emit_nest.cc: loops and expressions.
  // All that lies within the first `depth` loops.
  void EmitBody(int64_t depth);
  void EmitLoop(int64_t depth);
  void EmitRaggedEnd(int64_t depth, Val counter, Val end);
  void EmitStep(int64_t depth, Val counter);
  void EmitSteps(int64_t depth, Val begin, Val end, int64_t step);
  Val OuterAxesAreInInterior();
  std::optional<int64_t> StrideOf(ExprId id) const;
  Val Offset(int64_t value);
  Val Constant(ExprId id);
  Val Divided(const Expr& expr, int64_t lanes);
  Val Mask(int64_t spread = 1);
  Val WithFirstInIdleLanes(Val vector);
  Val IndexLanes(ExprId id, int64_t bits);
  Val InLanes(ExprId id, int64_t lanes);
  std::pair<Val, DType> Narrowed(ExprId id, int64_t lanes);
  Val Compute(ExprId id);
  bool IsInnermost(ExprId id) const { return (exprs_[id].axes & AxisBit(order_.back())) != 0; }
  void HoistOuterTerms();
  Val Sum(ExprId id, int64_t lanes);
  Val Clamped(const Expr& expr, int64_t lanes);

  // emit_memory.cc
  Val AddressOf(BufferId buffer, Val offset);
  Val LaneOffset(ExprId offset, int64_t lane);
  Val Reversed(Val vector);
  Val Read(BufferId buffer, ExprId offset, int64_t lanes, int64_t size = INT64_MAX);
  Val ReadInterleaved(BufferId buffer, ExprId offset, int64_t lanes, int64_t size);
  static bool IsInterleaving(int64_t stride, int64_t lanes);
  int64_t WriteInterleaved(int64_t first);
  Val ReadNearEdge(BufferId buffer, Val first, int64_t lanes, int64_t size);
  void Write(const Store& store, Val value, DType dtype);

  // emit_transposition.cc
  ExprIds TransposedLoads() const;
  void TransposeBlock(ExprId load, Val first);
  void EmitTransposingLoop(int64_t depth, Val begin, Val end);

  // emit_product.cc
  void EmitProduct(TileFunctions& tiles);
  void EmitOuterLoop(size_t depth);
  Val FirstAddress(BufferId buffer, ExprId offset);
  Tile TileOf(const Ints& lengths) const;
  void CallTile();

  // emit_accumulators.cc
  void FindRuns();
  Val Identity(Combiner combiner, DType dtype, int64_t lanes);
  bool LanesAreInner() const;
  Accumulator StartAccumulator(const Store& store);
  Val ValueOf(const Accumulator& acc);
  void Widen(const Accumulator& acc);
  Val ScanLanes(Combiner combiner, DType dtype, Val x);
  Val WithTerm(const Store& store, DType dtype, Val acc);
  void EmitStore(const Store& store, const Accumulator& acc);
  void FinishAccumulator(const Store& store, Accumulator acc);

  Ir& ir_;
  const Plan& plan_;
  const Nest& nest_;
  const Exprs& exprs_;
  Rows rows_;
  Interior interior_;
  bool shares_functions_;
  bool is_in_interior_ = false;
  std::vector<bool> needed_in_interior_;
  std::unordered_map<BufferId, Val> addresses_;
  Ints order_;  // The axes, outermost first.
  int64_t first_inner_;
  // The loop, if any, that must move float32 sums to float64, and after how many of its steps.
  int64_t run_depth_ = kNone;
  int64_t run_steps_ = 0;
  Vals counters_;
  Vals values_;
  Vals outer_terms_;  // By expression: of a sum, the part that has been hoisted, if any.
  std::vector<ExprIds> by_depth_;
  std::vector<Accumulator> accumulators_;
  int64_t lanes_ = kScalar;     // The width of the vector loop being written, if inside it.
  Val active_lanes_ = nullptr;  // In a ragged end under a mask, how many of those count.
  std::unordered_map<int64_t, Val> offsets_;
  std::vector<bool> must_be_literal_;  // By expression.

  // Of a transposition: by load, a block of its vectors, and the row of it that is being read.
  std::unordered_map<ExprId, Val> blocks_;
  Val block_row_ = nullptr;

  // Of a product.
  std::vector<Span> spans_;  // By axis.
  TileFunctions* tiles_ = nullptr;
  Val prefetch_cursor_ = nullptr;  // It holds the next address to ask for.
};

}  // namespace tenzr::backend::cpu
