// SPDX-License-Identifier: Apache-2.0
// From a part of a tape to a linear op.

#include "transforms/autodiff/scalar_tape.h"

#include <set>

#include "frontend/defined_op.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

thread_local ScalarTape* innermost_tape = nullptr;
std::atomic<uint32_t> last_tape_id = 0;

}  // namespace

// The entries that some results depend on, numbered in order of dependence.
struct ScalarTape::Map {
  void Transposed(std::span<const double> cotangents, std::span<double> of_inputs) const {
    std::vector<double> sums(entries.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i] != kConstant) sums[results[i]] += cotangents[i];
    }
    for (size_t i = entries.size(); i-- > 0;) {
      for (const int k : {0, 1}) {
        if (entries[i].operands[k] >= 0)
          sums[entries[i].operands[k]] += sums[i] * entries[i].slopes[k];
      }
    }
    for (size_t i = 0; i < inputs.size(); ++i)
      of_inputs[i] = inputs[i] == kConstant ? 0 : sums[inputs[i]];
  }

  std::vector<Entry> entries;
  std::vector<Index> inputs, results;  // By element.
};

ScalarTape::ScalarTape() : id_(++last_tape_id), outer_(std::exchange(innermost_tape, this)) {}

ScalarTape::~ScalarTape() { innermost_tape = outer_; }

ScalarTape* ScalarTape::For(const Array& array) {
  ScalarTape* tape = innermost_tape;
  return tape != nullptr && tape->tracer_->Owns(array) ? tape : nullptr;
}

ScalarTape* ScalarTape::Find(uint32_t id) {
  ScalarTape* tape = innermost_tape;
  while (tape != nullptr && tape->id_ != id) tape = tape->outer_;
  return tape;
}

Array ScalarTape::EndedValue(const ArrayType& type) { return StagingTracer().AddInput(type); }

ScalarTape& ScalarTape::WithId(uint32_t id) {
  if (ScalarTape* tape = Find(id)) return *tape;
  Fail(
      "a traced Number was used after its trace ended, or from another thread; return it from the "
      "transformed function instead of storing it");
}

ScalarTape::Index ScalarTape::AddSource(const Array& array) {
  const auto first = static_cast<Index>(entries_.size());
  entries_.resize(first + array.shape().NumElements(),
                  {{kSource, static_cast<Index>(sources_.size())}, {}});
  sources_.push_back({array, first});
  return first;
}

ScalarTape::Map ScalarTape::MapTo(std::span<const Index> indices, Arrays& operands) {
  Map map;
  places_.resize(entries_.size(), kConstant);
  std::vector<Index> visited, stack;
  std::set<Index> used_sources;
  const auto is_waiting = [&](Index index) { return index >= 0 && places_[index] == kConstant; };
  for (const Index root : indices) {
    if (is_waiting(root)) stack.push_back(root);
    while (!stack.empty()) {
      Entry entry = entries_[stack.back()];
      if (entry.operands[0] == kSource) {
        used_sources.insert(entry.operands[1]);
        entry.operands = {kConstant, kConstant};
      }
      if (const auto next = std::ranges::find_if(entry.operands, is_waiting);
          next != entry.operands.end()) {
        stack.push_back(*next);
        continue;
      }
      for (Index& operand : entry.operands) operand = operand >= 0 ? places_[operand] : operand;
      places_[visited.emplace_back(stack.back())] = static_cast<Index>(map.entries.size());
      map.entries.push_back(entry);
      stack.pop_back();
    }
    map.results.push_back(root >= 0 ? places_[root] : kConstant);
  }
  for (const Index used : used_sources) {
    const auto& [array, first] = sources_[used];
    std::vector<bool> is_used;
    for (int64_t i = first; i < first + array.shape().NumElements(); ++i) {
      // An element that Gather has given alone belongs to that result since.
      map.inputs.push_back(entries_[i].operands[1] == used ? places_[i] : kConstant);
      is_used.push_back(map.inputs.back() != kConstant);
    }
    const Array flat = Astype(Flatten(array), DType::kFloat64);
    // The others get structural zeros.
    operands.push_back(std::ranges::count(is_used, false) == 0
                           ? flat
                           : Where(Array::From<bool>(is_used), flat, 0));
  }
  for (const Index index : visited) places_[index] = kConstant;
  return map;
}

Array ScalarTape::Gather(const Array& values, std::span<const Index> indices) {
  const TracerScope scope(tracer_);
  if (const Entry& entry = entries_[std::max(indices[0], 0)];
      indices.size() == 1 && entry.operands[0] == kSource) {
    const Array& source = sources_[entry.operands[1]].array;
    if (source.type() == values.type()) return source;
  }
  Arrays operands;
  const auto map = std::make_shared<const Map>(MapTo(indices, operands));
  const ArrayType of_inputs = {{map->inputs.size()}, DType::kFloat64};
  const Primitive transposed =
      PrimitiveOf({.name = "Number",
                   .infer = [of_inputs](const Types&) { return of_inputs; },
                   .compute =
                       [map](const std::vector<InputView>& in, const OutputView& out) {
                         map->Transposed(in[0].As<double>(), out.As<double>());
                       }});
  const auto backward = [&](const Arrays& cotangents) {
    return Bind(transposed, {Astype(cotangents[0], DType::kFloat64)});
  };
  const auto rule = [&](const Arrays&, const Arrays& tangents) {
    return std::pair{Arrays{values},
                     detail::TangentsFromBackward("Number", backward, tangents, {values})};
  };
  Array gathered = detail::CallWithRule("Number", nullptr, rule, {Concatenate(operands)})[0];
  // A later map then ends here, and so does not repeat this one.
  if (indices.size() == 1) {
    entries_[indices[0]] = {{kSource, static_cast<Index>(sources_.size())}, {}};
    sources_.push_back({gathered, indices[0]});
  }
  return gathered;
}

}  // namespace tenzr
