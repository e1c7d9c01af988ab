// SPDX-License-Identifier: Apache-2.0
// Arithmetic on the variables of a Txpr being written.

#include "txpr/expansions/value.h"

#include <atomic>

#include "common/lists.h"

namespace tenzr::expansions {

// A loop's test or body, or a branch. A sub-program may refer to nothing outside itself, so each
// outer value that it uses becomes one more input, after those of the state.
struct LoopBody {
  // In a loop, work on outer values alone is written outside it. A branch holds all of its own.
  LoopBody(const std::function<Values(const Values&)>& f, const Types& state,
           bool is_branch = false, bool has_stand_in = false) {
    struct Restorer {
      LoopBody* outer;
      ~Restorer() { open_branch = outer; }
    } const restorer = {std::exchange(open_branch, is_branch ? this : open_branch)};
    Values inputs;
    for (const ArrayType& type : state) inputs.push_back(AddInput(type));
    if (inputs.empty() && has_stand_in)
      inputs.emplace_back(txpr, Builder(txpr).Full({{}, DType::kBool}, false), this);
    for (const Value& result : f(inputs)) txpr.MarkOutput(Inside(result).var());
  }

  Value AddInput(const ArrayType& type) { return {txpr, txpr.AddInput(type), this}; }

  Value Inside(const Value& value) {
    if (value.body() == this) return value;
    for (const auto& [outer, inner] : captures) {
      if (outer.body() == value.body() && outer.var() == value.var()) return inner;
    }
    return captures.emplace_back(value, AddInput(value.type())).second;
  }

  static inline thread_local LoopBody* open_branch = nullptr;
  // Of two bodies that are both being written, the later one is inside the other.
  static inline std::atomic<int64_t> count = 0;
  const int64_t serial = ++count;
  Txpr txpr;
  std::vector<std::pair<Value, Value>> captures;
};

namespace {

using enum OpCode;

// The values, all in the innermost of their programs.
Values InOneProgram(Values values) {
  const auto depth = [](const Value& x) { return x.body() == nullptr ? 0 : x.body()->serial; };
  const Value deepest = std::ranges::max(values, {}, depth);
  LoopBody* const branch = LoopBody::open_branch;
  if (LoopBody* innermost =
          branch != nullptr && branch->serial > depth(deepest) ? branch : deepest.body()) {
    for (Value& value : values) value = innermost->Inside(value);
  }
  return values;
}

// Calls append(program, variables) where the operands meet.
template <class Append>
Values AppendOn(const Values& operands, const Append& append) {
  const Values local = InOneProgram(operands);
  VarIds vars;
  for (const Value& operand : local) vars.push_back(operand.var());
  Values results;
  for (const VarId var : append(local[0].txpr(), vars)) {
    results.emplace_back(local[0].txpr(), var, local[0].body());
  }
  return results;
}

Values InOneType(const Term& x, const Term& y) {
  const Value& first = x.value ? *x.value : *y.value;
  const DType dtype = PromoteTypes(first.dtype(), (y.value ? *y.value : first).dtype());
  const auto convert = [&](const Term& term) {
    return term.value ? term.value->As(dtype) : first.Constant(term.number, dtype);
  };
  return {convert(x), convert(y)};
}

Values InOneShape(const Values& operands) {
  Values values = InOneProgram(operands);
  Shape shape;
  for (const Value& value : values) shape = Shape::Broadcast(shape, value.dims());
  for (Value& value : values) value = value.BroadcastTo(shape.Dims());
  return values;
}

// Gives the primitive the parts as programs that take all that any of them captures, and then their
// own `count` inputs. Returns what they capture.
Values AttachParts(std::span<const LoopBody> parts, size_t count, Primitive& primitive) {
  Values captured;
  for (const LoopBody& part : parts) {
    for (const auto& capture : part.captures) captured.push_back(capture.first);
  }
  size_t first = 0;
  for (const LoopBody& part : parts) {
    Txpr program;
    for (const ArrayType& type : Join(TypesOf(captured), Part(part.txpr.InputTypes(), 0, count)))
      program.AddInput(type);
    const VarIds& in = program.InBinders();
    const VarIds own =
        Join(Part(in, captured.size()), Part(in, first, first + part.captures.size()));
    for (const VarId result : Builder(program).Inline(part.txpr, own)) program.MarkOutput(result);
    primitive.programs.emplace_back(std::move(program));
    first += part.captures.size();
  }
  return captured;
}

Values StartsOfLine(const Value& x, int64_t axis, const Value& position) {
  Values starts(x.rank(), position.Constant(0, position.dtype()));
  starts[axis] = position;
  return starts;
}

}  // namespace

Types TypesOf(const Values& values) {
  Types types;
  for (const Value& value : values) types.push_back(value.type());
  return types;
}

Txpr Written(const Types& inputs, const std::function<Values(const Values&)>& f) {
  // It may be called in the middle of writing another.
  LoopBody whole(f, inputs, true, true);
  return std::move(whole.txpr);
}

Value Value::Constant(Scalar number, DType dtype) const { return Constant(number.ToTensor(dtype)); }

Value Value::Constant(detail::Tensor elements) const {
  // A constant is written where it is likely to be used, so that a branch need not capture it.
  LoopBody* const branch = LoopBody::open_branch;
  LoopBody* const body =
      body_ == nullptr || branch == nullptr || branch->serial < body_->serial ? body_ : branch;
  Txpr& txpr = body == body_ ? *txpr_ : body->txpr;
  return {txpr, Builder(txpr).Constant(std::move(elements)), body};
}

Value Value::Iota(const Ints& dims, int64_t axis, DType dtype) const {
  return Sibling(Builder(*txpr_).Op(kIota, {}, IotaAttrs{{dims, dtype}, axis}));
}

Value Value::As(DType dtype) const { return Sibling(Builder(*txpr_).Convert(var_, dtype)); }

Value Value::Reinterpreted(DType dtype) const {
  return Apply(kBitcastConvert, {*this}, ConvertAttrs{dtype});
}

Value Value::Reshaped(const Ints& dims) const {
  return Sibling(Builder(*txpr_).Reshape(var_, dims));
}

Value Value::Transposed(const Ints& permutation) const {
  return Sibling(Builder(*txpr_).Transpose(var_, permutation));
}

Value Value::BroadcastTo(const Ints& dims, const std::optional<Ints>& axes) const {
  return Sibling(Builder(*txpr_).Broadcast(var_, dims, axes.value_or(Range(rank()))));
}

Values Apply(const Primitive& primitive, const Values& operands) {
  return AppendOn(operands,
                  [&](Txpr& txpr, const VarIds& in) { return txpr.Append(primitive, in); });
}

Values Inline(const Txpr& program, const Values& inputs) {
  return AppendOn(inputs,
                  [&](Txpr& txpr, const VarIds& in) { return Builder(txpr).Inline(program, in); });
}

Value Apply(OpCode op, const Values& operands, Attributes attributes) {
  return Apply(Primitive{op, std::move(attributes)}, operands)[0];
}

Value Binary(OpCode op, const Term& x, const Term& y) {
  return Apply(op, InOneShape(InOneType(x, y)));
}

Value Where(const Value& condition, const Term& x, const Term& y) {
  return Apply(kSelect, InOneShape(Join(Values{condition}, InOneType(x, y))));
}

Value Real(const Value& x) { return IsComplex(x.dtype()) ? Apply(kReal, {x}) : x; }

Value Imag(const Value& x) {
  return IsComplex(x.dtype()) ? Apply(kImag, {x}) : x.Constant(0, x.dtype());
}

Value Conj(const Value& x) {
  return IsComplex(x.dtype()) ? Apply(kComplex, {Real(x), Apply(kNeg, {Imag(x)})}) : x;
}

Value Reduce(Combiner combiner, const Value& x, Ints axes) {
  Ints dims = x.dims();
  std::ranges::sort(axes);
  for (const int64_t axis : axes) dims[axis] = 1;
  return Apply(kReduce, {x}, ReduceAttrs{combiner, axes}).Reshaped(dims);
}

Value Sum(const Value& x, int64_t axis) { return Reduce(Combiner::kAdd, x, {axis}); }

Value Slice(const Value& x, int64_t axis, int64_t start, int64_t count) {
  if (count == x.dims()[axis]) return x;
  return Apply(kSlice, {x},
               SliceAttrs{Replaced(Ints(x.rank(), 0), axis, start),
                          Replaced(x.dims(), axis, start + count), Ints(x.rank(), 1)});
}

Value Pad(const Value& x, const Value& fill, const PadAttrs& attrs) {
  const Ints none(x.rank(), 0);
  if (attrs.low == none && attrs.high == none && attrs.interior == none) return x;
  return Apply(kPad, {x, fill}, attrs);
}

Value Line(const Value& x, int64_t axis, const Value& position) {
  return Apply(kDynamicSlice, Join(Values{x}, StartsOfLine(x, axis, position)),
               DynamicSliceAttrs{Replaced(x.dims(), axis, 1)});
}

Value WithLine(const Value& x, int64_t axis, const Value& position, const Value& line) {
  return Apply(kDynamicUpdateSlice, Join(Values{x, line}, StartsOfLine(x, axis, position)));
}

Value At(const Value& vector, const Value& position) {
  return Line(vector, 0, position).Reshaped({});
}

Value WithElement(const Value& vector, const Value& position, const Value& element) {
  return WithLine(vector, 0, position, element.Reshaped({1}));
}

Values While(const std::function<Value(const Values&)>& test,
             const std::function<Values(const Values&)>& body, const Values& state) {
  const LoopBody parts[] = {{[&](const Values& now) { return Values{test(now)}; }, TypesOf(state)},
                            {body, TypesOf(state)}};
  Primitive loop = {kWhile};
  const Values captured = AttachParts(parts, state.size(), loop);
  loop.attributes = WhileAttrs{std::ssize(captured)};
  return Apply(loop, Join(captured, state));
}

Values Cond(const Value& test, const std::function<Values()>& if_true,
            const std::function<Values()>& if_false) {
  const LoopBody parts[] = {{[&](const Values&) { return if_false(); }, {}, true},
                            {[&](const Values&) { return if_true(); }, {}, true}};
  Primitive choice = {kCase};
  const Values captured = AttachParts(parts, 0, choice);
  return Apply(choice, Join(Values{test.As(DType::kInt32)}, captured));
}

Values For(int64_t count, const std::function<Values(const Value& i, const Values&)>& body,
           const Values& state) {
  if (count == 0) return state;
  const auto test = [&](const Values& now) { return now[0] < static_cast<double>(count); };
  const auto step = [&](const Values& now) {
    return Join(Values{now[0] + 1}, body(now[0], Part(now, 1)));
  };
  return Part(While(test, step, Join(Values{state[0].Constant(0, IndexType(count))}, state)), 1);
}

Values Scan(const std::function<Values(const Values&, const Values&)>& body, const Values& carry,
            const Values& arrays, bool reverse) {
  Types types = TypesOf(carry);
  for (const Value& array : arrays) types.push_back({Part(array.dims(), 1), array.dtype()});
  const LoopBody step(
      [&](const Values& now) { return body(Part(now, 0, carry.size()), Part(now, carry.size())); },
      types);
  Values captured;
  for (const auto& capture : step.captures) captured.push_back(capture.first);
  const int64_t count = std::ssize(types);
  const Program program =
      Rearranged(step.txpr, Join(Range(count, count + std::ssize(captured)), Range(count)),
                 Range(std::ssize(step.txpr.OutBinders())));
  const ScanAttrs attrs = {arrays[0].dims()[0], std::ssize(captured), std::ssize(carry), reverse};
  return Apply({kScan, attrs, {program}}, Join(captured, carry, arrays));
}

}  // namespace tenzr::expansions
