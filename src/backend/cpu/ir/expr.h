// SPDX-License-Identifier: Apache-2.0
// Scalar expressions over loop axes: what one iteration of a loop nest computes.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tenzr/common/scalar.h"
#include "txpr/expansion.h"

namespace tenzr::backend::cpu {

using BufferId = int32_t;
using BufferIds = std::vector<BufferId>;
using ExprId = int32_t;
using ExprIds = std::vector<ExprId>;
inline constexpr int32_t kNone = -1;

// A set of loop axes. Axes of extent 1 get no loop, so an array has fewer than 64.
using AxisSet = uint64_t;
constexpr AxisSet AxisBit(int64_t axis) { return AxisSet{1} << axis; }

struct Expr {
  enum Kind : uint8_t {
    kConstant,  // The bits of `value`.
    kAxis,      // The counter of loop `value`, below factors[0].
    kSum,       // value + the sum of factors[i] * args[i].
    kQuotient,  // args[0] / value, where args[0] is never negative.
    kModulo,    // args[0] % value, likewise.
    kClamped,   // An integer of any type, as an index from 0 to `value`.
    kBelow,     // Whether 0 <= args[0] < value.
    kLoad,      // Element args[0] of buffer `value`. Outside its factors[0] elements, any value.
    kMulAdd,    // args[0] args[1] + args[2], where the product need not be rounded.
    kWordDot,   // The dot product of the terms in two words, whose Packing is `value`.
    kOp,        // An elementwise primitive.
  };

  Kind kind;
  DType dtype = DType::kInt64;
  int64_t value = 0;
  ExprIds args;
  Ints factors;
  OpCode op = OpCode::kAdd;
  std::shared_ptr<const ElementProgram> function;  // Of an op that has attributes.

  // Derived: the axes that it depends on and, for an index, its least and greatest value.
  AxisSet axes = 0;
  int64_t low = 0;
  int64_t high = 0;

  friend bool operator==(const Expr&, const Expr&) = default;
};

constexpr uint64_t MixHash(uint64_t hash, int64_t word) {
  return (hash ^ word) * 0x9E3779B97F4A7C15 + (hash >> 29);
}
uint64_t HashOf(const Expr& expr);

// Expressions in order of dependence. Equal ones are stored once, and index arithmetic is
// simplified as it is built, which is what makes a chain of views free.
class Exprs {
 public:
  const Expr& operator[](ExprId id) const { return nodes_[id]; }
  ExprId size() const { return static_cast<ExprId>(nodes_.size()); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

  ExprId Constant(Scalar value, DType dtype);
  ExprId Index(int64_t value) { return Intern({Expr::kConstant, DType::kInt64, value}); }
  ExprId Axis(int64_t axis, int64_t extent);
  ExprId Sum(const ExprIds& terms, const Ints& factors, int64_t constant = 0);
  // Both round towards minus infinity.
  ExprId Quotient(ExprId index, int64_t divisor);
  ExprId Modulo(ExprId index, int64_t divisor);
  ExprId Clamped(ExprId integer, int64_t last);
  ExprId Below(ExprId index, int64_t limit);
  ExprId Load(BufferId buffer, DType dtype, int64_t size, ExprId offset);
  ExprId Op(OpCode op, DType dtype, ExprIds args,
            std::shared_ptr<const ElementProgram> function = nullptr);
  ExprId Convert(ExprId x, DType dtype) { return Op(OpCode::kConvert, dtype, {x}); }
  ExprId Select(ExprId test, ExprId a, ExprId b);
  ExprId WordDot(detail::Packing packing, ExprId left, ExprId right);
  // One step of a reduction by addition.
  ExprId AddTerm(ExprId total, ExprId term);
  ExprId And(ExprId a, ExprId b) { return Op(OpCode::kAnd, DType::kBool, {a, b}); }

  // An expression of another pool, with its operands replaced by `args`.
  ExprId Rebuild(const Expr& expr, ExprIds args);

  // How far `index` moves when `axis` advances, if that is always the same.
  std::optional<int64_t> Stride(ExprId index, int64_t axis) const;
  // The stride of each axis and then the constant, if nothing else enters `index`.
  std::optional<Ints> Affine(ExprId index, int64_t rank) const;

  // Redirects loads. Nothing may be built afterwards.
  void RenameBuffers(const std::function<BufferId(BufferId)>& rename);

  friend bool operator==(const Exprs& a, const Exprs& b) { return a.nodes_ == b.nodes_; }

 private:
  ExprId Intern(Expr expr);
  // Its place in the table, or else the empty one for it.
  ExprId& PlaceOf(const Expr& expr);
  // index = divisor * first + second, where second is never negative.
  std::pair<ExprId, ExprId> Divide(ExprId index, int64_t divisor);

  std::vector<Expr> nodes_;
  // An open table of the nodes, at most half full. Nests are copied often, and this is one list.
  ExprIds by_hash_;
};

}  // namespace tenzr::backend::cpu
