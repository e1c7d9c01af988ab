// SPDX-License-Identifier: Apache-2.0
// Einsum: reading the subscripts, choosing an order, and contracting in pairs.

#include <bit>
#include <bitset>
#include <cctype>
#include <cmath>

#include "common/format.h"
#include "common/lists.h"
#include "ops/promotion.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

// A letter is labelled by its code, and the axes of "..." by their distance from its end.
constexpr int64_t kNumLabels = 128;
static_assert(Shape::kMaxRank <= 'A');
using LabelSet = std::bitset<kNumLabels>;

constexpr size_t kMaxOperandsForSearch = 10;

struct Term {
  Array array;
  Ints labels;
};

LabelSet SetOf(const Ints& labels) {
  LabelSet set;
  for (const int64_t label : labels) set.set(label);
  return set;
}

// The labels of one term. Its "...", if any, covers `ellipsis_rank(number of letters)` axes.
template <class F>
Ints ParseTerm(std::string_view text, const F& ellipsis_rank) {
  const size_t dots = text.find("...");
  Ints labels;
  for (size_t i = 0; i < text.size(); i += i == dots ? 3 : 1) {
    if (i == dots) continue;
    const auto letter = static_cast<unsigned char>(text[i]);
    if (letter >= kNumLabels || std::isalpha(letter) == 0)
      Fail("\"{}\" may hold only letters and one \"...\"", text);
    labels.push_back(letter);
  }
  if (dots == std::string_view::npos) return labels;
  const Ints covered = Range(ellipsis_rank(std::ssize(labels)));
  labels.insert(labels.begin() + static_cast<ptrdiff_t>(dots), covered.rbegin(), covered.rend());
  return labels;
}

class Contraction {
 public:
  Contraction(std::string text, const std::vector<Array>& operands) {
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    std::string_view inputs = std::string_view(text).substr(0, arrow);
    const size_t count = std::ranges::count(inputs, ',') + 1;
    if (count != operands.size())
      Fail("there are {} terms for {} operands", count, operands.size());
    for (const Array& array : operands) {
      AddTerm(inputs.substr(0, inputs.find(',')), array);
      inputs.remove_prefix(inputs.find(',') + 1);
    }
    ParseOutput(arrow == std::string::npos ? ImplicitOutput() : text.substr(arrow + 2));
  }

  Array Run() {
    for (Term& term : terms_) term = Tidied(term);
    while (terms_.size() > kMaxOperandsForSearch) ContractCheapestPair();
    PlanOrder();
    const Term result = Reduced(ContractSubset(splits_.size() - 1), SetOf(output_));
    Ints order;
    for (const int64_t label : output_) order.push_back(IndexOf(result.labels, label));
    return plax::Transpose(result.array, order);
  }

 private:
  void AddTerm(std::string_view text, const Array& array) {
    const int64_t rank = array.shape().Rank();
    const Ints labels = ParseTerm(text, [&](int64_t letters) { return rank - letters; });
    if (labels.size() != rank) Fail("\"{}\" does not match the axes of {}", text, array.type());
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t label = labels[axis];
      const int64_t size = array.shape().Dim(axis);
      const bool repeats_badly = size != array.shape().Dim(IndexOf(labels, label));
      if (repeats_badly || (size != 1 && sizes_[label] != 1 && sizes_[label] != size)) {
        Fail("axis {} of {} has size {}, but {} has size {} elsewhere", axis, array.type(), size,
             label < 'A' ? "..." : std::string(1, static_cast<char>(label)), sizes_[label]);
      }
      if (size != 1) sizes_[label] = size;
      ++uses_[label];
    }
    terms_.push_back({array, labels});
  }

  std::string ImplicitOutput() const {
    std::string text = "...";
    for (int64_t label = 'A'; label < kNumLabels; ++label) {
      if (uses_[label] == 1) text += static_cast<char>(label);
    }
    return text;
  }

  void ParseOutput(std::string_view text) {
    output_ = ParseTerm(text, [&](int64_t) { return IndexOf(uses_, 0); });
    for (size_t i = 0; i < output_.size(); ++i) {
      if (uses_[output_[i]] == 0 || IndexOf(output_, output_[i]) != i) {
        Fail("'{}' must appear once in the result, and in an operand",
             static_cast<char>(output_[i]));
      }
    }
  }

  // Without repeated labels or broadcast axes.
  Term Tidied(Term term) const {
    for (int64_t axis = 0; axis < std::ssize(term.labels);) {
      const int64_t label = term.labels[axis];
      const int64_t first = IndexOf(term.labels, label);
      if (term.array.shape().Dim(axis) != sizes_[label]) {
        term = {Squeeze(term.array, axis), Erased(term.labels, axis)};
      } else if (first != axis) {
        term = {MoveAxis(Diagonal(term.array, 0, first, axis), -1, first),
                Erased(term.labels, axis)};
      } else {
        ++axis;
      }
    }
    return term;
  }

  static Term Reduced(const Term& term, const LabelSet& kept) {
    Ints axes;
    for (int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
      if (!kept[term.labels[axis]]) axes.push_back(axis);
    }
    return {plax::Reduce(term.array, Combiner::kAdd, axes),
            Pick(term.labels, OtherAxes(std::ssize(term.labels), axes))};
  }

  static Term Contracted(const Term& left, const Term& right, const LabelSet& kept) {
    const Term a = Reduced(left, kept | SetOf(right.labels));
    const Term b = Reduced(right, kept | SetOf(left.labels));
    DotAttrs attrs;
    Ints own;
    for (int64_t axis = 0; axis < std::ssize(a.labels); ++axis) {
      const int64_t label = a.labels[axis];
      if (!Contains(b.labels, label)) {
        own.push_back(label);
        continue;
      }
      (kept[label] ? attrs.lhs_batch : attrs.lhs_contracting).push_back(axis);
      (kept[label] ? attrs.rhs_batch : attrs.rhs_contracting).push_back(IndexOf(b.labels, label));
    }
    const Ints b_own =
        OtherAxes(std::ssize(b.labels), Join(attrs.rhs_batch, attrs.rhs_contracting));
    return {plax::DotGeneral(a.array, b.array, attrs),
            Join(Pick(a.labels, attrs.lhs_batch), own, Pick(b.labels, b_own))};
  }

  double Volume(const LabelSet& labels) const {
    double volume = 1;
    for (int64_t label = 0; label < kNumLabels; ++label)
      volume *= labels[label] ? static_cast<double>(sizes_[label]) : 1;
    return volume;
  }

  void ContractCheapestPair() {
    std::tuple<bool, double, size_t, size_t> best = {true, INFINITY, 0, 1};
    for (size_t j = 1; j < terms_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        const LabelSet a = SetOf(terms_[i].labels);
        const LabelSet b = SetOf(terms_[j].labels);
        best = std::min(best, {(a & b).none(), Volume(a | b), i, j});
      }
    }
    const auto [is_outer_product, cost, i, j] = best;
    LabelSet kept = SetOf(output_);
    for (size_t k = 0; k < terms_.size(); ++k)
      kept |= k == i || k == j ? LabelSet() : SetOf(terms_[k].labels);
    terms_[i] = Contracted(terms_[i], terms_[j], kept);
    terms_.erase(terms_.begin() + static_cast<ptrdiff_t>(j));
  }

  // Finds the cheapest way to split each subset of the terms in two.
  void PlanOrder() {
    const size_t all = (size_t{1} << terms_.size()) - 1;
    std::vector<LabelSet> inside(all + 1);
    for (size_t subset = 1; subset <= all; ++subset) {
      inside[subset] =
          inside[subset & (subset - 1)] | SetOf(terms_[std::countr_zero(subset)].labels);
    }
    for (size_t subset = 0; subset <= all; ++subset)
      kept_.push_back(inside[subset] & (inside[all ^ subset] | SetOf(output_)));
    std::vector<double> costs(all + 1, 0);
    splits_.assign(all + 1, 0);
    for (size_t subset = 1; subset <= all; ++subset) {
      for (size_t part = (subset - 1) & subset; part != 0; part = (part - 1) & subset) {
        const size_t rest = subset ^ part;
        if (part > rest) continue;
        const double cost = costs[part] + costs[rest] + Volume(kept_[part] | kept_[rest]);
        if (splits_[subset] == 0 || cost < costs[subset])
          std::tie(costs[subset], splits_[subset]) = std::pair{cost, part};
      }
    }
  }

  Term ContractSubset(size_t subset) const {
    if (std::has_single_bit(subset)) return terms_[std::countr_zero(subset)];
    return Contracted(ContractSubset(splits_[subset]), ContractSubset(subset ^ splits_[subset]),
                      kept_[subset]);
  }

  std::vector<Term> terms_;
  Ints output_;
  Ints sizes_ = Ints(kNumLabels, 1);
  Ints uses_ = Ints(kNumLabels, 0);
  // By subset of the terms: the labels that are still needed outside it, and one of its two halves.
  std::vector<LabelSet> kept_;
  std::vector<size_t> splits_;
};

}  // namespace

Array Einsum(std::string_view subscripts, const ArrayList& operands) {
  const std::vector<Array> promoted = Promote("Einsum", operands);
  try {
    return Contraction(std::string(subscripts), promoted).Run();
  } catch (const Error& error) {
    Fail("Einsum: \"{}\": {}", subscripts, error.what());
  }
}

}  // namespace tenzr
