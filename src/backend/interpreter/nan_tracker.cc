// SPDX-License-Identifier: Apache-2.0
// Which NaN to blame.
//
// Where(x > 0, Sqrt(x), 0) makes NaNs and discards them, so making one is no error. Instead each
// array that holds a NaN is tagged with its source, an op or an input. An op whose result has a NaN
// hands on the tag of the operand that it came from. The error comes when a tagged array is a
// result of the program. A scalar constant that is NaN has no tag, since it is meant.

#include "backend/interpreter/nan_tracker.h"

#include <algorithm>

#include "backend/interpreter/checks.h"
#include "common/format.h"
#include "tenzr/common/scalar.h"
#include "txpr/op_table.h"

namespace tenzr::backend::interpreter {
namespace {

using kernels::Tensor;
using kernels::Tensors;

thread_local NanTracker* current_tracker = nullptr;

std::complex<double> ElementOf(const Tensor& dense, int64_t i) {
  return Scalar::Load(dense.type.dtype, dense.data() + i * SizeOf(dense.type.dtype)).AsComplex();
}

// The row-major position of the first NaN from `start` on.
std::optional<int64_t> FirstNan(const Tensor& tensor, int64_t start = 0) {
  if (!IsInexact(tensor.type.dtype)) return std::nullopt;
  const Tensor dense = kernels::Dense(tensor);
  const bool is_single = dense.type.dtype == DType::kFloat32;
  for (int64_t i = start, size = dense.size(); i < size; ++i) {
    const std::complex<double> value = is_single ? dense.data<float>()[i] : ElementOf(dense, i);
    if (std::isnan(value.real()) || std::isnan(value.imag())) return i;
  }
  return std::nullopt;
}

bool HasNan(const Tensor& tensor) { return FirstNan(tensor).has_value(); }

std::string MadeBy(const Primitive& primitive, const Tensors& operands) {
  Types types;
  for (const Tensor& operand : operands) types.push_back(operand.type);
  return Format("{} made a NaN from {}", DescribeOp(primitive), types);
}

}  // namespace

NanTracker::NanTracker(const Tensors& inputs, const std::vector<std::string>& names,
                       bool allows_missing)
    : allows_missing_(allows_missing), outer_(current_tracker) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!HasNan(inputs[i])) continue;
    const std::string name = i < names.size() ? OneLine(names[i]) : Format("input {}", i);
    Track(inputs[i],
          {Format("{}, {}, already held a NaN", name, inputs[i].type), allows_missing, true});
  }
  current_tracker = this;
}

NanTracker::~NanTracker() { current_tracker = outer_; }

NanTracker* NanTracker::Current() { return current_tracker; }

const NanTracker::Source* NanTracker::SourceOf(const Tensor& tensor) const {
  const auto found = entries_.find(tensor.data());
  return found != entries_.end() && HasNan(tensor) ? &found->second.source : nullptr;
}

void NanTracker::Track(const Tensor& tensor, const Source& source) {
  entries_.insert_or_assign(tensor.data(), Entry{tensor.buffer, source});
  if (entries_.size() < next_sweep_) return;
  std::erase_if(entries_, [](const auto& entry) { return entry.second.buffer.IsExclusive(); });
  next_sweep_ = 2 * entries_.size() + 4;
}

std::optional<NanTracker::Source> NanTracker::Blame(const Primitive& primitive,
                                                    const Tensors& operands,
                                                    const Tensor& result) const {
  int64_t position = 0;
  const bool is_elementwise = IsElementwise(primitive.op);
  std::vector<const Source*> sources;
  Tensors dense;
  for (const Tensor& operand : operands) {
    sources.push_back(SourceOf(operand));
    if (is_elementwise) dense.push_back(kernels::Dense(operand));
  }
  const auto causes = [&](size_t i) {
    if (!is_elementwise) return HasNan(operands[i]);
    if (primitive.op == OpCode::kSelect) return i == (ElementOf(dense[0], position) != 0.0 ? 1 : 2);
    return std::isnan(std::norm(ElementOf(dense[i], position)));
  };
  // In an elementwise op, a NaN that is meant may come before one that is not.
  const Tensor elements = kernels::Dense(result);
  for (std::optional next = FirstNan(elements); next; next = FirstNan(elements, position + 1)) {
    position = *next;
    bool has_cause = false;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!causes(i)) continue;
      if (sources[i] != nullptr) return *sources[i];
      has_cause = true;
    }
    if (!has_cause) return Source{MadeBy(primitive, operands)};
    if (!is_elementwise) break;
  }
  return std::nullopt;
}

void NanTracker::NoteConstant(const Tensor& value) {
  if (value.size() < 2 || !HasNan(value)) return;
  Track(value,
        {Format("a captured array, {}, already held a NaN", value.type), allows_missing_, true});
}

void NanTracker::Note(const Primitive& primitive, const Tensors& operands, const Tensors& results) {
  const OpCode op = primitive.op;
  const bool gives_integers = op == OpCode::kArgMax || op == OpCode::kArgMin ||
                              (op == OpCode::kConvert && IsInteger(results[0].type.dtype));
  if (const Source* source = gives_integers ? SourceOf(operands[0]) : nullptr;
      source != nullptr && !source->is_missing_value) {
    Report(*source, Format("{} turned it into an integer", DescribeOp(primitive)));
  }
  for (const Tensor& result : results) {
    if (!HasNan(result)) continue;
    const std::optional<Source> found = Blame(primitive, operands, result);
    if (!found) continue;
    Source source = *found;
    if (!HasTrait(op, kRearranging)) {
      if (std::exchange(source.awaits_reader, false))
        source.text += Format(" when {} read it", DescribeOp(primitive));
      source.is_missing_value &= IsElementwise(op);
    }
    Track(result, source);
  }
}

void NanTracker::NoteCopy(const Tensor& from, const Tensor& to) {
  if (const Source* source = SourceOf(from)) Track(to, Source(*source));
}

void NanTracker::CheckResults(const Tensors& results) const {
  for (size_t i = 0; i < results.size(); ++i) {
    const Source* source = SourceOf(results[i]);
    if (source != nullptr && !source->is_missing_value)
      Report(*source, Format("it reached result {}", i));
  }
}

void NanTracker::Report(const Source& source, std::string_view outcome) {
  Fail("checks: {}, and {}", source.text, outcome);
}

void CheckNoNewNan(const Primitive& primitive, const Tensors& operands, const Tensors& results) {
  if (std::ranges::none_of(results, HasNan) || std::ranges::any_of(operands, HasNan)) return;
  Fail("checks: {}", MadeBy(primitive, operands));
}

}  // namespace tenzr::backend::interpreter
