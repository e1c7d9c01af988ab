// SPDX-License-Identifier: Apache-2.0
// Writing primitives down as a Txpr.

#include "frontend/staging.h"

#include "common/float_mode.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/paths/explorer.h"
#include "tenzr/frontend/trace.h"
#include "txpr/builder.h"

namespace tenzr {

Array StagingTracer::AddInput(const ArrayType& type) {
  return MakeValue(type, inputs_.emplace_back(txpr_.AddVar(type)));
}

VarId StagingTracer::Capture(const Array& array) {
  CheckVisible(array, parent());
  const bool is_tiny = !array.IsSymbolic() && array.shape().NumElements() <= kMaxLiteralElements;
  if (captures_ == Captures::kAsInputs && !is_tiny) {
    captured_.push_back(array);
    return txpr_.AddInput(array.type());
  }
  return AddConstant(txpr_, array);
}

VarId StagingTracer::LiteralOf(const Array& scalar) {
  const detail::Tensor& value = ReadTensor("Trace", scalar);
  std::array<std::byte, 16> bits{};
  std::copy_n(value.data(), value.type.NumBytes(), bits.begin());
  const auto [entry, is_new] = literals_.try_emplace({scalar.dtype(), bits});
  if (is_new) {
    entry->second = Builder(txpr_).Constant(value);
    splats_[entry->second] = entry->second;
  }
  return entry->second;
}

VarId StagingTracer::VarOf(const Array& array) {
  if (Owns(array)) return PayloadOf<VarId>(array);
  if (!array.IsSymbolic() && array.shape().Rank() == 0) return LiteralOf(array);
  const detail::ArrayImpl* key = detail::ArrayImpl::Of(array);
  if (const auto found = foreign_.find(key); found != foreign_.end()) return found->second.second;
  const VarId var = Capture(array);
  const bool is_held = !captured_.empty() && detail::ArrayImpl::Of(captured_.back()) == key;
  foreign_.try_emplace(key, is_held ? Array() : array, var);
  return var;
}

Arrays StagingTracer::Record(const Primitive& primitive, const Arrays& operands) {
  txpr_.set_scope(ScopePath::Current().After(outer_scope_));
  VarIds inputs;
  inputs.reserve(operands.size());
  for (const Array& operand : operands) inputs.push_back(VarOf(operand));
  const bool may_be_splat = primitive.op == OpCode::kBroadcast && inputs.size() == 1;
  if (const auto splat = may_be_splat ? splats_.find(inputs[0]) : splats_.end();
      splat != splats_.end()) {
    const auto& [shape, axes] = primitive.As<BroadcastAttrs>();
    VarId& latest = splat->second;
    if (!axes.empty() || txpr_.ShapeOf(latest) != shape)
      latest = txpr_.Append(primitive, inputs)[0];
    return {MakeValue(txpr_.TypeOf(latest), latest)};
  }
  Arrays results;
  for (const VarId var : txpr_.Append(primitive, std::move(inputs))) {
    results.push_back(MakeValue(txpr_.TypeOf(var), var));
  }
  return results;
}

Arrays StagingTracer::Run(const FlatFn& f, const Types& types) {
  const FloatModeScope default_mode;  // Bare numbers are converted now, and the trace may be kept.
  Arrays inputs;
  for (const ArrayType& type : types) inputs.push_back(AddInput(type));
  return Call(f, inputs);
}

Txpr StagingTracer::Finish(const Arrays& results) {
  txpr_.set_scope({});
  for (const Array& result : results) txpr_.MarkOutput(VarOf(result));
  for (const VarId var : inputs_) txpr_.MarkInput(var);
  return std::move(txpr_);
}

std::optional<bool> StagingTracer::Decide(const Array& test, std::source_location place) {
  if (explorer_ == nullptr) return std::nullopt;
  if (!*explorer_) *explorer_ = std::make_unique<paths::Explorer>();
  const VarId var = VarOf(test);
  return (*explorer_)->Decide({txpr_, inputs_, captured_}, var, place);
}

Staged StagingTracer::OfAllPaths(const FlatFn& f, const Types& types, Captures captures,
                                 Tracer* parent) {
  std::unique_ptr<paths::Explorer> explorer;
  const auto has_branched = [&] { return explorer && explorer->HasBranched(); };
  for (bool goes_on = true; goes_on;) {
    StagingTracer tracer(captures, parent);
    tracer.explorer_ = &explorer;
    const paths::Trace trace = {tracer.txpr_, tracer.inputs_, tracer.captured_};
    VarIds results;
    try {
      const Arrays arrays = tracer.Run(f, types);
      if (!has_branched()) return tracer.FinishStaged(arrays);
      for (const Array& array : arrays) results.push_back(tracer.VarOf(array));
    } catch (const StructureError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      if (!has_branched()) throw;
      goes_on = explorer->Throw(trace, error);
      continue;
    }
    goes_on = explorer->Return(trace, results);
  }
  StagingTracer tracer(captures, parent);
  return tracer.FinishStaged(
      tracer.Run([&](const Arrays& in) { return explorer->BindJoined(in); }, types));
}

Staged Stage(const FlatFn& f, const Types& types) {
  return StagingTracer::OfAllPaths(f, types, StagingTracer::Captures::kAsInputs, Tracer::Current());
}

Program StageClosed(const FlatFn& f, const Types& types) {
  return StagingTracer::OfAllPaths(f, types, StagingTracer::Captures::kKept, nullptr).program;
}

Txpr detail::TraceFlat(const FlatFn& f, const Arrays& inputs) {
  return *StagingTracer::OfAllPaths(f, TypesOf(inputs), StagingTracer::Captures::kKept,
                                    Tracer::Current())
              .program;
}

Arrays detail::JoinPaths(const FlatFn& f) {
  const auto [program, captured] = Stage(f, {});
  Arrays results = BindAll(*program, captured);
  // A constant stays known.
  for (const Equation& equation : program->Equations()) {
    for (size_t i = 0; equation.op == OpCode::kConstant && i < results.size(); ++i) {
      if (program->OutBinders()[i] == equation.outputs[0]) results[i] = ConstantValue(equation);
    }
  }
  return results;
}

Arrays ShareCaptured(const std::vector<Staged>& staged, std::vector<Program>& programs) {
  Arrays all;
  std::unordered_map<const detail::ArrayImpl*, VarId> positions;
  for (const Staged& one : staged) {
    for (const Array& array : one.captured) {
      if (positions.try_emplace(detail::ArrayImpl::Of(array), all.size()).second)
        all.push_back(array);
    }
  }
  for (const auto& [program, captured] : staged) {
    Txpr widened;
    for (const Array& array : all) widened.AddInput(array.type());
    VarIds arguments;
    for (const Array& array : captured)
      arguments.push_back(positions[detail::ArrayImpl::Of(array)]);
    for (const ArrayType& type : Part(program->InputTypes(), captured.size())) {
      arguments.push_back(widened.AddInput(type));
    }
    for (const VarId var : Builder(widened).Inline(*program, arguments)) widened.MarkOutput(var);
    programs.emplace_back(std::move(widened));
  }
  return all;
}

}  // namespace tenzr
