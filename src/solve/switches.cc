// SPDX-License-Identifier: Apache-2.0
// Running a program while reading its switches, and holding some of them in a given mode.

#include "solve/switches.h"

#include "tenzr/frontend/trace.h"

namespace tenzr::solve {
namespace {

// One op's switches, in the op's own shape and type.
struct Switch {
  Array level, mode;
  Operand below = 0, above = 0;
  Array size;  // Of the numbers whose difference is the level.
  // The op's result in another mode. A few rare ops have none, which matters only if two of their
  // switches change at the same instant.
  std::function<Array(const Array&)> result_in = nullptr;
};

Switch Difference(const Array& a, const Array& b, const Array& mode,
                  std::function<Array(const Array&)> result_in = nullptr) {
  return {a - b, mode, 0, 0, Abs(a) + Abs(b), std::move(result_in)};
}

Switch Truncation(const Array& x, const Array& whole,
                  std::function<Array(const Array&)> result_in) {
  return {x,
          whole,
          Where(whole > 0, whole, whole - 1),
          Where(whole < 0, whole, whole + 1),
          Abs(x),
          std::move(result_in)};
}

// The level is the lead of the chosen element over the next.
Switch Lead(const Array& x, int64_t axis, const Array& chosen) {
  const Array is_chosen = plax::Iota(x.shape(), axis, chosen.dtype()) == ExpandDims(chosen, axis);
  return Difference(Sum(Where(is_chosen, x, 0), axis), Max(Where(is_chosen, -INFINITY, x), axis),
                    chosen);
}

// `held` gives the mode in force, from the one that the op would choose.
Switch SwitchOf(const Primitive& primitive, const Arrays& x, const Array& y,
                const std::function<Array(const Array&)>& held) {
  using enum OpCode;
  const auto itself = [y](const Array& mode) { return Astype(mode, y.dtype()); };
  const Array zero = ZerosLike(x[0]);
  switch (primitive.op) {
    case kAbs:
      return Difference(x[0], zero, x[0] < 0, [=](auto& mode) { return Where(mode, -x[0], x[0]); });
    case kMax:
      return Difference(x[0], x[1], x[0] < x[1],
                        [=](auto& mode) { return Where(mode, x[1], x[0]); });
    case kMin:
      return Difference(x[0], x[1], x[0] < x[1],
                        [=](auto& mode) { return Where(mode, x[0], x[1]); });
    case kClamp:
      return Difference(Abs(2 * x[1] - x[0] - x[2]), x[2] - x[0], Sign(x[1] - y));
    case kSign:
      return Difference(x[0], zero, y, itself);
    case kAtan2:
    case kBitcastConvert:
      return Difference(x[0], zero, Signbit(x[0]));
    case kFloor:
      return {x[0], y, y, y + 1, Abs(x[0]), itself};
    case kCeil:
      return {x[0], y, y - 1, y, Abs(x[0]), itself};
    case kRoundNearestAfz:
    case kRoundNearestEven:
      return {x[0], y, y - 0.5, y + 0.5, Abs(x[0]), itself};
    case kConvert:
      return Truncation(x[0], Astype(y, x[0].dtype()), itself);
    case kRem:
      return Truncation(x[0] / x[1], Round((x[0] - y) / x[1]),
                        [=](auto& mode) { return x[0] - mode * x[1]; });
    case kArgMax:
    case kArgMin: {
      Switch lead = Lead(primitive.op == kArgMax ? x[0] : -x[0],
                         primitive.As<ArgReduceAttrs>().axis, held(y));
      lead.mode = y;
      lead.result_in = itself;
      return lead;
    }
    default:
      return Difference(x[0], x[1], y, itself);
  }
}

class Reader {
 public:
  Reader(DType dtype, double rtol, double atol) : dtype_(dtype), rtol_(rtol), atol_(atol) {}

  // Gives the results, and adds to `readings`. `locks` may be Array().
  Arrays Run(const Txpr& txpr, const Watchlist& list, const Arrays& inputs, const Array& locks,
             std::vector<Reading>& readings) const {
    Arrays values(txpr.Variables().size());
    const auto at = [&](const VarIds& vars) {
      return Pick(values, Ints(vars.begin(), vars.end()));
    };
    for (size_t i = 0; i < inputs.size(); ++i) values[txpr.InBinders()[i]] = inputs[i];
    int64_t first = 0;
    for (size_t i = 0; i < list.entries.size(); ++i) {
      const Equation& equation = txpr.Equations()[i];
      const Watchlist::Entry& entry = list.entries[i];
      const Arrays x = at(equation.inputs);
      const Arrays y =
          entry.count == 0 ? Bind(equation, x)
          : entry.inner.empty()
              ? Arrays{Apply(equation, entry, x, Some(locks, first, entry.count), readings)}
              : Enter(equation, entry, x, Some(locks, first, entry.count), readings);
      for (size_t j = 0; j < y.size(); ++j) values[equation.outputs[j]] = y[j];
      first += entry.count;
    }
    return at(txpr.OutBinders());
  }

  Array Apply(const Primitive& primitive, const Watchlist::Entry& entry, const Arrays& x,
              const Array& locks, std::vector<Reading>& readings) const {
    const Array y = Bind(primitive, x)[0];
    const Array lock = IsNull(locks) ? locks : plax::Reshape(locks, y.shape());
    const auto held = [&](const Array& mode) {
      return IsNull(lock) ? mode : Where(IsNan(lock), mode, Astype(lock, mode.dtype()));
    };
    const Switch own = SwitchOf(primitive, x, y, held);
    const auto flat = [&](const Array& part) { return Flatten(Astype(part, dtype_)); };
    const Array size = FiniteOrZero(own.size);
    const Array noise = entry.cause == Watchlist::Cause::kState ? atol_ + rtol_ * size
                                                                : 8 * Epsilon(size.dtype()) * size;
    readings.push_back({flat(own.level), FiniteOrZero(flat(own.mode)),
                        flat(FullLike(own.level, own.below)), flat(FullLike(own.level, own.above)),
                        flat(noise), Array::Full({entry.count}, entry.is_kink, DType::kBool)});
    return IsNull(lock) || !own.result_in ? y
                                          : Where(IsNan(lock), y, own.result_in(held(own.mode)));
  }

  Reading Joined(const std::vector<Reading>& readings) const {
    std::vector<Arrays> fields(kFields);
    for (const Reading& reading : readings) {
      const Arrays leaves = TreeLeaves(reading);
      for (size_t i = 0; i < kFields; ++i) fields[i].push_back(Flatten(leaves[i]));
    }
    Arrays whole;
    for (const Arrays& parts : fields) whole.push_back(Concatenate(parts));
    return detail::Rebuild(Reading(), whole);
  }

 private:
  static constexpr size_t kFields = 6;

  static Array Some(const Array& locks, int64_t first, int64_t count) {
    return IsNull(locks) ? locks : locks[Slice{first, first + count}];
  }

  // The switches of a branch that is not taken.
  Reading Idle(int64_t count) const {
    const Array zeros = Array::Zeros({count}, dtype_);
    return {zeros, zeros, zeros, zeros, zeros, Array::Zeros({count}, DType::kBool)};
  }

  // An op with sub-programs. A branch or loop returns the reading after its own results.
  Arrays Enter(const Equation& equation, const Watchlist::Entry& entry, const Arrays& x,
               const Array& locks, std::vector<Reading>& readings) const {
    const OpCode op = equation.op;
    if (op != OpCode::kCase && op != OpCode::kScan) {
      const Arrays y = Run(*equation.programs[0], entry.inner[0], x, locks, readings);
      return op == OpCode::kCustomDerivative ? Bind(equation, x) : y;
    }
    const auto with_reading = [&](size_t chosen, const Arrays& inputs, const Array& all_locks) {
      std::vector<Reading> parts;
      Arrays y;
      int64_t first = 0;
      for (size_t i = 0; i < entry.inner.size(); first += entry.inner[i++].count) {
        const Watchlist& list = entry.inner[i];
        if (i == chosen) {
          y = Run(*equation.programs[i], list, inputs, Some(all_locks, first, list.count), parts);
        } else {
          parts.push_back(Idle(list.count));
        }
      }
      return Join(y, TreeLeaves(Joined(parts)));
    };
    Arrays all;
    if (op == OpCode::kCase) {
      std::vector<plax::Function> branches;
      for (size_t i = 0; i < entry.inner.size(); ++i)
        branches.emplace_back(
            [&, i](const Arrays& inputs) { return with_reading(i, inputs, locks); });
      all = plax::Case(x[0], branches, Part(x, 1));
    } else {
      const auto& attrs = equation.As<ScanAttrs>();
      const size_t first_slice = attrs.num_captured + attrs.num_carry;
      Arrays xs = Part(x, first_slice);
      if (!IsNull(locks)) xs.push_back(Reshape(locks, {attrs.length, -1}));
      const auto body = [&](const Arrays& in) {
        return with_reading(0, Part(Join(Part(x, 0, attrs.num_captured), in), 0, x.size()),
                            IsNull(locks) ? locks : in.back());
      };
      all = plax::Scan(body, Part(x, attrs.num_captured, first_slice), xs, attrs.length,
                       attrs.reverse);
    }
    readings.push_back(detail::Rebuild(Reading(), Part(all, equation.outputs.size())));
    return Part(all, 0, equation.outputs.size());
  }

  DType dtype_;
  double rtol_, atol_;
};

}  // namespace

Field::Field(Closure f, double rtol, double atol)
    : f_(std::move(f)), replicas_(f_.program), rtol_(rtol), atol_(atol) {
  using enum Watchlist::Cause;
  const std::vector causes(f_.captured.size(), kNothing);
  watchlist_ = std::make_shared<Watchlist>(
      Watchlist::Of(*f_.program, Join(causes, std::array{kTime, kState})));
}

Field Field::With(const Arrays& operands) const {
  Field other = *this;
  other.f_ = f_.With(operands);
  return other;
}

Array Field::operator()(const Array& t, const Array& y) const {
  const Arrays results = BindAll(*f_.program, Join(f_.captured, Arrays{t, y}));
  return has_event() ? Where(IsNan(results[1]), NAN, results[0]) : results[0];
}

std::pair<Array, Reading> Field::Locked(const Array& t, const Array& y, const Array& locks) const {
  const Reader reader(t.dtype(), rtol_, atol_);
  std::vector<Reading> readings;
  const Arrays results =
      reader.Run(*f_.program, *watchlist_, Join(f_.captured, Arrays{t, y}), locks, readings);
  if (has_event()) reader.Apply({OpCode::kSign}, {.count = 1}, {results[1]}, Array(), readings);
  return {results[0], reader.Joined(readings)};
}

}  // namespace tenzr::solve
