// SPDX-License-Identifier: Apache-2.0
// Uses of every collective, as functions of one replica of the axis "i".

#include "distributed/cases.h"

#include "tenzr/solve/solve.h"

namespace tenzr::test {
namespace {

using Case = std::function<Array(const Array&)>;
using enum Reduction;

// Out of order, to catch whatever assumes that a group is a range.
ReplicaGroups Groups() {
  return AxisSize("i") == 4 ? ReplicaGroups{{3, 0}, {1, 2}} : ReplicaGroups{{1}, {0}};
}

Array Ring(const Array& x) {
  std::vector<std::pair<int, int>> pairs;
  for (int i = 0; i < AxisSize("i"); ++i) pairs.emplace_back(i, (i + 1) % AxisSize("i"));
  return CollectivePermute(x, "i", pairs);
}

Array InLoops(const Array& x) {
  const auto step = [](const Array&, const Array& y) { return Sin(Ring(y) + AllReduce(y, "i")); };
  const Array y = For(0, 3, Checkpoint(step), x);
  return Cond(AllReduce(Sum(x), "i") < 1000, Ring, [](const Array& z) { return -z; }, y);
}

// The identity, whose cotangent is summed: the entry to a layer that is split across the replicas.
Array SummedBackward(const Array& x) {
  return CustomVjp(
      "enter", [](const Array& a) { return a; },
      [](const Array& a) { return std::pair{a, std::tuple{}}; },
      [](std::tuple<>, const Array& g) { return AllReduce(g, "i"); })(x);
}

Array OverTwoAxes(const Array& x) {
  const auto row = [](const Array& r) {
    return AllReduce(ReduceScatter(r, "i") * AxisIndex("row"), "row") +
           Sum(AllGather(AllToAll(r, "i"), "i"));
  };
  return Vmap(row, {.axis_name = "row"})(x);
}

std::map<std::string, Case> Cases() {
  const int64_t n = AxisSize("i");
  const Slice each{.stop = n};
  std::map<std::string, Case> cases = {
      {"gather", [](auto x) { return AllGather(x, "i"); }},
      {"gather last", [](auto x) { return AllGather(x, "i", {.axis = -1}); }},
      {"gather tiled", [](auto x) { return AllGather(x, "i", {.axis = 1, .tiled = true}); }},
      {"gather groups", [](auto x) { return AllGather(x, "i", {.groups = Groups()}); }},
      {"scatter", [](auto x) { return ReduceScatter(x, "i", {.axis = 1}); }},
      {"scatter untiled", [=](auto x) { return ReduceScatter(x[each], "i", {.tiled = false}); }},
      {"scatter groups", [](auto x) { return ReduceScatter(x, "i", {.groups = Groups()}); }},
      {"all to all", [](auto x) { return AllToAll(x, "i"); }},
      {"all to all across", [](auto x) { return AllToAll(x, "i", {1, 0}); }},
      {"all to all untiled", [=](auto x) { return AllToAll(x[each], "i", {0, 1, false}); }},
      {"all to all groups", [](auto x) { return AllToAll(x, "i", {0, 1, true, Groups()}); }},
      {"ring", Ring},
      {"one pair", [](auto x) { return CollectivePermute(x, "i", {{1, 0}}); }},
      {"index", [](auto x) { return x * AxisIndex("i"); }},
      {"also no pair", [](auto x) { return CollectivePermute(x, "i", {}); }},
      {"also empty", [](auto x) { return AllGather(x[Slice{.stop = 0}], "i"); }},
      {"also shared", [](auto x) { return x * AllReduce(Array(2.0), "i"); }},
      {"also large", [](auto x) { return AllReduce(Tile(x, {2048, 1}), "i")[Slice{.step = 999}]; }},
      {"also loops", InLoops},
      {"also custom", SummedBackward},
      {"also two axes", OverTwoAxes},
  };
  for (const auto& [name, op] : std::map<std::string, Reduction>{
           {"sum", kSum}, {"prod", kProd}, {"min", kMin}, {"max", kMax}, {"mean", kMean}}) {
    cases[name] = [op = op](auto x) { return AllReduce(x, "i", {op}); };
    cases[name + " groups"] = [op = op](auto x) { return AllReduce(x, "i", {op, Groups()}); };
  }
  return cases;
}

// Each solver, as a function of this replica's number of the input.
std::map<std::string, Case> Solvers() {
  const auto apply = [](const Array& x) { return 3 * x + Ring(x); };
  const auto ode = [](const Case& f, const Array& y0) {
    return solve::Ode([&](const Array&, const Array& y) { return f(y); }, y0, F64({0, 0.5, 1}),
                      {.rtol = 1e-8})
        .value[-1];
  };
  return {
      {"cg", [=](auto x) { return solve::Cg(apply, 2 * x - 3).value; }},
      {"gmres", [=](auto x) { return solve::Gmres(apply, 2 * x - 3).value; }},
      {"root",
       [=](auto x) {
         return solve::Root([&](auto& u) { return apply(u) - (2 * x - 3); }, x).value;
       }},
      {"custom root",
       [=](auto x) {
         const auto by_cg = [&](const auto&, const Array&) {
           return solve::Cg(apply, 2 * x - 3).value;
         };
         return CustomRoot([&](auto& u) { return apply(u) - (2 * x - 3); }, x, by_cg);
       }},
      {"ode", [=](auto x) { return ode([](auto y) { return AllReduce(y, "i") - 3 * y; }, x); }},
      {"jump",
       [=](auto x) { return ode([](auto y) { return Ring(Where(y < 5.5, 2, OnesLike(y))); }, x); }},
  };
}

}  // namespace

Array SolverInput() { return F64({4, 5}); }

Named EverySolver(const Array& x) {
  Named results;
  for (const auto& [name, f] : Solvers()) {
    const auto [y, pullback] = Vjp(f, x);
    results[name] = y;
    results["d " + name] = pullback(Astype(AxisIndex("i") == 0, y.dtype()));
  }
  return results;
}

// The gradients are those of the first replica's result. The second's state of "jump" is 5.5 at
// t = 1/4, which slows the first, and that is at 5.25 by the end.
Named SolverAnswers() {
  const double slow = std::exp(-1), fast = std::exp(-3);
  Named answers = {{"ode", 4.5 * slow + F64({-0.5, 0.5}) * fast},
                   {"d ode", (slow + F64({1, -1}) * fast) / 2},
                   {"jump", F64({5.25, 7})},
                   {"d jump", F64({1, -0.5})}};
  for (const std::string name : {"cg", "gmres", "root", "custom root"}) {
    answers[name] = F64({1, 2});
    answers["d " + name] = F64({0.75, -0.25});
  }
  return answers;
}

Array CaseInput(int replicas) {
  return random::Normal(random::Key(replicas), {replicas, 4, 8}, DType::kFloat64);
}

Named EveryCase(const Array& x) {
  Named results;
  for (const auto& [name, f] : Cases()) {
    const auto [y, pullback] = Vjp(f, x);
    results[name] = y;
    results["d " + name] = pullback(Cos(y) * (AxisIndex("i") + 1));
  }
  return results;
}

Named EveryType(const Array& x) {
  Named results;
  for (int index = 0; index <= static_cast<int>(DType::kComplex128); ++index) {
    const auto dtype = static_cast<DType>(index);
    // Small whole numbers combine exactly in any order.
    Array y = Astype(Round(Clip(x * 2, -3, 3)), IsInteger(dtype) ? DType::kInt64 : dtype);
    if (IsInteger(dtype)) y = Astype(y * 40, dtype);
    if (IsFloating(dtype)) y = Where(x > 1.5, kNan, y);
    const std::string prefix = y.type().ToString() + " ";
    for (const Reduction op : {kSum, kProd, kMin, kMax}) {
      results[prefix + std::to_string(static_cast<int>(op))] = AllReduce(y, "i", {op});
    }
    results[prefix + "moved"] = AllGather(AllToAll(Ring(y), "i"), "i");
    results[prefix + "scattered"] = ReduceScatter(y, "i");
  }
  return results;
}

std::string Difference(const Named& got, const Named& expected, double tolerance) {
  std::string all = got.size() == expected.size() ? "" : "the names differ";
  for (const auto& [name, array] : expected) {
    const std::string one = Difference(got.at(name), array, tolerance);
    if (!one.empty()) all += name + ": " + one.substr(0, 200) + "\n";
  }
  return all;
}

}  // namespace tenzr::test
