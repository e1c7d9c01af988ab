// SPDX-License-Identifier: Apache-2.0
// Runs a program for only some examples of a batch.
//
// The others run it too, but on the operands of one that is chosen, their stand-in. On their own
// they might make a NaN that reaches a gradient, or never finish. Their results are then discarded.
//
// Both the borrowing and the discarding pass over whole arrays. So an array that the program
// touches only in parts is left as it is. The others borrow each part that is read from it instead,
// and their updates of it are turned off.

#include "transforms/batching/divergence.h"

#include "passes/footprint.h"
#include "tenzr/frontend/trace.h"
#include "transforms/each_result.h"

namespace tenzr {
namespace {

using passes::Footprint;

// The same scatter with index vectors of its own for each example.
std::pair<Array, ScatterAttrs> WithBatchedIndices(const Array& indices, ScatterAttrs attrs,
                                                  int64_t size) {
  IndexingDims& dims = attrs.dims;
  if (Contains(dims.operand_batch_dims, 0)) return {indices, attrs};
  dims.window_dims = Erased(dims.window_dims, 0);
  dims.operand_batch_dims = Prepended(0, dims.operand_batch_dims);
  dims.indices_batch_dims = Prepended(0, Shifted(dims.indices_batch_dims));
  return {BroadcastTo(indices, Prepended(size, indices.shape().Dims())), attrs};
}

struct Divergence {
  Array Select(const Array& for_chosen, const Array& for_others) const {
    return plax::Select(plax::Broadcast(chosen, for_chosen.shape(), {0}), for_chosen, for_others);
  }

  Array Borrowed(const Array& x) const {
    return Select(x, BroadcastTo(plax::StopGradient(x)[stand_in], x.shape()));
  }

  // For the others, a scatter drops its windows at -1, and any other update writes back what was
  // there.
  Arrays Guarded(Primitive update, Arrays in) const {
    if (update.op == OpCode::kScatter) {
      const auto [indices, attrs] =
          WithBatchedIndices(in[1], update.As<ScatterAttrs>(), chosen.shape().Dim(0));
      in[1] = Select(indices, plax::Full(indices.type(), -1));
      update.attributes = attrs;
    } else {
      in[1] = Select(in[1], plax::DynamicSlice(in[0], Part(in, 2), in[1].shape()));
    }
    return Bind(update, std::move(in));
  }

  // A call, branch or loop, whose programs take `chosen` and `stand_in` first.
  Arrays Nested(Primitive nested, const Arrays& operands, const Mask& own) const {
    const size_t first = nested.op == OpCode::kCase ? 1 : 0;
    const Arrays added = {chosen, stand_in};
    for (Program& program : nested.programs) {
      const auto run = [&](const Arrays& in) {
        return Divergence{in[0], in[1]}.Run(program, Part(in, added.size()), Part(own, first));
      };
      program = StageClosed(run, Join(TypesOf(added), program->InputTypes()));
    }
    const auto capture_added = [&](auto attrs) {
      attrs.num_captured += std::ssize(added);
      nested.attributes = attrs;
    };
    if (nested.op == OpCode::kWhile) capture_added(nested.As<WhileAttrs>());
    if (nested.op == OpCode::kScan) capture_added(nested.As<ScanAttrs>());
    return Bind(nested, Join(Part(operands, 0, first), added, Part(operands, first)));
  }

  // Runs a batched program. Each example keeps its `own` inputs, which must be touched only in
  // parts. The rest have been borrowed already.
  Arrays Run(const Program& program, const Arrays& inputs, const Mask& own) const {
    const Footprint& footprint = Footprint::Of(program);
    Arrays values(program->Variables().size());
    for (size_t i = 0; i < inputs.size(); ++i) values[program->InBinders()[i]] = inputs[i];
    const auto values_of = [&](const VarIds& vars) {
      return Pick(values, Ints(vars.begin(), vars.end()));
    };
    for (const Equation& equation : program->Equations()) {
      const Scope scope(equation.scope);
      Mask is_own;
      for (const VarId var : equation.inputs) {
        const int64_t origin = footprint.OriginOf(var);
        is_own.push_back(origin != Footprint::kNoInput && own[origin]);
      }
      const Arrays results = Apply(*program, equation, values_of(equation.inputs), is_own);
      for (size_t i = 0; i < results.size(); ++i) values[equation.outputs[i]] = results[i];
    }
    return values_of(program->OutBinders());
  }

  Arrays Apply(const Txpr& txpr, const Equation& equation, const Arrays& operands,
               const Mask& own) const {
    if (equation.op == OpCode::kCaptured) return {ConstantValue(equation)};
    if (Count(own) == 0 || equation.op == OpCode::kReshape) return Bind(equation, operands);
    if (passes::IsRead(equation)) return {Borrowed(Bind(equation, operands)[0])};
    if (passes::IsUpdate(txpr, equation)) return Guarded(equation, operands);
    return Nested(equation, operands, own);
  }

  Array chosen, stand_in;
};

}  // namespace

Ints UpdatedInputs(const std::vector<Program>& branches) {
  Ints updated(branches[0]->OutBinders().size(), Footprint::kNoInput);
  for (const Program& branch : branches) {
    const Footprint& footprint = Footprint::Of(branch);
    for (size_t i = 0; i < updated.size(); ++i) {
      const int64_t origin = footprint.result_origins()[i];
      if (updated[i] != Footprint::kNoInput || origin == Footprint::kNoInput) continue;
      if (footprint.local()[origin] && !Contains(updated, origin) &&
          branch->TypeOf(branch->InBinders()[origin]) == branch->TypeOf(branch->OutBinders()[i])) {
        updated[i] = origin;
      }
    }
  }
  return updated;
}

Arrays RunWhere(const Array& chosen, const Program& program, Batch in, const Arrays& results,
                const Ints& updated) {
  in.naming.has_diverged = true;
  for (size_t i = 0; i < results.size(); ++i) {
    if (updated[i] == Footprint::kNoInput) continue;
    in.values[updated[i]] = results[i];
    in.batched[updated[i]] = true;
  }
  // An array that is local for one example is touched only by ops whose rules keep the batch first.
  // But an inner branch may still select all of it, so the batched program has its say too.
  Mask own = Footprint::Of(program).local();
  for (size_t i = 0; i < own.size(); ++i) own[i] = own[i] && in.batched[i];
  Program mapped;
  if (Count(own) > 0) {
    mapped = BatchProgram(program, in.batched, EachResult(program, true), in).program;
    const Mask& local = Footprint::Of(mapped).local();
    for (size_t i = 0; i < own.size(); ++i) own[i] = own[i] && local[i];
  }
  const Divergence divergence = {chosen, ArgMax(chosen)};
  for (size_t i = 0; i < own.size(); ++i) {
    if (in.batched[i] && !own[i]) in.values[i] = divergence.Borrowed(in.values[i]);
  }
  Arrays values = mapped ? divergence.Run(mapped, in.values, own)
                         : RunBatched(AsFunction(program), in).AllBatched();
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_in_place = updated[i] != Footprint::kNoInput && own[updated[i]] &&
                             Footprint::Of(mapped).result_origins()[i] == updated[i];
    if (!is_in_place) values[i] = divergence.Select(values[i], results[i]);
  }
  return values;
}

}  // namespace tenzr
