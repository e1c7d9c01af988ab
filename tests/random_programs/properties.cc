// SPDX-License-Identifier: Apache-2.0
// What must hold for every program under every stack of transformations.

#include "random_programs/properties.h"

#include "common/lists.h"

namespace tenzr::test {
namespace {

constexpr double kRounding = 1e-9;

Arrays RandomLike(std::mt19937_64& engine, const Arrays& arrays) {
  Arrays random;
  for (const Array& array : arrays) {
    random.push_back(IsFloating(array.dtype()) ? RandomArray(engine, array.shape(), array.dtype())
                                               : ZerosLike(array));
  }
  return random;
}

Array Pairing(const Arrays& a, const Arrays& b) {
  Array total(0.0);
  for (size_t i = 0; i < a.size(); ++i)
    total += IsFloating(a[i].dtype()) ? Sum(a[i] * b[i]) : Array(0.0);
  return total;
}

Arrays CentralDifferences(const RandomProgram& program, const Arrays& direction, double step) {
  const auto at = [&](double distance) {
    return program.f(
        TreeMap([&](const Array& x,
                    const Array& d) { return IsFloating(x.dtype()) ? x + distance * d : x; },
                program.inputs, direction));
  };
  return TreeMap(
      [&](const Array& ahead, const Array& behind) {
        return IsFloating(ahead.dtype()) ? (ahead - behind) / (2 * step) : ZerosLike(ahead);
      },
      at(step), at(-step));
}

// A step may straddle a kink or a jump, so a smaller one gets its turn before the check fails.
void ExpectSlope(const std::string& what, const RandomProgram& program, const Arrays& direction,
                 const std::function<std::string(const Arrays& slopes)>& difference) {
  std::string text;
  for (const double step : {1e-5, 1e-6, 1e-7, 1e-8, 1e-9}) {
    text = difference(CentralDifferences(program, direction, step));
    if (text.empty()) return;
  }
  throw std::runtime_error(what + " against finite differences: " + text);
}

RandomProgram UnderVmap(RandomProgram program, std::mt19937_64& engine, bool check) {
  std::vector<bool> mapped;
  const size_t surely = engine() % program.inputs.size();
  const int64_t size = 1 + static_cast<int64_t>(engine() % 3);
  for (Array& input : program.inputs) {
    mapped.push_back(mapped.size() == surely || engine() % 2 == 0);
    const double reach = IsFloating(input.dtype()) ? 1 : 3;
    if (mapped.back())
      input = RandomArray(engine, Inserted(input.shape().Dims(), 0, size), input.dtype(), -reach,
                          reach);
  }
  const Function f = program.f;
  program.f = [f, mapped](const Arrays& inputs) { return MapWithVmap(f, inputs, mapped); };
  if (check)
    ExpectAgreement("Vmap against a loop", program.f(program.inputs),
                    MapWithLoop(f, program.inputs, mapped));
  return program;
}

RandomProgram UnderJvp(RandomProgram program, std::mt19937_64& engine, bool check) {
  const Arrays direction = RandomLike(engine, program.inputs);
  if (check) {
    const auto [values, tangents] = Jvp(program.f, program.inputs, direction);
    ExpectAgreement("Jvp's values", values, program.f(program.inputs));
    ExpectAgreement("Linearize against Jvp", Linearize(program.f, program.inputs).second(direction),
                    tangents);
    ExpectSlope("Jvp", program, direction,
                [&](const Arrays& slopes) { return Difference(tangents, slopes, 1e-5); });
  }
  program.f = [f = program.f, count = direction.size()](const Arrays& both) {
    const auto [values, tangents] = Jvp(f, Part(both, 0, count), Part(both, count));
    return Join(tangents, Arrays{values.back()});
  };
  program.inputs = Join(program.inputs, direction);
  return program;
}

RandomProgram UnderVjp(RandomProgram program, std::mt19937_64& engine, bool check) {
  const Arrays results = program.f(program.inputs);
  const Arrays weights = RandomLike(engine, results);
  const Arrays direction = RandomLike(engine, program.inputs);
  if (check) {
    const auto [values, pullback] = Vjp(program.f, program.inputs);
    ExpectAgreement("Vjp's values", values, results);
    const Array pulled = Pairing(pullback(weights), direction);
    if (program.has_custom_vjp) {
      ExpectSlope("Vjp", program, direction, [&](const Arrays& slopes) {
        return Difference(pulled, Pairing(weights, slopes), 1e-5);
      });
    } else {
      ExpectAgreement("Vjp against Jvp", {pulled},
                      {Pairing(weights, Jvp(program.f, program.inputs, direction).second)});
    }
  }
  program.f = [f = program.f, count = direction.size()](const Arrays& both) {
    const auto [values, pullback] = Vjp(f, Part(both, 0, count));
    return Join(pullback(Part(both, count)), Arrays{values.back()});
  };
  program.inputs = Join(program.inputs, weights);
  return program;
}

// Transformations that must change nothing.
RandomProgram UnderIdentity(RandomProgram program, const std::string& name, bool check) {
  const Function f = program.f;
  if (name == "Jit") program.f = Jit(f, {.backend = "interpreter"});
  if (name == "Checkpoint") program.f = Checkpoint(f);
  if (name == "Eval")
    program.f = [f](const Arrays& inputs) { return Eval(Trace(f, inputs), inputs); };
  if (check) ExpectAgreement(name, program.f(program.inputs), f(program.inputs));
  return program;
}

}  // namespace

void ExpectAgreement(const std::string& what, const Arrays& got, const Arrays& expected) {
  const std::string difference = Difference(got, expected, kRounding);
  if (!difference.empty()) throw std::runtime_error(what + ": " + difference);
}

void ExpectAgreementInScale(const std::string& what, const Arrays& got, const Arrays& expected) {
  constexpr double kSingleRounding = 2e-5;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Array &a = got.at(i), &b = expected[i];
    const bool is_close = a.type() == b.type() && [&] {
      const double allowed =
          IsFloating(b.dtype()) ? kSingleRounding * Max(Abs(b)).Item<double>() : 0;
      return All(Abs(a - b) <= allowed).Item<bool>();
    }();
    if (!is_close) ExpectAgreement(what + ", result " + std::to_string(i), {a}, {b});
  }
}

Transformed TransformRandomly(RandomProgram program, uint64_t seed, bool check) {
  constexpr std::array kNames = {"Vmap", "Vmap", "Vmap", "Jvp",        "Jvp", "Vjp",
                                 "Vjp",  "Vjp",  "Jit",  "Checkpoint", "Eval"};
  std::mt19937_64 engine(~seed);
  std::string stack;
  for (uint64_t depth = std::min<uint64_t>(engine() % 6, 3); depth > 0; --depth) {
    std::string name = kNames[engine() % kNames.size()];
    if (name == "Jvp" && program.has_custom_vjp) name = "Vjp";
    stack.insert(0, name + " ");
    try {
      program = name == "Vmap"  ? UnderVmap(program, engine, check)
                : name == "Jvp" ? UnderJvp(program, engine, check)
                : name == "Vjp" ? UnderVjp(program, engine, check)
                                : UnderIdentity(program, name, check);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("under " + stack + ": " + error.what());
    }
  }
  return {std::move(program), std::move(stack)};
}

}  // namespace tenzr::test
