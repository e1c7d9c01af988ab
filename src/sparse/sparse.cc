// SPDX-License-Identifier: Apache-2.0
// SparseJacobian and SparseHessian: trace, find the pattern, colour it, and read the products.
//
// A dense Jacobian takes a pass of forward mode for each variable. If most entries are zero, many
// variables can share a pass. detect.h finds the entries that can be other than zero, by following
// sets of variables through the derivative's program. colouring.cc groups the variables that never
// meet in a row. Both happen once. A call then makes one pass for each group, and gathers the
// entries from the results. A Hessian is the Jacobian of the gradient.

#include "tenzr/sparse/sparse.h"

#include "ops/axes.h"
#include "passes/passes.h"
#include "sparse/colouring.h"
#include "sparse/detect.h"
#include "tenzr/ops/ravel.h"
#include "tenzr/plax/control.h"
#include "tenzr/transforms/vmap.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/support_tracer.h"

namespace tenzr {

struct detail::SparsePlan {
  // The function, or for a Hessian the gradient. It takes what it captured, and then the leaves.
  Staged function;
  size_t first, count;  // The variables among its inputs.
  SparsityPattern pattern;
  struct Side {
    Array colours;
    int64_t passes;
  } forward, reverse;
  Array places;  // As in sparse::Colouring.

  Types VariableTypes() const { return Part(function.program->InputTypes(), first, first + count); }
  // The function of the variables alone, given all its inputs.
  FlatFn At(const Arrays& all) const {
    return [this, all](const Arrays& variables) {
      return BindAll(*function.program,
                     Join(Part(all, 0, first), variables, Part(all, first + count)));
    };
  }
};

namespace {

using detail::SparsePlan;

// From this many variables one pass fills the vectors by itself, so the passes are a loop. That
// keeps the code and the memory to those of one pass. With fewer, the passes are a batch.
constexpr int64_t kMinVariablesForLoop = 256;

// Of the derivative in one mode; or nothing if the function has a rule for the other mode only.
std::optional<SparsityPattern> PatternInMode(const SparsePlan& plan, bool is_forward,
                                             bool must_work, int64_t max_entries) try {
  const Types inputs = plan.function.program->InputTypes();
  const auto derivative = [&](const Arrays& both) {
    const auto [all, seeds] = Chop(both, inputs.size());
    const Arrays x = Part(all, plan.first, plan.first + plan.count);
    if (!is_forward) return detail::LinearMap::Of(plan.At(all), x).second.RunBackward(seeds);
    return Instantiated(RunJvp(plan.At(all), x, seeds).tangents,
                        plan.function.program->OutputTypes());
  };
  const Program program = StageClosed(
      derivative,
      Join(inputs, is_forward ? plan.VariableTypes() : plan.function.program->OutputTypes()));
  std::vector<std::optional<detail::Tensor>> parameters(inputs.size());
  for (size_t i = 0; i < plan.function.captured.size(); ++i) {
    const Array& array = plan.function.captured[i];
    if (!array.IsSymbolic()) parameters[i] = ReadTensor("SparseJacobian", array);
  }
  const SparsityPattern pattern = sparse::DetectPattern(*program, parameters, max_entries);
  return is_forward ? pattern : sparse::Transposed(pattern);
} catch (const Error&) {
  if (must_work) throw;
  return std::nullopt;
}

// A Hessian is symmetric, so an entry without its mirror image is zero.
SparsityPattern SymmetricPart(const SparsityPattern& a) {
  const SparsityPattern b = sparse::Transposed(a);
  SparsityPattern both = {a.num_rows, a.num_columns};
  for (size_t i = 0, j = 0; i < a.rows.size() && j < b.rows.size();) {
    const auto order = std::pair{a.rows[i], a.columns[i]} <=> std::pair{b.rows[j], b.columns[j]};
    if (order == 0) {
      both.rows.push_back(a.rows[i]);
      both.columns.push_back(a.columns[i]);
    }
    i += order <= 0 ? 1 : 0;
    j += order >= 0 ? 1 : 0;
  }
  return both;
}

SparsityPattern LowerTriangle(const SparsityPattern& whole) {
  SparsityPattern lower = {whole.num_rows, whole.num_columns};
  for (size_t i = 0; i < whole.rows.size(); ++i) {
    if (whole.columns[i] > whole.rows[i]) continue;
    lower.rows.push_back(whole.rows[i]);
    lower.columns.push_back(whole.columns[i]);
  }
  return lower;
}

void ExpectRealFloats(const char* op, const char* what, const Types& types) {
  for (const ArrayType& type : types) {
    if (!IsFloating(type.dtype)) Fail("{}: {} must hold real floats, got {}", op, what, type);
  }
}

// A row for each colour: the derivative along the sum of the unit vectors that have it.
Array Products(const FlatFn& linear, const Array& colours, int64_t passes, const Types& types) {
  const auto product = [&](const Array& seed) {
    return detail::RavelLeaves(linear(detail::UnravelLeaves(seed, types)));
  };
  // The zeros of a seed are structural.
  const auto seeded = [&](const auto& f, const Support& support, const Array& is_chosen) {
    const auto run = [&](const Arrays& seeds) { return Arrays{f(seeds[0])}; };
    return FollowingZeros(run, {Astype(is_chosen, types[0].dtype)}, {support});
  };
  const int64_t size = colours.shape().Dim(0);
  if (size < kMinVariablesForLoop) {
    const auto chosen = [passes](const Arrays&, const Arrays& given) {
      return given[0] == ExpandDims(Array::Arange(passes), 1);
    };
    const Support support = Support::Of({passes, size}, chosen, {}, {colours}, Guard::kAll);
    return Flatten(seeded(Vmap(product), support, chosen({}, {colours}))[0]);
  }
  const Array all = Array::Arange(passes);
  const auto step = [&](const Arrays& colour) {
    const Array is_chosen = colours == colour[0];
    return seeded(product, Support::Given(is_chosen, Guard::kAll), is_chosen);
  };
  const auto loop = [&](const Arrays&) { return plax::Scan(step, Arrays(), {all}, passes); };
  if (Tracer::Current() != nullptr) return Flatten(loop({})[0]);
  // Eagerly, no compiler would take what the passes share, such as a solver's steps, out of the
  // loop.
  const Staged staged = Stage(loop, {});
  const Txpr hoisted = passes::HoistInvariants(passes::Simplify(*staged.program));
  return Flatten(BindAll(hoisted, staged.captured)[0]);
}

}  // namespace

std::shared_ptr<const SparsePlan> detail::PlanSparse(const char* op, bool is_hessian,
                                                     const FlatFn& f, const Arrays& leaves,
                                                     size_t first, size_t count,
                                                     int64_t max_entries) {
  const auto plan = std::make_shared<SparsePlan>();
  ExpectRealFloats(op, "the argument", TypesOf(Part(leaves, first, first + count)));
  const auto gradient = [&](const Arrays& all) {
    const auto loss = [&](const Arrays& x) {
      const Arrays results = f(Join(Part(all, 0, first), x, Part(all, first + count)));
      if (results.size() != 1 || results[0].shape().Rank() != 0)
        Fail("{}: the function must return one scalar, got {}", op, TypesOf(results));
      return results;
    };
    return ValueAndGradFlat(loss, Part(all, first, first + count)).second;
  };
  plan->function = Stage(is_hessian ? gradient : f, TypesOf(leaves));
  plan->first = plan->function.captured.size() + first;
  plan->count = count;
  ExpectRealFloats(op, "the result", plan->function.program->OutputTypes());
  const std::optional<SparsityPattern> forward =
      PatternInMode(*plan, true, is_hessian, max_entries);
  plan->pattern = forward ? *forward : *PatternInMode(*plan, false, true, max_entries);
  if (is_hessian) plan->pattern = SymmetricPart(plan->pattern);
  const sparse::Colouring colouring =
      is_hessian ? sparse::ColourHessian(plan->pattern)
                 : sparse::ColourJacobian(plan->pattern, forward.has_value());
  if (is_hessian) plan->pattern = LowerTriangle(plan->pattern);
  const int64_t size =
      colouring.passes() * std::max(plan->pattern.num_rows, plan->pattern.num_columns);
  plan->places =
      size <= INT32_MAX ? Array::From<int32_t>(colouring.places) : Array::From(colouring.places);
  plan->forward = {Array::From<int32_t>(colouring.columns), colouring.forward_passes};
  plan->reverse = {Array::From<int32_t>(colouring.rows), colouring.reverse_passes};
  return plan;
}

const SparsityPattern& detail::PatternOf(const SparsePlan& plan) { return plan.pattern; }

int64_t detail::PassesOf(const SparsePlan& plan) {
  return plan.forward.passes + plan.reverse.passes;
}

Array detail::EvaluateSparse(const SparsePlan& plan, const Arrays& leaves) {
  const Arrays all = Join(plan.function.captured, leaves);
  const Arrays x = Part(all, plan.first, plan.first + plan.count);
  const Types results = plan.function.program->OutputTypes();
  DType dtype = DType::kBool;
  for (const ArrayType& type : Join(TypesOf(x), results)) dtype = PromoteTypes(dtype, type.dtype);
  Arrays products;
  if (plan.forward.passes > 0) {
    const auto linear = [&](const Arrays& seeds) {
      return Instantiated(RunJvp(plan.At(all), x, seeds).tangents, results);
    };
    products.push_back(Products(linear, plan.forward.colours, plan.forward.passes, TypesOf(x)));
  }
  if (plan.reverse.passes > 0) {
    const LinearMap map = LinearMap::Of(plan.At(all), x).second;
    const auto linear = [&](const Arrays& seeds) { return map.RunBackward(seeds); };
    products.push_back(Products(linear, plan.reverse.colours, plan.reverse.passes, results));
  }
  if (products.empty()) return Array::Zeros({0}, dtype);
  const GatherAttrs elements = {{.collapsed_dims = {0}, .index_map = {0}}, {1}};
  return Astype(plax::Gather(Concatenate(products), ExpandDims(plan.places, 1), elements), dtype);
}

}  // namespace tenzr
