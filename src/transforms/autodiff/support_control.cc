// SPDX-License-Identifier: Apache-2.0
// Carries supports into calls, branches and loops, and out again.
//
// Each sub-program is traced again under a SupportTracer. An input or result whose support is not
// whole is followed by its mask, so a loop carries the masks of its state.

#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/support_tracer.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

using enum OpCode;

// What a sub-program knows of an input or result. A loop's state moves down this list until it
// settles.
enum class Form : uint8_t {
  kZero,    // A constant, which may stand for a tangent.
  kKnown,   // No tangent.
  kKinked,  // A tangent with a mask, and Guard::kElementwise.
  kMasked,  // The same with Guard::kAll.
  kWhole,
};
using Forms = std::vector<Form>;

bool HasMask(Form form) { return form == Form::kKinked || form == Form::kMasked; }

// The form that covers both.
Form Widest(Form a, Form b) {
  const auto [low, high] = std::minmax(a, b);
  return low == Form::kKnown && HasMask(high) ? Form::kWhole : high;
}

Forms Widest(Forms a, const Forms& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = Widest(a[i], b[i]);
  return a;
}

// A support with less than the `least` guard counts as whole.
Forms FormsOf(const SupportTracer& tracer, const Arrays& arrays, Guard least) {
  Forms forms;
  for (const Array& array : arrays) {
    const Support support = tracer.SupportOf(array);
    if (!tracer.Owns(array)) {
      forms.push_back(tracer.IsZero(array) ? Form::kZero : Form::kKnown);
    } else if (support.guard() < least || IsNull(support.Mask())) {
      forms.push_back(Form::kWhole);
    } else {
      forms.push_back(support.guard() == Guard::kAll ? Form::kMasked : Form::kKinked);
    }
  }
  return forms;
}

// Eagerly, any scalar may happen to be zero, and a program must not be derived again for that. Only
// a loop's state can start as a zero that stands for a tangent.
Forms OperandForms(const SupportTracer& tracer, const Arrays& operands, Guard least,
                   int64_t first_carry = 0, int64_t num_carry = 0) {
  Forms forms = FormsOf(tracer, operands, least);
  for (int64_t i = 0; i < std::ssize(forms); ++i) {
    if (i < first_carry || i >= first_carry + num_carry)
      forms[i] = std::max(forms[i], Form::kKnown);
  }
  return forms;
}

// How many arrays stand for the first `count`.
int64_t PackedCount(const Forms& forms, int64_t count) {
  return count + std::count_if(forms.begin(), forms.begin() + count, HasMask);
}

Arrays WithMasks(const SupportTracer& tracer, const Arrays& arrays, const Forms& forms) {
  const Arrays values = tracer.Values(arrays);
  Arrays packed;
  for (size_t i = 0; i < arrays.size(); ++i) {
    packed.push_back(values[i]);
    if (HasMask(forms[i])) packed.push_back(tracer.SupportOf(arrays[i]).Mask());
  }
  return packed;
}

Arrays FromMasks(SupportTracer& tracer, const Arrays& packed, const Forms& forms) {
  Arrays arrays;
  auto next = packed.begin();
  for (const Form form : forms) {
    Array value = *next++;
    if (form == Form::kZero) tracer.NoteZero(value = plax::Full(value.type(), 0));
    if (form == Form::kWhole) value = tracer.Wrap(value, Support::Whole(value.shape()));
    if (HasMask(form)) {
      const Guard guard = form == Form::kMasked ? Guard::kAll : Guard::kElementwise;
      value = tracer.Wrap(value, Support::Given(*next++, guard));
    }
    arrays.push_back(value);
  }
  return arrays;
}

struct Followed {
  Program program;
  Forms results;
  bool has_guards = false;
};

// Each result's form covers its entry in `forced`.
const Followed& Follow(const Program& program, const Forms& inputs, const Forms& forced,
                       Guard least) {
  std::string key = Format("supports {} ", static_cast<int>(least));
  for (const Form form : Join(inputs, forced))
    key += static_cast<char>('0' + static_cast<int>(form));
  return Memo<Followed>(program, key, [&] {
    Types types;
    for (size_t i = 0; i < inputs.size(); ++i) {
      types.push_back(program->TypeOf(program->InBinders()[i]));
      if (HasMask(inputs[i])) types.push_back({types.back().shape, DType::kBool});
    }
    Followed followed;
    const auto run = [&](const Arrays& packed) {
      SupportTracer tracer;
      const Arrays results = tracer.Call(AsFunction(program), FromMasks(tracer, packed, inputs));
      followed.results = Widest(FormsOf(tracer, results, least), forced);
      followed.has_guards = tracer.has_guarded();
      return WithMasks(tracer, results, followed.results);
    };
    followed.program = StageClosed(run, types);
    return followed;
  });
}

// The programs of a primitive, and the forms of its operands and results.
struct FollowedPrimitive {
  void Add(const Followed& followed) {
    primitive.programs.push_back(followed.program);
    results = followed.results;
    has_guards = has_guards || followed.has_guards;
  }

  Primitive primitive;
  Forms operands, results;
  bool has_guards = false;
};

Forms NoneForced(const Program& program) {
  return Forms(program->OutBinders().size(), Form::kZero);
}

// A call counts as a single branch.
FollowedPrimitive FollowBranches(const SupportTracer& tracer, const Primitive& choice,
                                 const Arrays& operands) {
  constexpr Guard kLeast = Guard::kElementwise;
  // The state of a while loop's backward pass goes through a custom derivative and through
  // branches, and a zero in it must stay one.
  const bool may_be_state = choice.op == kCustomDerivative || (choice.op == kCase && IsStaging());
  const int64_t num_carry = may_be_state ? std::ssize(operands) : 0;
  FollowedPrimitive out = {{choice.op, choice.attributes},
                           OperandForms(tracer, operands, kLeast, 0, num_carry)};
  const Forms inputs = Part(out.operands, choice.op == kCase ? 1 : 0);
  Forms forced = NoneForced(choice.programs[0]);
  for (const Program& branch : choice.op == kCase ? choice.programs : std::vector<Program>())
    forced = Widest(forced, Follow(branch, inputs, NoneForced(branch), kLeast).results);
  for (const Program& branch : choice.programs) out.Add(Follow(branch, inputs, forced, kLeast));
  return out;
}

// A tangent that is zero in some branches and whole in the others has no mask among the results.
// It is a structural zero when the index names one of those branches.
void NarrowByIndex(const SupportTracer& tracer, const Primitive& choice, const Array& index,
                   const FollowedPrimitive& out, Arrays& results) {
  std::vector<const Forms*> by_branch;
  for (const Program& branch : choice.programs) {
    by_branch.push_back(
        &Follow(branch, Part(out.operands, 1), NoneForced(branch), Guard::kElementwise).results);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const bool last_is_zero = (*by_branch.back())[i] == Form::kZero;
    Ints others;  // Those that differ from the last, which also takes an index out of range.
    for (const int64_t k : Range(std::ssize(by_branch))) {
      if (((*by_branch[k])[i] == Form::kZero) != last_is_zero) others.push_back(k);
    }
    if (out.results[i] != Form::kWhole || others.empty()) continue;
    const Shape shape = results[i].shape();
    const auto flows = [=](const Arrays&, const Arrays& given) {
      Array is_other = given[0] == others[0];
      for (const int64_t k : Part(others, 1)) is_other = is_other | (given[0] == k);
      return plax::Broadcast(last_is_zero ? is_other : !is_other, shape, {});
    };
    results[i] = tracer.Wrap(*tracer.ValueInParent(results[i]),
                             Support::Of(shape, flows, {}, {index}, Guard::kElementwise));
  }
}

// A carried mask is never found to be whole, and costs in every step. So only those of the widest
// guard are carried.
FollowedPrimitive FollowLoop(const SupportTracer& tracer, const Primitive& loop,
                             const Arrays& operands) {
  const Program& body = loop.programs.back();
  const bool is_scan = loop.op == kScan;
  const int64_t first =
      is_scan ? loop.As<ScanAttrs>().num_captured : loop.As<WhileAttrs>().num_captured;
  const int64_t count = is_scan ? loop.As<ScanAttrs>().num_carry : std::ssize(operands) - first;
  FollowedPrimitive out = {{loop.op}, OperandForms(tracer, operands, Guard::kAll, first, count)};
  const Followed* step = nullptr;
  for (Forms carry; step == nullptr || Part(step->results, 0, count) != carry;) {
    if (step != nullptr) std::copy_n(step->results.begin(), count, out.operands.begin() + first);
    carry = Part(out.operands, first, first + count);
    step = &Follow(body, out.operands, Join(carry, Part(NoneForced(body), count)), Guard::kAll);
  }
  const int64_t captured = PackedCount(out.operands, first);
  if (is_scan) {
    const auto& attrs = loop.As<ScanAttrs>();
    out.primitive.attributes =
        ScanAttrs{attrs.length, captured, PackedCount(step->results, count), attrs.reverse};
  } else {
    out.primitive.attributes = WhileAttrs{captured, loop.As<WhileAttrs>().checkpoints};
    out.Add(Follow(loop.programs[0], out.operands, {Form::kKnown}, Guard::kAll));
  }
  out.Add(*step);
  return out;
}

}  // namespace

Arrays FollowIntoPrograms(SupportTracer& tracer, const Primitive& primitive,
                          const Arrays& operands) {
  const bool is_loop = primitive.op == kWhile || primitive.op == kScan;
  const FollowedPrimitive out =
      (is_loop ? FollowLoop : FollowBranches)(tracer, primitive, operands);
  // The original may have been compiled already.
  const bool is_same = !out.has_guards && std::ranges::none_of(out.results, HasMask);
  if (!is_same) tracer.NoteGuard();
  const auto run = [&] {
    if (is_same) return Bind(primitive, tracer.Values(operands));
    const Arrays packed = WithMasks(tracer, operands, out.operands);
    if (primitive.op != kCustomDerivative) return Bind(out.primitive, packed);
    Mask masked;
    for (const Form form : out.operands) masked.push_back(HasMask(form));
    return primitive.As<CustomDerivativeAttrs>().rule->bind_guarded(out.primitive.programs[0],
                                                                    packed, masked);
  };
  Arrays results = FromMasks(tracer, run(), out.results);
  if (primitive.op == kCase) NarrowByIndex(tracer, primitive, operands[0], out, results);
  return results;
}

}  // namespace tenzr
