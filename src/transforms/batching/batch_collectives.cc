// SPDX-License-Identifier: Apache-2.0
// Collectives under Vmap: over the mapped axis they are array operations.

#include "transforms/autodiff/jvp.h"
#include "transforms/batching/batch.h"
#include "txpr/collectives.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

using enum OpCode;

Array Rows(const Array& x, const Ints& rows) {
  return rows == Range(x.shape().Dim(0)) ? x : Take(x, Array::From(rows), 0);
}

// Cuts `axis` into `parts`, which become axis 1.
Array CutInto(const Array& x, int64_t axis, int64_t parts) {
  const Ints& dims = x.shape().Dims();
  const Ints cut = Inserted(Replaced(dims, axis, dims[axis] / parts), axis, parts);
  return MoveAxis(plax::Reshape(x, cut), axis, 1);
}

// The reverse: lays the parts on axis 1 end to end along `axis` of the result.
Array JoinAlong(const Array& parts, int64_t axis) {
  Ints dims = Erased(parts.shape().Dims(), 1);
  dims[axis] *= parts.shape().Dim(1);
  return plax::Reshape(MoveAxis(parts, 1, axis), dims);
}

// Moves between [replica, ...] and [group, member, ...].
class Grouping {
 public:
  explicit Grouping(const std::vector<Ints>& groups)
      : counts_{std::ssize(groups), std::ssize(groups[0])} {
    for (const Ints& group : groups) order_.insert(order_.end(), group.begin(), group.end());
  }

  int64_t members() const { return counts_[1]; }

  Array Grouped(const Array& x) const {
    return plax::Reshape(Rows(x, order_), Join(counts_, Part(x.shape().Dims(), 1)));
  }
  Batch ToEachMember(const Array& grouped) const {
    Ints rows(order_.size());
    for (size_t i = 0; i < order_.size(); ++i) rows[order_[i]] = static_cast<int64_t>(i);
    const int64_t size = std::ssize(order_);
    const Array flat = plax::Reshape(grouped, Prepended(size, Part(grouped.shape().Dims(), 2)));
    return {{Rows(flat, rows)}, {true}, size};
  }
  // From [group, ...]. What all the replicas share is not batched, so it can steer a shared loop.
  Batch ToAllMembers(const Array& shared) const {
    if (counts_[0] == 1) return {{Squeeze(shared, 0)}, {false}, members()};
    const Ints dims = Inserted(shared.shape().Dims(), 1, members());
    return ToEachMember(plax::Broadcast(shared, dims, OtherAxes(std::ssize(dims), {1})));
  }

 private:
  Ints counts_;
  Ints order_;
};

Batch Permuted(const CollectiveAttrs& attrs, const Array& x, int64_t size) {
  Ints rows(size, size);
  for (size_t i = 0; i < attrs.targets.size(); ++i) rows[attrs.targets[i]] = attrs.sources[i];
  const Array zeros = Array::Zeros(Replaced(x.shape().Dims(), 0, 1), x.dtype());
  return {{Rows(Concatenate({x, zeros}), rows)}, {true}, size};
}

Batch OverMappedAxis(const Primitive& primitive, const Batch& in) {
  const auto& attrs = primitive.As<CollectiveAttrs>();
  const Grouping groups(GroupsOf(attrs, in.size));
  if (primitive.op == kAxisIndex) return {{plax::Iota({in.size}, 0)}, {true}, in.size};
  if (in.naming.has_diverged) {
    Fail(
        "{}: it is in a Cond, Switch or While whose test may differ between the replicas of "
        "\"{}\"; "
        "compute the test from an AllReduce, so that all take part",
        InfoOf(primitive.op).name, in.naming.name);
  }
  if (primitive.op == kCollectivePermute) return Permuted(attrs, in.Batched(0), in.size);
  const Array x = groups.Grouped(in.Batched(0));
  if (primitive.op == kAllGather) return groups.ToAllMembers(JoinAlong(x, attrs.concat_axis + 1));
  if (primitive.op == kAllToAll) {
    const Array by_target = CutInto(x, attrs.split_axis + 2, groups.members());
    const Ints& dims = by_target.shape().Dims();
    const Array received = JoinAlong(plax::Reshape(by_target, Prepended(in.size, Part(dims, 2))),
                                     attrs.concat_axis + 1);
    return groups.ToEachMember(
        plax::Reshape(received, Join(Part(dims, 0, 2), Part(received.shape().Dims(), 1))));
  }
  const Array combined = plax::Reduce(x, attrs.combiner, {1});
  if (primitive.op == kAllReduce) return groups.ToAllMembers(combined);
  return groups.ToEachMember(CutInto(combined, attrs.split_axis + 1, groups.members()));
}

bool IsOver(const Primitive& collective, const std::string& name) {
  return !name.empty() && collective.As<CollectiveAttrs>().axis_name == name;
}

// A custom rule is no sub-program, so only a trace of it can tell.
bool RuleUsesAxis(const Primitive& call, const std::string& name) {
  const auto& attrs = call.As<CustomDerivativeAttrs>();
  const Types types = call.programs[0]->InputTypes();
  const auto rule = [&](const Arrays& both) {
    return attrs.rule->jvp(Part(both, 0, types.size()), Part(both, types.size())).second;
  };
  try {
    const Program traced = StageClosed(rule, Join(types, Part(types, attrs.num_captured)));
    return std::ranges::any_of(CollectivesOf(*traced),
                               [&](auto* one) { return IsOver(*one, name); });
  } catch (...) {
    return false;  // Whoever asks for the derivative hears of it.
  }
}

Batch BatchCollective(const Primitive& primitive, const Batch& in) {
  if (IsOver(primitive, in.naming.name)) return OverMappedAxis(primitive, in);
  CollectiveAttrs attrs = primitive.As<CollectiveAttrs>();
  ++attrs.split_axis;
  ++attrs.concat_axis;
  return {{BindOne(primitive.op, in.values, std::move(attrs))}, {true}, in.size};
}

}  // namespace

bool MayUseAxis(const Primitive& primitive, const std::string& name) {
  if (name.empty()) return false;
  if (IsCollective(primitive.op)) return IsOver(primitive, name);
  if (primitive.op == kCustomDerivative && RuleUsesAxis(primitive, name)) return true;
  return std::ranges::any_of(primitive.programs, [&](const Program& program) {
    return Memo<bool>(program, "uses axis " + name, [&] {
      return std::ranges::any_of(program->Equations(),
                                 [&](const Equation& inner) { return MayUseAxis(inner, name); });
    });
  });
}

void AddCollectiveBatchRules(BatchRules& rules) {
  rules.Add({kAllReduce, kAllGather, kReduceScatter, kAllToAll, kCollectivePermute, kAxisIndex},
            BatchCollective);
}

}  // namespace tenzr
