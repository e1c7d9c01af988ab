// SPDX-License-Identifier: Apache-2.0
// Moves work from a whole array to the part of it that matters. Where(c, x.At(i).Set(v), x) touches
// all of x, and so does the gradient of (2 * x)[i]. With the choice moved to the part that changes,
// and the product to the part that is read, a loop of such steps takes linear time.

#include <map>
#include <set>

#include "common/lists.h"
#include "passes/footprint.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// The scalar that the variable repeats, if any.
std::optional<VarId> RepeatedScalar(Rewriter& rewriter, VarId var) {
  while (rewriter.out().ShapeOf(var).NumElements() != 1) {
    const Equation* definition = rewriter.DefinitionOf(var);
    if (definition == nullptr || definition->op != kBroadcast) return std::nullopt;
    var = definition->inputs[0];
  }
  return rewriter.builder().Reshape(var, {});
}

// The array, and those from which updates made it, latest first.
VarIds VersionsOf(Rewriter& rewriter, VarId var) {
  constexpr size_t kMaxUpdates = 16;
  VarIds versions = {var};
  while (versions.size() <= kMaxUpdates) {
    const Equation* update = rewriter.DefinitionOf(versions.back());
    if (update == nullptr || !IsUpdate(rewriter.out(), *update)) break;
    versions.push_back(update->inputs[0]);
  }
  return versions;
}

// The update of x, made only if the condition holds. Otherwise a scatter drops its window at -1,
// and any other update writes back what was there.
VarId Guarded(Rewriter& rewriter, Equation update, VarId x, VarId condition) {
  Builder& b = rewriter.builder();
  update.inputs[0] = x;
  VarId& changed = update.inputs[1];
  const ArrayType type = b.TypeOf(changed);
  const VarId idle = update.op == kScatter
                         ? b.Full(type, -1)
                         : b.Op(kDynamicSlice, Join(VarIds{x}, Part(update.inputs, 2)),
                                DynamicSliceAttrs{type.shape.Dims()});
  changed = b.Op(kSelect, {b.Broadcast(condition, type.shape), changed, idle});
  return rewriter.out().Append(update, update.inputs)[0];
}

// From the latest version that both sides share, each side's updates are made under its condition.
std::optional<VarIds> Localized(Rewriter& rewriter, const Equation& select) {
  const VarIds sides[] = {VersionsOf(rewriter, select.inputs[1]),
                          VersionsOf(rewriter, select.inputs[2])};
  const auto shared = std::ranges::find_first_of(sides[0], sides[1]);
  if (shared == sides[0].end() || sides[0][0] == sides[1][0]) return std::nullopt;
  std::optional<VarId> condition = RepeatedScalar(rewriter, select.inputs[0]);
  if (!condition) return std::nullopt;
  VarId x = *shared;
  for (const VarIds& versions : sides) {
    for (auto version = std::ranges::find(versions, *shared); version != versions.begin();) {
      x = Guarded(rewriter, *rewriter.DefinitionOf(*--version), x, *condition);
    }
    condition = rewriter.builder().Op(kNot, {*condition});
  }
  return VarIds{x};
}

std::optional<Txpr> LocalizeUpdates(const Txpr& txpr) {
  const auto updates = [&](const Equation& equation) { return IsUpdate(txpr, equation); };
  if (std::ranges::none_of(txpr.Equations(), updates)) return std::nullopt;
  bool has_changed = false;
  const Txpr local =
      Rewriter::Run(txpr, nullptr, [&](Rewriter& rewriter, const Equation& equation) {
        std::optional<VarIds> results =
            equation.op == kSelect ? Localized(rewriter, equation) : std::nullopt;
        has_changed = has_changed || results;
        return results;
      });
  return has_changed ? std::optional(EliminateDeadCode(local)) : std::nullopt;
}

// By variable: whether it is an elementwise result of which only a few small parts are ever used.
// What depends only on the first `num_invariant` inputs is left to be hoisted.
Mask NeededInParts(const Txpr& txpr, size_t num_invariant) {
  // Each read gets its own copy of the ops.
  constexpr size_t kMaxReads = 8;
  Mask varies(txpr.Variables().size()), is_whole = varies, in_parts = varies;
  for (const VarId var : Part(txpr.InBinders(), num_invariant)) varies[var] = true;
  for (const Equation& equation : txpr.Equations()) {
    const auto is_varying = [&](VarId var) -> bool { return varies[var]; };
    for (const VarId var : equation.outputs)
      varies[var] = std::ranges::any_of(equation.inputs, is_varying);
  }
  for (const VarId var : txpr.OutBinders()) is_whole[var] = true;
  std::map<VarId, std::set<VarId>> parts;  // The results of the reads that need each variable.
  for (auto it = txpr.Equations().rbegin(); it != txpr.Equations().rend(); ++it) {
    const VarIds& in = it->inputs;
    const auto found = it->outputs.size() == 1 ? parts.find(it->outputs[0]) : parts.end();
    if (found != parts.end() && IsElementwise(it->op) && found->second.size() <= kMaxReads) {
      const auto& [result, reads] = *found;
      const Shape& shape = txpr.ShapeOf(result);
      double elements = 0;
      for (const VarId read : reads)
        elements += static_cast<double>(txpr.ShapeOf(read).NumElements());
      const auto is_alike = [&](VarId var) { return txpr.ShapeOf(var) == shape; };
      in_parts[result] = varies[result] && !is_whole[result] && IsSmallPart(elements, shape) &&
                         std::ranges::all_of(in, is_alike);
      if (in_parts[result]) {
        for (const VarId var : in) parts[var].insert(reads.begin(), reads.end());
        continue;
      }
    }
    if (IsRead(*it)) parts[in[0]].insert(it->outputs[0]);
    for (size_t i = IsRead(*it) ? 1 : 0; i < in.size(); ++i) is_whole[in[i]] = true;
  }
  return in_parts;
}

// One read, applied to the operands of the elementwise ops that it would have followed.
class EarlyRead {
 public:
  EarlyRead(Rewriter& rewriter, Equation read, const std::set<VarId>& passed)
      : rewriter_(rewriter), read_(std::move(read)), passed_(passed) {}

  VarId Run() {
    std::set<VarId> needed;
    for (VarIds pending = {read_.inputs[0]}; !pending.empty();) {
      const VarId var = pending.back();
      pending.pop_back();
      if (needed.insert(var).second && passed_.contains(var))
        pending = Join(std::move(pending), rewriter_.DefinitionOf(var)->inputs);
    }
    // A rewriter numbers the variables in the order of their definitions.
    for (const VarId var : needed) parts_[var] = PartOf(var);
    return parts_[read_.inputs[0]];
  }

 private:
  VarId PartOf(VarId var) {
    Txpr& out = rewriter_.out();
    if (passed_.contains(var)) {
      Equation equation = *rewriter_.DefinitionOf(var);
      for (VarId& operand : equation.inputs) operand = parts_[operand];
      const ScopePath scope = out.scope();
      out.set_scope(equation.scope);
      const VarId part = out.Append(equation, equation.inputs)[0];
      out.set_scope(scope);
      return part;
    }
    const VarIds operands = Join(VarIds{var}, Part(read_.inputs, 1));
    const std::optional<VarId> scalar = RepeatedScalar(rewriter_, var);
    return scalar ? rewriter_.builder().Broadcast(*scalar,
                                                  InferTypes(read_, out.TypesOf(operands))[0].shape)
                  : out.Append(read_, operands)[0];
  }

  Rewriter& rewriter_;
  Equation read_;
  const std::set<VarId>& passed_;
  std::map<VarId, VarId> parts_;
};

std::optional<Txpr> LocalizeReads(const Txpr& txpr, size_t num_invariant) {
  if (std::ranges::none_of(txpr.Equations(), IsRead)) return std::nullopt;
  const Mask in_parts = NeededInParts(txpr, num_invariant);
  if (Count(in_parts) == 0) return std::nullopt;
  std::set<VarId> passed;
  return EliminateDeadCode(Rewriter::Run(
      txpr, nullptr, [&](Rewriter& rewriter, const Equation& equation) -> std::optional<VarIds> {
        if (IsRead(equation) && passed.contains(equation.inputs[0]))
          return VarIds{EarlyRead(rewriter, equation, passed).Run()};
        if (!IsElementwise(equation.op) || !in_parts[rewriter.original().outputs[0]])
          return std::nullopt;
        const VarIds results = rewriter.out().Append(equation, equation.inputs);
        passed.insert(results[0]);
        return results;
      }));
}

}  // namespace

std::optional<Txpr> Localize(const Txpr& txpr, size_t num_invariant) {
  const std::optional<Txpr> updated = LocalizeUpdates(txpr);
  const std::optional<Txpr> read = LocalizeReads(updated ? *updated : txpr, num_invariant);
  return read ? read : updated;
}

}  // namespace tenzr::passes
