// SPDX-License-Identifier: Apache-2.0
// The batching tracer, and Vmap's handling of axes.

#include "transforms/batching/batch.h"

#include "ops/axes.h"
#include "tenzr/frontend/named_axis.h"
#include "tenzr/transforms/vmap.h"
#include "transforms/batching/rehearsal.h"
#include "transforms/batching/sizes.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

// Its values have the type of one example.
class BatchTracer : public Tracer {
 public:
  BatchTracer(int64_t size, AxisNaming naming) : size_(size), naming_(std::move(naming)) {
    if (!naming_.name.empty()) axis_.emplace(naming_.name, size);
  }

  Arrays Process(const Primitive& primitive, Arrays operands) override {
    const bool guess = rehearsal_.Guess(primitive, operands);
    Arrays results = rehearsal_.has_branched() ? Placeholders(primitive, operands)
                                               : Apply(primitive, std::move(operands));
    rehearsal_.Note(primitive, results, guess);
    return results;
  }

  bool HidesValues() const override { return true; }
  std::optional<bool> Decide(const Array& test, std::source_location) override {
    if (!Owns(test) && !rehearsal_.has_branched()) return std::nullopt;
    return rehearsal_.Decide(test);
  }

  Arrays Run(const FlatFn& f, const Arrays& inputs) {
    try {
      Arrays results = Call(f, inputs);
      if (!rehearsal_.has_branched()) return results;
    } catch (...) {
      if (!rehearsal_.has_branched()) throw;
    }
    const Rehearsal first = std::exchange(rehearsal_, {});
    return Call(
        [&](const Arrays&) { return first.RunAllPaths([&](const Arrays&) { return f(inputs); }); },
        {});
  }

  Arrays Apply(const Primitive& primitive, Arrays operands) {
    if (!OwnsAny(operands) && !MayUseAxis(primitive, naming_.name)) {
      return Bind(primitive, std::move(operands));
    }
    // Checking first puts the user's own shapes in any error.
    const Types types = InferTypes(primitive, TypesOf(operands));
    Arrays results = Wrap(AllBatchRules()[primitive.op](primitive, Unwrap(operands)));
    if (TypesOf(results) != types) {
      Fail("{}: the Batch step must give {} for each example, got {}", NameOf(primitive), types,
           TypesOf(results));
    }
    return results;
  }

  Arrays Wrap(const Batch& batch) const {
    Arrays values = batch.values;
    for (size_t i = 0; i < values.size(); ++i) {
      if (batch.batched[i])
        values[i] = MakeValue({batch.ExampleDims(i), values[i].dtype()}, values[i]);
    }
    return values;
  }

  Batch Unwrap(const Arrays& values) const {
    Batch batch{{}, {}, size_, naming_};
    for (const Array& value : values) {
      batch.batched.push_back(Owns(value));
      batch.values.push_back(Owns(value) ? PayloadOf<Array>(value) : value);
    }
    return batch;
  }

 private:
  Arrays Placeholders(const Primitive& primitive, const Arrays& operands) const {
    Arrays results;
    for (const ArrayType& type : InferTypes(primitive, TypesOf(operands)))
      results.push_back(MakeValue(type, Array()));
    return results;
  }

  Rehearsal rehearsal_;
  int64_t size_;
  AxisNaming naming_;
  std::optional<NamedAxis> axis_;
};

std::string DescribeLeaf(const std::vector<detail::TreeRef>& arguments, size_t argument,
                         size_t leaf) {
  const std::string path = detail::Paths(arguments[argument])[leaf];
  return Format("{} in argument {}{}", detail::Leaves(arguments[argument])[leaf].type(), argument,
                path.empty() ? "" : " at " + path);
}

}  // namespace

Array Batch::Batched(size_t i) const {
  if (batched[i]) return values[i];
  const Shape& shape = values[i].shape();
  return plax::Broadcast(values[i], Prepended(size, shape.Dims()), Range(1, shape.Rank() + 1));
}

Arrays Batch::BatchedWhere(const Mask& wanted) const {
  Arrays arrays;
  for (size_t i = 0; i < values.size(); ++i) arrays.push_back(wanted[i] ? Batched(i) : values[i]);
  return arrays;
}

const BatchRules& AllBatchRules() {
  static const BatchRules kRules = [] {
    BatchRules rules;
    AddSimpleBatchRules(rules);
    AddIndexingBatchRules(rules);
    AddLinalgBatchRules(rules);
    AddCollectiveBatchRules(rules);
    AddControlBatchRules(rules);
    return rules;
  }();
  return kRules;
}

BatchRules::Rule AlwaysBatched(std::function<Arrays(const Primitive&, const Batch&)> rule) {
  return [rule = std::move(rule)](const Primitive& primitive, const Batch& in) {
    Arrays results = rule(primitive, in);
    Mask batched(results.size(), true);
    return Batch{std::move(results), std::move(batched), in.size};
  };
}

Ints Shifted(Ints axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

Batch RunBatched(const FlatFn& f, const Batch& in) {
  BatchTracer tracer(in.size, in.naming);
  return tracer.Unwrap(tracer.Run(f, tracer.Wrap(in)));
}

Derived BatchProgram(const Program& program, const Mask& batched, const Mask& forced,
                     const Batch& like) {
  const std::string kind = Format("batch {} {} ", like.naming.has_diverged, like.naming.name);
  const Program holder = HolderFor(program, like.size);
  return Memo<Derived>(holder, MemoKey(kind, batched, forced), [&] {
    Types types = program->InputTypes();
    for (size_t i = 0; i < types.size(); ++i) {
      if (batched[i]) types[i].shape = Prepended(like.size, types[i].shape.Dims());
    }
    Mask results;
    const auto mapped = [&](const Arrays& inputs) {
      const Batch out = RunBatched(AsFunction(program), like.With(inputs, batched));
      results = Either(out.batched, forced);
      return out.BatchedWhere(results);
    };
    Program derived = StageClosed(mapped, types);
    return Derived{std::move(derived), std::move(results)};
  });
}

Batch MappedArguments(const char* transformation, const std::vector<detail::TreeRef>& arguments,
                      const std::vector<BatchAxis>& in_axes, const std::string& axis_name) {
  const std::string op =
      axis_name.empty() ? transformation : Format("{} over \"{}\"", transformation, axis_name);
  if (!in_axes.empty() && in_axes.size() != arguments.size()) {
    Fail("{}: in_axes has {} entries for {} arguments", op, in_axes.size(), arguments.size());
  }
  Batch in{{}, {}, -1, {axis_name}};
  std::pair<size_t, size_t> first;  // The argument and leaf that set the size.
  for (size_t argument = 0; argument < arguments.size(); ++argument) {
    const BatchAxis axis = in_axes.empty() ? BatchAxis(0) : in_axes[argument];
    const Arrays leaves = detail::CheckedLeaves(op.c_str(), arguments[argument]);
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      const int64_t rank = leaves[leaf].shape().Rank();
      if (axis && (*axis < -rank || *axis >= rank)) {
        Fail("{}: {} has no axis {}; use kNoAxis in in_axes for what is not mapped", op,
             DescribeLeaf(arguments, argument, leaf), *axis);
      }
      in.values.push_back(axis ? MoveAxis(leaves[leaf], *axis, 0) : leaves[leaf]);
      in.batched.push_back(axis.has_value());
      if (!axis) continue;
      const int64_t size = in.values.back().shape().Dim(0);
      if (in.size < 0) std::tie(in.size, first) = std::pair{size, std::pair{argument, leaf}};
      if (size != in.size) {
        Fail("{}: mapped sizes differ: {} for {}, and {} for {}", op, in.size,
             DescribeLeaf(arguments, first.first, first.second), size,
             DescribeLeaf(arguments, argument, leaf));
      }
    }
  }
  if (in.size < 0) Fail("{}: no argument has an array to map over", op);
  return in;
}

Arrays detail::VmapFlat(const FlatFn& f, const std::vector<TreeRef>& arguments,
                        const VmapOptions& options) {
  const Batch in = MappedArguments("Vmap", arguments, options.in_axes, options.axis_name);
  Arrays results =
      options.chunk == 0 ? RunBatched(f, in).AllBatched() : RunInChunks(f, in, options.chunk);
  for (Array& result : results)
    result = MoveAxis(result, 0, ResolveAxis("Vmap: out_axis", options.out_axis, result));
  return results;
}

}  // namespace tenzr
