// SPDX-License-Identifier: Apache-2.0
// Greedy colourings, and the choice among them.
//
// Forward mode along the sum of several unit vectors gives the sum of those columns of the
// Jacobian. If no two of them have an entry in the same row, each entry can be read straight from
// that sum. So columns that share a row must get different colours, and each colour costs one pass.
// A tridiagonal matrix of any size needs three. Reverse mode does the same for rows.
//
// A Hessian is symmetric, so an entry may be read from either of its two places. The weaker
// condition that this allows is called a star colouring.

#include "sparse/colouring.h"

#include <bit>
#include <span>

#include "common/lists.h"

namespace tenzr::sparse {
namespace {

// The star colouring's work grows with the square of a row's length.
constexpr int64_t kMaxStarDegree = 64;

// The columns of each row.
class Lists {
 public:
  explicit Lists(const SparsityPattern& pattern)
      : starts_(pattern.num_rows + 1), items_(pattern.columns) {
    for (const int64_t row : pattern.rows) ++starts_[row + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  int64_t size() const { return std::ssize(starts_) - 1; }
  std::span<const int64_t> operator[](int64_t i) const {
    return {items_.data() + starts_[i], items_.data() + starts_[i + 1]};
  }
  int64_t LengthOf(int64_t i) const { return starts_[i + 1] - starts_[i]; }

  Ints LongestFirst() const {
    Ints order = Range(size());
    std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return LengthOf(i); });
    return order;
  }

 private:
  Ints starts_, items_;
};

int64_t CountColours(const Ints& colours) {
  return colours.empty() ? 0 : std::ranges::max(colours) + 1;
}

// Gives lists that share an item different colours. Only the entries (list, item) that `counts`
// accepts need a colour. Each item keeps a bit for the colours that it has seen.
template <class Counts>
Ints ColourInOrder(const Lists& lists, int64_t items, const Ints& order, const Counts& counts) {
  Ints colours(lists.size(), -1);
  std::vector<std::vector<uint64_t>> seen(items);
  std::vector<uint64_t> taken;
  for (const int64_t list : order) {
    taken.clear();
    bool is_needed = false;
    for (const int64_t item : lists[list]) {
      if (!counts(list, item)) continue;
      is_needed = true;
      taken.resize(std::max(taken.size(), seen[item].size()));
      for (size_t i = 0; i < seen[item].size(); ++i) taken[i] |= seen[item][i];
    }
    if (!is_needed) continue;
    taken.push_back(0);
    const size_t word =
        std::ranges::find_if(taken, [](uint64_t bits) { return ~bits != 0; }) - taken.begin();
    const int bit = std::countr_one(taken[word]);
    colours[list] = static_cast<int64_t>(64 * word) + bit;
    for (const int64_t item : lists[list]) {
      if (!counts(list, item)) continue;
      seen[item].resize(std::max(seen[item].size(), word + 1));
      seen[item][word] |= uint64_t{1} << bit;
    }
  }
  return colours;
}

// The natural order suits bands and grids, and the longest first suits irregular patterns.
template <class Counts>
Ints ColourApart(const Lists& lists, int64_t items, const Counts& counts) {
  const Ints natural = ColourInOrder(lists, items, Range(lists.size()), counts);
  const Ints sorted = ColourInOrder(lists, items, lists.LongestFirst(), counts);
  return CountColours(sorted) < CountColours(natural) ? sorted : natural;
}

// The `count` longest rows are found by reverse mode, and the rest by forward mode; or, if it is
// `by_columns`, the longest columns by forward mode and the rest by reverse mode.
struct Division {
  bool by_columns;
  int64_t count;
  int64_t least_passes;
};

// Every entry of a remaining row takes a pass, and so does every entry of a column in the long
// rows.
Division BestDivision(const Lists& lists, int64_t items, bool by_columns) {
  const Ints order = lists.LongestFirst();
  Division best = {by_columns, 0, INT64_MAX};
  Ints crossings(items);
  for (int64_t count = 0, most = 0; count < lists.size() && most < best.least_passes; ++count) {
    const int64_t passes = most + lists.LengthOf(order[count]);
    if (passes < best.least_passes) best = {by_columns, count, passes};
    for (const int64_t item : lists[order[count]]) most = std::max(most, ++crossings[item]);
  }
  return best;
}

Colouring Divided(const SparsityPattern& pattern, const Lists& rows, const Lists& columns,
                  const Division& division) {
  const Lists& divided = division.by_columns ? columns : rows;
  std::vector<bool> is_long(divided.size());
  for (const int64_t i : Part(divided.LongestFirst(), 0, division.count)) is_long[i] = true;
  const auto is_forward = [&](int64_t column, int64_t row) {
    return division.by_columns ? is_long[column] : !is_long[row];
  };
  Colouring result = {ColourApart(columns, rows.size(), is_forward),
                      ColourApart(rows, columns.size(), [&](int64_t row, int64_t column) {
                        return !is_forward(column, row);
                      })};
  result.forward_passes = CountColours(result.columns);
  result.reverse_passes = CountColours(result.rows);
  for (size_t i = 0; i < pattern.rows.size(); ++i) {
    const int64_t row = pattern.rows[i], column = pattern.columns[i];
    result.places.push_back(is_forward(column, row)
                                ? result.columns[column] * rows.size() + row
                                : result.forward_passes * rows.size() +
                                      result.rows[row] * columns.size() + column);
  }
  return result;
}

// Wherever two neighbours of a vertex have one colour, the vertex has a lower one. So an entry's
// lower colour stands alone in the row of the other. The first `hubs` of the order get a colour
// each, and need no more thought.
Ints ColourStars(const Lists& graph, const Ints& order, int64_t hubs) {
  Ints colours(graph.size(), -1), forbidden_for(graph.size() + 1, -1);
  for (int64_t i = 0; i < hubs; ++i) colours[order[i]] = i;
  for (const int64_t v : Part(order, hubs)) {
    if (graph.LengthOf(v) == 0) continue;
    for (const int64_t w : graph[v]) {
      if (w == v || (colours[w] >= 0 && colours[w] < hubs)) continue;
      if (colours[w] >= 0) forbidden_for[colours[w]] = v;
      for (const int64_t x : graph[w]) {
        if (colours[x] >= 0 && (colours[w] < 0 || colours[x] < colours[w]))
          forbidden_for[colours[x]] = v;
      }
    }
    for (colours[v] = hubs; forbidden_for[colours[v]] == v;) ++colours[v];
  }
  return colours;
}

}  // namespace

SparsityPattern Transposed(const SparsityPattern& pattern) {
  SparsityPattern result = {pattern.num_columns, pattern.num_rows, pattern.columns, pattern.rows};
  Ints next(pattern.num_columns + 1);
  for (const int64_t column : pattern.columns) ++next[column + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (size_t i = 0; i < pattern.rows.size(); ++i) {
    const int64_t place = next[pattern.columns[i]]++;
    result.rows[place] = pattern.columns[i];
    result.columns[place] = pattern.rows[i];
  }
  return result;
}

Colouring ColourJacobian(const SparsityPattern& pattern, bool has_forward) {
  if (pattern.rows.empty()) return {};
  const Lists rows(pattern), columns(Transposed(pattern));
  // Forward mode is the cheaper, and so comes first.
  std::vector<Division> divisions;
  if (has_forward) divisions.push_back({false, 0, rows.LengthOf(rows.LongestFirst()[0])});
  divisions.push_back({true, 0, columns.LengthOf(columns.LongestFirst()[0])});
  for (const Division& mixed :
       {BestDivision(rows, columns.size(), false), BestDivision(columns, rows.size(), true)}) {
    if (has_forward && mixed.count > 0) divisions.push_back(mixed);
  }
  std::ranges::stable_sort(divisions, {}, &Division::least_passes);
  Colouring best = Divided(pattern, rows, columns, divisions[0]);
  for (const Division& division : Part(divisions, 1)) {
    if (division.least_passes >= best.passes()) break;
    Colouring other = Divided(pattern, rows, columns, division);
    if (other.passes() < best.passes()) best = std::move(other);
  }
  return best;
}

Colouring ColourHessian(const SparsityPattern& pattern) {
  if (pattern.rows.empty()) return {};
  const Lists graph(pattern);
  const Ints longest = graph.LongestFirst();
  int64_t hubs = 0;
  while (hubs < graph.size() && graph.LengthOf(longest[hubs]) > std::max(hubs, kMaxStarDegree))
    ++hubs;
  // Beside the hubs, the natural order may do better.
  Ints natural = longest;
  std::sort(natural.begin() + hubs, natural.end());
  Colouring best = {.forward_passes = INT64_MAX};
  const auto improves = [&](const Ints& colours) {
    const bool is_better = CountColours(colours) < best.forward_passes;
    if (is_better) best = {colours, {}, CountColours(colours)};
    return is_better;
  };
  for (const Ints& order : {longest, natural}) improves(ColourStars(graph, order, hubs));
  const bool is_by_columns =
      graph.LengthOf(longest[0]) < best.forward_passes &&
      improves(ColourApart(graph, graph.size(), [](int64_t, int64_t) { return true; }));
  for (size_t k = 0; k < pattern.rows.size(); ++k) {
    int64_t row = pattern.rows[k], column = pattern.columns[k];
    if (column > row) continue;
    if (!is_by_columns && best.columns[row] < best.columns[column]) std::swap(row, column);
    best.places.push_back(best.columns[column] * graph.size() + row);
  }
  return best;
}

}  // namespace tenzr::sparse
