// SPDX-License-Identifier: Apache-2.0
// Building expressions, with the simplification and bounds of indices.

#include "backend/cpu/ir/expr.h"

#include <cmath>
#include <cstring>
#include <map>

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// NaN for anything but a real constant.
double RealValue(const Expr& expr) {
  const bool is_real = expr.kind == Expr::kConstant && IsFloating(expr.dtype);
  return is_real ? Scalar::Load(expr.dtype, &expr.value).AsDouble() : NAN;
}

// A sum of multiples of expressions, none of which is a sum or a constant.
struct Terms {
  std::map<ExprId, int64_t> factors;
  int64_t constant = 0;

  void Add(const Exprs& exprs, ExprId id, int64_t factor) {
    const Expr& expr = exprs[id];
    if (expr.kind == Expr::kConstant || expr.kind == Expr::kSum) {
      constant += factor * expr.value;
      for (size_t i = 0; i < expr.args.size(); ++i) {
        Add(exprs, expr.args[i], factor * expr.factors[i]);
      }
    } else if ((factors[id] += factor) == 0) {
      factors.erase(id);
    }
  }

  // Replaces one x / c * c + x % c by x, which undoes a reshape.
  bool Recombine(const Exprs& exprs) {
    for (const auto& [rest, factor] : factors) {
      const Expr& modulo = exprs[rest];
      if (modulo.kind != Expr::kModulo) continue;
      for (const auto& [whole, multiple] : factors) {
        const Expr& quotient = exprs[whole];
        if (quotient.kind == Expr::kQuotient && quotient.args == modulo.args &&
            quotient.value == modulo.value && multiple == factor * modulo.value) {
          const auto [a, b, scale] = std::tuple(rest, whole, factor);
          factors.erase(a);
          factors.erase(b);
          Add(exprs, modulo.args[0], scale);
          return true;
        }
      }
    }
    return false;
  }
};

std::pair<int64_t, int64_t> BoundsOf(const Exprs& exprs, const Expr& expr) {
  std::pair bounds = {expr.value, expr.value};
  switch (expr.kind) {
    case Expr::kConstant:
      return bounds;
    case Expr::kAxis:
      return {0, expr.factors[0] - 1};
    case Expr::kSum:
      for (size_t i = 0; i < expr.args.size(); ++i) {
        const Expr& term = exprs[expr.args[i]];
        bounds.first += expr.factors[i] * (expr.factors[i] > 0 ? term.low : term.high);
        bounds.second += expr.factors[i] * (expr.factors[i] > 0 ? term.high : term.low);
      }
      return bounds;
    case Expr::kQuotient:
      return {exprs[expr.args[0]].low / expr.value, exprs[expr.args[0]].high / expr.value};
    case Expr::kModulo:
      return {0, expr.value - 1};
    case Expr::kClamped:
      return {0, expr.value};
    default:
      return {INT64_MIN, INT64_MAX};
  }
}

}  // namespace

uint64_t HashOf(const Expr& expr) {
  uint64_t hash = expr.kind + 16 * (static_cast<int>(expr.op) + 256 * static_cast<int>(expr.dtype));
  hash = MixHash(hash, expr.value);
  for (const int64_t factor : expr.factors) hash = MixHash(hash, factor);
  for (const ExprId arg : expr.args) hash = MixHash(hash, arg);
  return hash;
}

ExprId& Exprs::PlaceOf(const Expr& expr) {
  for (uint64_t at = MixHash(HashOf(expr), 0) >> 32;; ++at) {
    ExprId& place = by_hash_[at & (by_hash_.size() - 1)];
    if (place == kNone || nodes_[place] == expr) return place;
  }
}

ExprId Exprs::Intern(Expr expr) {
  constexpr size_t kFirstPlaces = 32;
  expr.axes = expr.kind == Expr::kAxis ? AxisBit(expr.value) : 0;
  for (const ExprId arg : expr.args) expr.axes |= nodes_[arg].axes;
  std::tie(expr.low, expr.high) = BoundsOf(*this, expr);
  if (2 * nodes_.size() >= by_hash_.size()) {
    by_hash_.assign(std::max(2 * by_hash_.size(), kFirstPlaces), kNone);
    nodes_.reserve(by_hash_.size() / 4);
    for (ExprId id = 0; id < size(); ++id) PlaceOf(nodes_[id]) = id;
  }
  ExprId& place = PlaceOf(expr);
  if (place != kNone) return place;
  nodes_.push_back(std::move(expr));
  return place = size() - 1;
}

ExprId Exprs::Constant(Scalar value, DType dtype) {
  if (dtype == DType::kComplex128) {
    const ExprId real = Constant(value.AsComplex().real(), DType::kFloat64);
    return Op(OpCode::kComplex, dtype, {real, Constant(value.AsComplex().imag(), DType::kFloat64)});
  }
  int64_t bits = 0;
  std::memcpy(&bits, value.ToTensor(dtype).data(), SizeOf(dtype));
  return Intern({Expr::kConstant, dtype, bits});
}

ExprId Exprs::Axis(int64_t axis, int64_t extent) {
  return Intern({Expr::kAxis, DType::kInt64, axis, {}, {extent}});
}

ExprId Exprs::Sum(const ExprIds& terms, const Ints& factors, int64_t constant) {
  Terms all = {{}, constant};
  for (size_t i = 0; i < terms.size(); ++i) all.Add(*this, terms[i], factors[i]);
  while (all.Recombine(*this)) {
  }
  if (all.factors.empty()) return Index(all.constant);
  Expr sum = {Expr::kSum, DType::kInt64, all.constant};
  for (const auto& [term, factor] : all.factors) {
    sum.args.push_back(term);
    sum.factors.push_back(factor);
  }
  return sum.value == 0 && sum.factors == Ints{1} ? sum.args[0] : Intern(std::move(sum));
}

std::pair<ExprId, ExprId> Exprs::Divide(ExprId index, int64_t divisor) {
  Terms all;
  all.Add(*this, index, 1);
  ExprIds terms;
  Ints wholes;
  Ints rests;
  for (const auto& [term, factor] : all.factors) {
    terms.push_back(term);
    wholes.push_back(factor % divisor == 0 ? factor / divisor : 0);
    rests.push_back(factor % divisor == 0 ? 0 : factor);
  }
  const ExprId rest = Sum(terms, rests, all.constant);
  const int64_t shift = FloorDiv(nodes_[rest].low, divisor);
  return {Sum(terms, wholes, shift), Sum({rest}, {1}, -shift * divisor)};
}

ExprId Exprs::Quotient(ExprId index, int64_t divisor) {
  const auto [whole, rest] = Divide(index, divisor);
  if (nodes_[rest].high < divisor) return whole;
  return Sum({whole, Intern({Expr::kQuotient, DType::kInt64, divisor, {rest}})}, {1, 1});
}

ExprId Exprs::Modulo(ExprId index, int64_t divisor) {
  const ExprId rest = Divide(index, divisor).second;
  return nodes_[rest].high < divisor ? rest
                                     : Intern({Expr::kModulo, DType::kInt64, divisor, {rest}});
}

ExprId Exprs::Clamped(ExprId integer, int64_t last) {
  const Expr& expr = nodes_[integer];
  if (last == 0) return Index(0);
  if (expr.kind != Expr::kConstant) return Intern({Expr::kClamped, DType::kInt64, last, {integer}});
  const int64_t value = Scalar::Load(expr.dtype, &expr.value).AsInteger();
  return Index(value < 0 && expr.dtype == DType::kUInt64 ? last
                                                         : std::clamp<int64_t>(value, 0, last));
}

ExprId Exprs::Below(ExprId index, int64_t limit) {
  const Expr& expr = nodes_[index];
  if (expr.low >= 0 && expr.high < limit) return Constant(true, DType::kBool);
  if (expr.high < 0 || expr.low >= limit) return Constant(false, DType::kBool);
  return Intern({Expr::kBelow, DType::kBool, limit, {index}});
}

ExprId Exprs::Load(BufferId buffer, DType dtype, int64_t size, ExprId offset) {
  return Intern({Expr::kLoad, dtype, buffer, {offset}, {size}});
}

ExprId Exprs::Select(ExprId test, ExprId a, ExprId b) {
  return Op(OpCode::kSelect, nodes_[a].dtype, {test, a, b});
}

ExprId Exprs::WordDot(detail::Packing packing, ExprId left, ExprId right) {
  return Intern({Expr::kWordDot, nodes_[left].dtype, static_cast<int64_t>(packing), {left, right}});
}

ExprId Exprs::AddTerm(ExprId total, ExprId term) {
  const Expr& expr = nodes_[term];
  if (expr.kind != Expr::kOp || expr.op != OpCode::kMul || !IsFloating(expr.dtype)) {
    return Op(OpCode::kAdd, expr.dtype, {total, term});
  }
  return Intern({Expr::kMulAdd, expr.dtype, 0, {expr.args[0], expr.args[1], total}});
}

ExprId Exprs::Op(OpCode op, DType dtype, ExprIds args,
                 std::shared_ptr<const ElementProgram> function) {
  // One order of operands lets a b and b a be found equal.
  if ((op == OpCode::kAdd || op == OpCode::kMul) && args[0] > args[1]) std::swap(args[0], args[1]);
  const Expr& first = nodes_[args[0]];
  const bool is_known = first.kind == Expr::kConstant;
  if (op == OpCode::kConvert && first.dtype == dtype) return args[0];
  if (op == OpCode::kConvert && is_known && IsInteger(first.dtype) && IsInteger(dtype)) {
    return Constant(Scalar::Load(first.dtype, &first.value), dtype);
  }
  if (op == OpCode::kMax && is_known && RealValue(first) == -INFINITY) return args[1];
  if (op == OpCode::kDiv) {
    // A power of two has an exact reciprocal.
    const double divisor = RealValue(nodes_[args[1]]);
    int exponent = 0;
    if (std::abs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 100) {
      return Op(OpCode::kMul, dtype, {args[0], Constant(1 / divisor, dtype)});
    }
  }
  if (op == OpCode::kSelect && is_known) return args[first.value != 0 ? 1 : 2];
  if (op == OpCode::kAnd && dtype == DType::kBool) {
    for (const int side : {0, 1}) {
      const Expr& known = nodes_[args[side]];
      if (known.kind == Expr::kConstant) return args[known.value != 0 ? 1 - side : side];
    }
  }
  return Intern({Expr::kOp, dtype, 0, std::move(args), {}, op, std::move(function)});
}

ExprId Exprs::Rebuild(const Expr& expr, ExprIds args) {
  // clang-format off
  switch (expr.kind) {
    case Expr::kSum: return Sum(args, expr.factors, expr.value);
    case Expr::kQuotient: return Quotient(args[0], expr.value);
    case Expr::kModulo: return Modulo(args[0], expr.value);
    case Expr::kClamped: return Clamped(args[0], expr.value);
    case Expr::kBelow: return Below(args[0], expr.value);
    case Expr::kOp: return Op(expr.op, expr.dtype, std::move(args), expr.function);
    default: return Intern({expr.kind, expr.dtype, expr.value, std::move(args), expr.factors});
  }
  // clang-format on
}

std::optional<int64_t> Exprs::Stride(ExprId index, int64_t axis) const {
  const Expr& expr = nodes_[index];
  if ((expr.axes & AxisBit(axis)) == 0) return 0;
  if (expr.kind == Expr::kAxis) return 1;
  if (expr.kind != Expr::kSum) return std::nullopt;
  int64_t total = 0;
  for (size_t i = 0; i < expr.args.size(); ++i) {
    const std::optional<int64_t> stride = Stride(expr.args[i], axis);
    if (!stride) return std::nullopt;
    total += *stride * expr.factors[i];
  }
  return total;
}

std::optional<Ints> Exprs::Affine(ExprId index, int64_t rank) const {
  Terms all;
  all.Add(*this, index, 1);
  Ints form(rank + 1, 0);
  form[rank] = all.constant;
  for (const auto& [term, factor] : all.factors) {
    if (nodes_[term].kind != Expr::kAxis) return std::nullopt;
    form[nodes_[term].value] = factor;
  }
  return form;
}

void Exprs::RenameBuffers(const std::function<BufferId(BufferId)>& rename) {
  for (Expr& expr : nodes_) {
    if (expr.kind == Expr::kLoad) expr.value = rename(static_cast<BufferId>(expr.value));
  }
}

}  // namespace tenzr::backend::cpu
