// SPDX-License-Identifier: Apache-2.0
// What CasADi needs beyond a function's value: names, patterns and derivatives.

// CasADi looks for a derivative by its name. jac_f is the Jacobian of f, and adj1_f is its reverse
// mode. A solver's Hessian comes from jac_adj1_f, and a Jacobian of a Jacobian from jac_jac_f. Each
// takes the inputs and then the results of the function that it comes from. Those here need no
// result, so they declare them empty.

#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/staging.h"
#include "library/parts.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/sparse/sparse.h"

namespace tenzr::library {
namespace {

using backend::CasadiLeaf, backend::LibraryEntry;

// Second derivatives are compiled whether or not they will be used, so they have a budget. It
// counts the equations of what they differentiate, times their passes.
constexpr int64_t kMaxWorkOfHessian = 1 << 24, kMaxWorkOfSecondJacobian = 1 << 18;
// Colouring a dense matrix takes time in the cube of its side.
constexpr int64_t kMaxEntries = 1 << 20;

// An entry of a matrix, as its column and its row.
using Place = std::pair<int64_t, int64_t>;

// The places ascend.
Ints Compressed(int64_t rows, int64_t columns, const std::vector<Place>& places) {
  Ints words = {rows, columns};
  for (int64_t j = 0; j <= columns; ++j)
    words.push_back(std::ranges::lower_bound(places, Place{j, 0}) - places.begin());
  for (const Place& place : places) words.push_back(place.second);
  return words;
}

// A vector is a column. The last axis of any other array runs along the rows.
Ints DenseSparsity(const Shape& shape) {
  const int64_t rows = Product(Part(shape.Dims(), 0, std::max<int64_t>(shape.Rank() - 1, 1)));
  const int64_t columns = shape.Rank() < 2 ? 1 : shape.Dim(-1);
  std::vector<Place> places;
  for (int64_t k = 0; k < rows * columns; ++k) places.emplace_back(k / rows, k % rows);
  return Compressed(rows, columns, places);
}

int64_t NumElements(const CasadiLeaf& leaf) { return leaf.sparsity[0] * leaf.sparsity[1]; }
int64_t NumEntries(const CasadiLeaf& leaf) { return leaf.sparsity[2 + leaf.sparsity[1]]; }

// For each entry of some leaves: its leaf, and its position when that is counted by columns.
std::vector<std::pair<size_t, int64_t>> PositionsIn(const std::vector<CasadiLeaf>& leaves) {
  std::vector<std::pair<size_t, int64_t>> positions;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const Ints& words = leaves[i].sparsity;
    for (int64_t j = 0; j < words[1]; ++j) {
      for (int64_t k = words[2 + j]; k < words[3 + j]; ++k)
        positions.emplace_back(i, j * words[0] + words[3 + words[1] + k]);
    }
  }
  return positions;
}

// A function from float64 vectors of entries to others.
struct CasadiFunction {
  CasadiFunction(std::string name, std::vector<CasadiLeaf> inputs, std::vector<CasadiLeaf> results,
                 const FlatFn& f)
      : name(std::move(name)),
        inputs(std::move(inputs)),
        results(std::move(results)),
        program(StageClosed(f, InputTypes())) {}

  Types InputTypes() const {
    Types types;
    for (const CasadiLeaf& leaf : inputs) types.push_back({{NumEntries(leaf)}, DType::kFloat64});
    return types;
  }
  Arrays operator()(const Arrays& entries) const {
    return BindAll(*program, Part(entries, 0, inputs.size()));
  }
  // The inputs that every derivative starts with.
  std::vector<CasadiLeaf> Nominal() const {
    std::vector<CasadiLeaf> leaves = inputs;
    for (const auto& [result, words] : results)
      leaves.push_back({"out_" + result, Compressed(words[0], words[1], {})});
    return leaves;
  }

  std::string name;
  std::vector<CasadiLeaf> inputs, results;
  Program program;
};

CasadiFunction OnEntries(const LibraryEntry& entry) {
  const Types types = entry.program->InputTypes();
  const auto [inputs, results] = Chop(entry.casadi_leaves, types.size());
  const auto run = [&](Arrays x) {
    for (size_t i = 0; i < x.size(); ++i) {
      const Ints& words = entry.casadi_leaves[i].sparsity;
      x[i] = Astype(Reshape(Transpose(Reshape(x[i], {words[1], words[0]})), types[i].shape),
                    types[i].dtype);
    }
    Arrays y = BindAll(*entry.program, x);
    for (size_t i = 0; i < y.size(); ++i) {
      const Ints& words = entry.casadi_leaves[x.size() + i].sparsity;
      y[i] = Astype(Flatten(Transpose(Reshape(y[i], {words[0], words[1]}))), DType::kFloat64);
    }
    return y;
  };
  return {entry.casadi, inputs, results, run};
}

CasadiFunction ReverseOf(const CasadiFunction& f) {
  std::vector<CasadiLeaf> inputs = f.Nominal(), results;
  for (const auto& [name, words] : f.results) inputs.push_back({"adj_" + name, words});
  for (const auto& [name, words] : f.inputs) results.push_back({"adj_" + name, words});
  return {"adj1_" + f.name, inputs, results, [&](const Arrays& all) {
            const auto [x, nominal, cotangents] = Chop(all, f.inputs.size(), f.results.size());
            return detail::LinearMap::Of(f, x).second.ApplyTransposed(cotangents);
          }};
}

// A matrix for each pair of a result and an input, results outermost.
CasadiFunction JacobianOf(const CasadiFunction& f, int64_t max_work = INT64_MAX) {
  Arrays examples;
  for (const ArrayType& type : f.InputTypes())
    examples.push_back(Array::Zeros(type.shape, type.dtype));
  const auto plan =
      detail::PlanSparse("ExportLibrary", false, f, examples, 0, examples.size(), kMaxEntries);
  if (detail::PassesOf(*plan) * std::ssize(f.program->Equations()) > max_work)
    Fail("it is too large");
  const SparsityPattern& pattern = detail::PatternOf(*plan);
  const auto rows = PositionsIn(f.results), columns = PositionsIn(f.inputs);
  std::vector<std::vector<std::pair<Place, int64_t>>> blocks(f.results.size() * f.inputs.size());
  for (int64_t k = 0; k < std::ssize(pattern.rows); ++k) {
    const auto [result, row] = rows[pattern.rows[k]];
    const auto [input, column] = columns[pattern.columns[k]];
    blocks[result * f.inputs.size() + input].push_back({{column, row}, k});
  }
  std::vector<CasadiLeaf> results;
  std::vector<Ints> sources;
  for (auto& block : blocks) {
    const CasadiLeaf &result = f.results[results.size() / f.inputs.size()],
                     &input = f.inputs[results.size() % f.inputs.size()];
    std::ranges::sort(block);
    std::vector<Place> places;
    sources.emplace_back();
    for (const auto& [place, source] : block) {
      places.push_back(place);
      sources.back().push_back(source);
    }
    if (NumElements(input) > max_work) Fail("it is too large");
    results.push_back({Format("jac_{}_{}", result.name, input.name),
                       Compressed(NumElements(result), NumElements(input), places)});
  }
  return {"jac_" + f.name, f.Nominal(), results, [&](const Arrays& all) {
            const Array values = Astype(
                detail::EvaluateSparse(*plan, Part(all, 0, f.inputs.size())), DType::kFloat64);
            Arrays matrices;
            for (const Ints& taken : sources)
              matrices.push_back(taken.empty() ? Array::Zeros({0}, DType::kFloat64)
                                               : Take(values, Array::From(taken)));
            return matrices;
          }};
}

bool Fits(const std::vector<CasadiLeaf>& leaves, DType casadi_int) {
  return casadi_int == DType::kInt64 || std::ranges::all_of(leaves, [](const CasadiLeaf& leaf) {
           return std::ranges::max(leaf.sparsity) <= INT32_MAX;
         });
}

}  // namespace

std::vector<LibraryEntry> ForCasadi(LibraryEntry entry, DType casadi_int) {
  const Types in = entry.program->InputTypes(), out = entry.program->OutputTypes();
  for (const ArrayType& type : Join(in, out)) {
    if (IsComplex(type.dtype))
      Fail("CasADi has no complex numbers, but {} takes or gives {}", entry.typed, type);
    const size_t i = entry.casadi_leaves.size();
    entry.casadi_leaves.push_back({i < in.size() ? Format("i{}", i) : Format("o{}", i - in.size()),
                                   DenseSparsity(type.shape)});
  }
  entry.casadi = std::exchange(entry.typed, "");
  entry.casadi_int = casadi_int;
  std::vector<LibraryEntry> entries = {entry};
  if (in.empty() || out.empty()) return entries;
  // The header says which are missing, as when an op has no derivative.
  const auto add =
      [&](const std::function<CasadiFunction()>& make) -> std::optional<CasadiFunction> {
    try {
      CasadiFunction made = make();
      const std::vector leaves = Join(made.inputs, made.results);
      if (!Fits(leaves, casadi_int)) return std::nullopt;
      entries.push_back({.program = made.program,
                         .casadi = made.name,
                         .casadi_leaves = leaves,
                         .casadi_int = casadi_int});
      return made;
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  const CasadiFunction f = OnEntries(entry);
  if (const auto jacobian = add([&] { return JacobianOf(f); }))
    add([&] { return JacobianOf(*jacobian, kMaxWorkOfSecondJacobian); });
  if (const auto reverse = add([&] { return ReverseOf(f); }))
    add([&] { return JacobianOf(*reverse, kMaxWorkOfHessian); });
  return entries;
}

}  // namespace tenzr::library
