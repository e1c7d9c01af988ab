// SPDX-License-Identifier: Apache-2.0
// From a Txpr to steps: the buffers of variables.

#include "backend/cpu/lower/lower.h"

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/lower/fusion.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"
#include "kernels/strided.h"
#include "passes/passes.h"

namespace tenzr::backend::cpu {

Lowering::Lowering(const Txpr& txpr, Shared& shared, const BufferIds& inputs,
                   const BufferIds& targets)
    : txpr_(txpr),
      shared_(shared),
      plan_(shared.plan),
      uses_(txpr),
      region_{.id = shared.num_regions++, .targets = targets},
      buffer_of_(txpr.Variables().size(), kNone),
      owns_buffer_(buffer_of_.size()),
      is_in_place_(buffer_of_.size()) {
  for (const Equation& equation : txpr.Equations()) {
    treatments_.push_back(TreatmentOf(txpr, equation));
  }
  is_stored_ = ChooseStoredArrays(txpr, treatments_);
  BufferIds sorted = targets;
  std::ranges::sort(sorted);
  for (size_t i = 0; i < inputs.size(); ++i) {
    buffer_of_[txpr.InBinders()[i]] = inputs[i];
    owns_buffer_[txpr.InBinders()[i]] = plan_.buffers[inputs[i]].region == region_.id ||
                                        std::ranges::binary_search(sorted, inputs[i]);
  }
}

Region Lowering::Run() && {
  // A run that fails a check must leave the donated inputs whole. So nothing may overwrite them
  // until the last check has passed, and each check seems to read them, which keeps later passes
  // from changing that.
  VarIds donated;
  for (const VarId var : txpr_.InBinders()) {
    if (plan_.buffers[buffer_of_[var]].region == region_.id) donated.push_back(var);
  }
  int64_t checks_left =
      donated.empty() ? 0 : std::ranges::count_if(txpr_.Equations(), passes::MayFailCheck);
  for (const VarId var : donated) owns_buffer_[var] = checks_left == 0;
  for (size_t i = 0; i < txpr_.Equations().size(); ++i) {
    const size_t first_step = region_.steps.size();
    LowerEquation(txpr_.Equations()[i], treatments_[i]);
    if (checks_left > 0 && passes::MayFailCheck(txpr_.Equations()[i])) {
      KeepThroughCheck(donated, first_step, --checks_left == 0);
    }
    if (shared_.options.profiles && first_step < region_.steps.size())
      NoteOrigins(OriginsOf(txpr_.Equations()[i]), first_step);
  }
  for (const VarId var : txpr_.OutBinders()) region_.results.push_back(Readable(var));
  return std::move(region_);
}

void Lowering::KeepThroughCheck(const VarIds& donated, size_t first_step, bool is_last) {
  for (Step& step : std::span(region_.steps).subspan(first_step)) {
    if (step.If<LibraryCall>() == nullptr && step.regions().empty()) continue;
    for (const VarId var : donated) step.reads.push_back(buffer_of_[var]);
  }
  for (const VarId var : donated) owns_buffer_[var] = is_last;
}

BufferId Lowering::NewBuffer(VarId like) {
  return plan_.AddBuffer(txpr_.DtypeOf(like), txpr_.ShapeOf(like).NumElements(), region_.id);
}

BufferId Lowering::AddConstant(detail::Tensor value) {
  const BufferId id = plan_.AddBuffer(value.type.dtype, value.size(), kNone);
  // Borrowed memory may be freed, and a mapped file may have to be read from disk.
  if (shared_.options.real_time && !value.buffer.IsOwned()) value = kernels::Copy(value);
  plan_.buffers[id].constant = std::move(value);
  return id;
}

BufferId Lowering::Define(VarId var, BufferId buffer) {
  owns_buffer_[var] = true;
  return buffer_of_[var] = buffer;
}

void Lowering::Emit(const Nest& nest) { region_.steps.push_back(StepOf(Compacted(nest))); }

BufferId Lowering::Tabulate(DType dtype, const Ints& dims,
                            const std::function<ExprId(Formulas&)>& element) {
  const BufferId buffer = plan_.AddBuffer(dtype, Product(dims), region_.id);
  if (plan_.buffers[buffer].size == 0) return buffer;
  Formulas f = Loops(dims);
  const ExprId value = element(f);
  f.nest().stores = {{buffer, f.Offset(f.position(), dims), value}};
  Emit(f.nest());
  return buffer;
}

BufferId Lowering::Write(VarId var, const Ints& order) {
  return Tabulate(txpr_.DtypeOf(var), Pick(DimsOf(var), order), [&](Formulas& f) {
    return f.At(var, Pick(f.position(), InversePermutation(order)));
  });
}

BufferId Lowering::Write(VarId var) { return Write(var, Range(txpr_.ShapeOf(var).Rank())); }

std::optional<Lowering::Strided> Lowering::AsStrided(VarId var) {
  const Ints& dims = DimsOf(var);
  if (buffer_of_[var] != kNone) return Strided{buffer_of_[var], 0, DenseStrides(dims)};
  Formulas f = Loops(dims);
  const Expr& value = f.exprs()[f.At(var, f.position())];
  if (value.kind != Expr::kLoad) return std::nullopt;
  const std::optional<Ints> strides = f.StridesOf(value.args[0], dims);
  if (!strides) return std::nullopt;
  return Strided{static_cast<BufferId>(value.value), strides->back(),
                 Part(*strides, 0, dims.size())};
}

BufferId Lowering::Readable(VarId var) {
  const std::optional<Strided> view = AsStrided(var);
  if (view && view->offset == 0 && view->strides == DenseStrides(DimsOf(var)) &&
      plan_.buffers[view->buffer].size == txpr_.ShapeOf(var).NumElements()) {
    return view->buffer;
  }
  return Write(var);
}

BufferId Lowering::Writable(VarId var) {
  // Scalars are better copied: that costs nothing, and keeps them out of the caller's memory.
  if (cost::IsTiny(DimsOf(var))) return Write(var);
  if (IsExpiring(var)) return buffer_of_[var];
  const BufferId first_new = static_cast<BufferId>(plan_.buffers.size());
  const BufferId source = Readable(var);
  if (source >= first_new) return source;
  // Nothing could take the place of the caller's array, and threads can share a nest.
  const Buffer& given = plan_.buffers[source];
  if (given.region == kNone && given.size >= cost::kLargeFactorElements) return Write(var);
  const BufferId copy = NewBuffer(var);
  region_.steps.push_back(StepOf(Copy{source, copy}));
  return copy;
}

void Lowering::LowerEquation(const Equation& equation, Treatment treatment) {
  // clang-format off
  switch (treatment) {
    case Treatment::kStep: return LowerStep(equation);
    case Treatment::kLibraryCall: return LowerCall(equation);
    case Treatment::kProduct:
      return equation.op == OpCode::kConvolution ? LowerConvolution(equation) : LowerProduct(equation);
    case Treatment::kNest: return LowerNest(equation);
    case Treatment::kNothing:
      for (const VarId var : equation.outputs) Define(var, NewBuffer(var));
      return;
    case Treatment::kView:
    case Treatment::kFormula: break;
  }
  // clang-format on
  // It has a buffer already if a product or a sort wrote it.
  const VarId result = equation.outputs[0];
  if (!is_stored_[result] || buffer_of_[result] != kNone) return;
  if (equation.op == OpCode::kConcatenate) return LowerConcatenate(equation);
  Define(result, Write(result));
}

Plan Lower(const Txpr& txpr, BlockTable blocks, const Planner& planner, const Options& options) {
  Lowering::Shared shared = {options, std::move(blocks), planner, {options.target, options.math}};
  Plan& plan = shared.plan;
  BufferIds inputs;
  for (const ArrayType& type : txpr.InputTypes()) {
    inputs.push_back(plan.AddBuffer(type.dtype, type.shape.NumElements(), kNone));
  }
  plan.num_inputs = static_cast<int32_t>(inputs.size());
  for (const int64_t input : options.donated) plan.buffers.at(input).region = shared.num_regions;
  plan.main = Lowering(txpr, shared, inputs, {}).Run();
  return std::move(plan);
}

}  // namespace tenzr::backend::cpu
