// SPDX-License-Identifier: Apache-2.0
// The algebra of sets of elements, and the values of an index.

#include "backend/cpu/ir/element_set.h"

#include <algorithm>

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

int64_t ValueAt(const Exprs& exprs, ExprId index, const Ints& counters) {
  const Expr& expr = exprs[index];
  const auto arg = [&](size_t i) { return ValueAt(exprs, expr.args[i], counters); };
  // clang-format off
  switch (expr.kind) {
    case Expr::kConstant: return expr.value;
    case Expr::kAxis: return counters[expr.value];
    case Expr::kQuotient: return arg(0) / expr.value;
    case Expr::kModulo: return arg(0) % expr.value;
    case Expr::kSum: break;
    default: return 0;
  }
  // clang-format on
  int64_t sum = expr.value;
  for (size_t i = 0; i < expr.args.size(); ++i) sum += expr.factors[i] * arg(i);
  return sum;
}

// Steps the counters of these axes like an odometer. Returns false once they are all 0 again.
bool Advance(const Nest& nest, const Ints& axes, Ints& counters) {
  for (size_t i = axes.size(); i-- > 0;) {
    if (++counters[axes[i]] < nest.extents[axes[i]]) return true;
    counters[axes[i]] = 0;
  }
  return false;
}

}  // namespace

ElementSet::ElementSet(std::vector<Run> runs) : runs_(std::move(runs)) {
  if (!std::ranges::is_sorted(runs_, {}, &Run::begin)) std::ranges::sort(runs_, {}, &Run::begin);
  JoinNeighbours();
}

void ElementSet::JoinNeighbours() {
  size_t count = 0;
  for (const Run& run : runs_) {
    if (count > 0 && run.begin <= runs_[count - 1].end) {
      runs_[count - 1].end = std::max(runs_[count - 1].end, run.end);
    } else if (run.begin < run.end) {
      runs_[count++] = run;
    }
  }
  runs_.resize(count);
}

int64_t ElementSet::Count() const {
  int64_t count = 0;
  for (const Run& run : runs_) count += run.end - run.begin;
  return count;
}

void ElementSet::Add(const ElementSet& other) {
  if (runs_.empty()) {
    runs_ = other.runs_;
    return;
  }
  std::vector<Run> both(runs_.size() + other.runs_.size());
  std::ranges::merge(runs_, other.runs_, both.begin(), {}, &Run::begin, &Run::begin);
  runs_ = std::move(both);
  JoinNeighbours();
}

ElementSet ElementSet::Intersection(const ElementSet& other) const {
  ElementSet shared;
  auto a = runs_.begin(), b = other.runs_.begin();
  while (a != runs_.end() && b != other.runs_.end()) {
    const Run both = {std::max(a->begin, b->begin), std::min(a->end, b->end)};
    if (both.begin < both.end) shared.runs_.push_back(both);
    ++(a->end < b->end ? a : b);
  }
  return shared;
}

std::optional<int64_t> ElementSet::FirstShared(const ElementSet& other) const {
  const ElementSet shared = Intersection(other);
  return shared.runs_.empty() ? std::nullopt : std::optional(shared.runs_[0].begin);
}

std::optional<int64_t> ElementSet::FirstLacking(const ElementSet& other) const {
  auto own = runs_.begin();
  for (const Run& wanted : other.runs_) {
    while (own != runs_.end() && own->end <= wanted.begin) ++own;
    if (own == runs_.end() || own->begin > wanted.begin) return wanted.begin;
    if (own->end < wanted.end) return own->end;
  }
  return std::nullopt;
}

ElementSet ElementSet::At(const Ints& shifts) const {
  std::vector<Run> copies;
  copies.reserve(runs_.size() * shifts.size());
  for (const int64_t shift : shifts) {
    for (const Run& run : runs_) copies.push_back({run.begin + shift, run.end + shift});
  }
  return ElementSet(std::move(copies));
}

ElementSet ElementSet::Repeated(int64_t count, int64_t stride) const {
  if (stride == 0) return *this;
  const int64_t reach = (count - 1) * stride, least = std::min<int64_t>(reach, 0);
  if (runs_.size() == 1 && std::abs(stride) <= Count()) {
    return {runs_[0].begin + least, runs_[0].end + std::max<int64_t>(reach, 0)};
  }
  Ints shifts = Range(count);
  for (int64_t& shift : shifts) shift = least + shift * std::abs(stride);
  return At(shifts);
}

bool DependsOnData(const Exprs& exprs, ExprId index) {
  const Expr& expr = exprs[index];
  const bool is_arithmetic = expr.kind == Expr::kConstant || expr.kind == Expr::kAxis ||
                             expr.kind == Expr::kSum || expr.kind == Expr::kQuotient ||
                             expr.kind == Expr::kModulo;
  return !is_arithmetic ||
         std::ranges::any_of(expr.args, [&](ExprId arg) { return DependsOnData(exprs, arg); });
}

// The axes with a fixed stride make a pattern, which is built from the shortest stride up so that
// dense axes stay one run. Each iteration of the other axes places a copy of it.
ElementSet ValuesOf(const Nest& nest, ExprId index) {
  Ints irregular;
  std::vector<std::pair<int64_t, int64_t>> regular;  // The stride and extent of each.
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if (const std::optional<int64_t> stride = nest.exprs.Stride(index, axis)) {
      regular.emplace_back(*stride, nest.extents[axis]);
    } else {
      irregular.push_back(axis);
    }
  }
  std::ranges::sort(regular, {}, [](const auto& axis) { return std::abs(axis.first); });
  ElementSet pattern(0, 1);
  for (const auto& [stride, extent] : regular) pattern = pattern.Repeated(extent, stride);
  Ints starts, counters(nest.rank());
  do {
    starts.push_back(ValueAt(nest.exprs, index, counters));
  } while (Advance(nest, irregular, counters));
  return pattern.At(starts);
}

}  // namespace tenzr::backend::cpu
