// SPDX-License-Identifier: Apache-2.0
// Lays the records out as one table.

#include "backend/cpu/codegen/records.h"

namespace tenzr::backend::cpu {

int64_t Record::Add(int64_t word) {
  words.push_back(word);
  return std::ssize(words) - 1;
}

int64_t Record::AddLink(const Record& target) { return links.emplace_back(Add(0), &target).first; }

Record& Records::Add(LLVMValueRef function) {
  Record& record = records_.emplace_back(Record{function});
  if (function == nullptr) return record;
  record.Add(0);
  by_function_.emplace(function, &record);
  return record;
}

const Record* Records::Of(LLVMValueRef function) const {
  const auto found = by_function_.find(function);
  return found != by_function_.end() ? found->second : nullptr;
}

std::vector<LLVMValueRef> Records::Functions() const {
  std::vector<LLVMValueRef> functions;
  for (const Record& record : records_) {
    if (Of(record.function) == &record) functions.push_back(record.function);
  }
  return functions;
}

SizeTable Records::Finish(const Record& entry,
                          const std::unordered_map<LLVMValueRef, std::string>& symbols) const {
  SizeTable table = {entry.words};
  std::unordered_map<const Record*, int64_t> starts = {{&entry, 0}};
  for (const Record& record : records_) {
    if (starts.emplace(&record, std::ssize(table.words)).second)
      table.words.insert(table.words.end(), record.words.begin(), record.words.end());
  }
  std::unordered_map<std::string_view, int64_t> numbers;
  for (const Record& record : records_) {
    const int64_t start = starts[&record];
    for (const auto& [position, target] : record.links)
      table.words[table.links.emplace_back(start + position)] = starts[target];
    if (record.function == nullptr) continue;
    const std::string& symbol = symbols.at(record.function);
    const auto [number, is_new] = numbers.emplace(symbol, std::ssize(numbers));
    if (is_new) table.symbols.push_back(symbol);
    table.words[table.calls.emplace_back(start)] = number->second;
  }
  return table;
}

}  // namespace tenzr::backend::cpu
