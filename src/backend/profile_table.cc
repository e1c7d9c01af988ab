// SPDX-License-Identifier: Apache-2.0
// A profile as a table, and as a trace.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "common/format.h"
#include "tenzr/backend/profile.h"

namespace tenzr {
namespace {

// The first few names, and how many are left out.
std::string Abridged(const std::vector<std::string>& names, size_t most) {
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), most); ++i)
    text += (i == 0 ? "" : " ") + OneLine(names[i]);
  return names.size() > most ? Format("{} +{}", text, names.size() - most) : text;
}

}  // namespace

std::string ProfileTable::ToString() const {
  constexpr size_t kMaxOps = 5, kMaxScopes = 3;
  std::vector<Row> sorted = rows;
  std::erase_if(sorted, [](const Row& row) { return row.runs == 0; });
  std::ranges::stable_sort(sorted, std::greater(), &Row::seconds);
  size_t width = 3;
  for (const Row& row : sorted) width = std::max(width, Abridged(row.ops, kMaxOps).size());
  std::string text =
      Format(" share  time (us)  runs  GFLOP/s    GB/s  {:{}}  scopes\n", "ops", width);
  double total = 0;
  for (const Row& row : sorted) {
    const double per_nanosecond = row.seconds > 1e-9 ? 1e-9 / row.seconds : 0;
    text +=
        Format("{:5.1f}% {:10.2f} {:5} {:8.1f} {:7.1f}  {:{}}  {}", row.percent, 1e6 * row.seconds,
               row.runs, row.flops * per_nanosecond, row.bytes * per_nanosecond,
               Abridged(row.ops, kMaxOps), width, Abridged(row.scopes, kMaxScopes));
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    total += row.percent;
  }
  return text + Format("These rows are {:.1f} percent of a call of {:.2f} us.\n", total,
                       1e6 * call_seconds);
}

std::string ProfileTable::ToChromeTrace() const {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [position, start, seconds] : events) {
    const Row& row = rows.at(position);
    list.push_back({{"name", Abridged(row.scopes, 1) + (row.scopes.empty() ? "" : ": ") +
                                 Abridged(row.ops, 3)},
                    {"ph", "X"},
                    {"ts", 1e6 * start},
                    {"dur", 1e6 * seconds},
                    {"pid", 0},
                    {"tid", 0},
                    {"args", {{"ops", row.ops}, {"scopes", row.scopes}}}});
  }
  return nlohmann::json{{"traceEvents", list}}.dump(-1, ' ', false,
                                                    nlohmann::json::error_handler_t::replace);
}

std::ostream& operator<<(std::ostream& out, const ProfileTable& table) {
  return out << table.ToString();
}

}  // namespace tenzr
