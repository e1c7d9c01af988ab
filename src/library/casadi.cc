// SPDX-License-Identifier: Apache-2.0
// What CasADi needs beyond a function's value: names, and its Jacobian.

#include "common/format.h"
#include "common/lists.h"
#include "frontend/staging.h"
#include "library/parts.h"
#include "tenzr/frontend/trace.h"
#include "tenzr/ops/shape.h"
#include "tenzr/transforms/jacobian.h"

namespace tenzr::library {
namespace {

// The Jacobian is dense, and is compiled whether or not it will be used.
constexpr double kMaxJacobianEntries = 1 << 16;

Ints Differentiable(const Types& types) {
  Ints positions;
  for (int64_t i = 0; i < std::ssize(types); ++i) {
    if (IsFloating(types[i].dtype) && types[i].shape.NumElements() > 0) positions.push_back(i);
  }
  return positions;
}

double CountElements(const Types& types) {
  double count = 0;
  for (const ArrayType& type : types) count += static_cast<double>(type.shape.NumElements());
  return count;
}

// CasADi counts through a matrix by columns, so an array's last axis comes first.
Ints ByColumns(int64_t first_axis, int64_t rank) {
  if (rank == 0) return {};
  return Join(Ints{first_axis + rank - 1}, Range(first_axis, first_axis + rank - 1));
}

// A matrix for each pair of a result and an input, results outermost.
Arrays JacobianBlocks(const Txpr& program, const Arrays& inputs) {
  const Types in = program.InputTypes(), out = program.OutputTypes();
  const Ints varied = Differentiable(in), varying = Differentiable(out);
  const auto restricted = [&](const Arrays& values) {
    Arrays all = inputs;
    for (size_t i = 0; i < varied.size(); ++i) all[varied[i]] = values[i];
    return Pick(Eval(program, all), varying);
  };
  // Forward mode costs a pass for each input, and reverse mode about three for each result.
  const bool is_forward = CountElements(Pick(in, varied)) <= 3 * CountElements(Pick(out, varying));
  const auto jacobian = is_forward ? detail::ForwardJacobian : detail::ReverseJacobian;
  const Arrays blocks = varied.empty() || varying.empty()
                            ? Arrays()
                            : jacobian(restricted, Pick(inputs, varied)).second;
  auto block = blocks.begin();
  Arrays matrices;
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    for (int64_t j = 0; j < std::ssize(in); ++j) {
      const Shape shape = {out[i].shape.NumElements(), in[j].shape.NumElements()};
      const int64_t rank = out[i].shape.Rank();
      const Ints order = Join(ByColumns(0, rank), ByColumns(rank, in[j].shape.Rank()));
      matrices.push_back(Contains(varying, i) && Contains(varied, j)
                             ? Reshape(Transpose(*block++, order), shape)
                             : Array::Zeros(shape, DType::kFloat64));
    }
  }
  return matrices;
}

}  // namespace

backend::LibraryEntry ForCasadi(backend::LibraryEntry entry) {
  const Types in = entry.program->InputTypes(), out = entry.program->OutputTypes();
  for (const ArrayType& type : Join(in, out)) {
    if (IsComplex(type.dtype))
      Fail("CasADi has no complex numbers, but {} takes or gives {}", entry.typed, type);
  }
  for (size_t i = 0; i < in.size(); ++i) entry.casadi_names.push_back(Format("i{}", i));
  for (size_t i = 0; i < out.size(); ++i) entry.casadi_names.push_back(Format("o{}", i));
  entry.casadi = std::exchange(entry.typed, "");
  return entry;
}

// It takes the function's inputs and then its results, which it does not need.
std::optional<backend::LibraryEntry> CasadiJacobian(const backend::LibraryEntry& entry) {
  const Types in = entry.program->InputTypes(), out = entry.program->OutputTypes();
  if (CountElements(in) * CountElements(out) > kMaxJacobianEntries) return std::nullopt;
  backend::LibraryEntry jacobian = {.casadi = "jac_" + entry.casadi};
  try {
    jacobian.program = StageClosed(
        [&](const Arrays& all) { return JacobianBlocks(*entry.program, Part(all, 0, in.size())); },
        Join(in, out));
  } catch (const Error&) {
    return std::nullopt;  // An op has no derivative. The header says that there is no Jacobian.
  }
  const auto [inputs, results] = Chop(entry.casadi_names, in.size());
  jacobian.casadi_names = inputs;
  for (const std::string& result : results) jacobian.casadi_names.push_back("out_" + result);
  for (const std::string& result : results) {
    for (const std::string& input : inputs)
      jacobian.casadi_names.push_back(Format("jac_{}_{}", result, input));
  }
  return jacobian;
}

}  // namespace tenzr::library
