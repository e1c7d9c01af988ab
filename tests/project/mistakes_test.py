# SPDX-License-Identifier: Apache-2.0
# Misuse at compile time gets one readable error, from g++ and from clang.

import functools
import os
import re
import shutil
import subprocess

import pytest
from conftest import COMPILER, PRELUDE

# The mistakes are compiled together. A compiler reports a template's instance once, so each mistake
# needs types of its own: a lambda or a local struct.
DECLARATIONS = """#include <list>
using A = const Array&;
using Two = std::pair<Array, Array>;
struct Model { Array w, b; TENZR_FIELDS(w, b); };
Array Loss(const Model& model, A x);
template <class T> T Cube(T x);
extern Array x;
extern Model model;
#define ONE [](A a) { return a; }
#define TWO [](A a, A) { return a; }
#define LOSS [](const Model& m, A) { return m.w; }
#define PLAIN struct S { Array a; } s; const auto f = [](const S& s) { return s.a; }
"""

# A part of the message, and the programs that must get it.
MISTAKES = {
    "fewer arguments than it takes": [
        "tz::Jit(TWO)(x);",
        "tz::Jit(TWO).Compile(x);",
        "tz::Vmap(TWO)(x);",
        "tz::Pmap(TWO)(x);",
        "tz::Checkpoint(TWO)(x);",
        "tz::Trace(TWO, x);",
        "Model g = tz::Grad(LOSS)(model);",
        "auto [loss, g] = tz::ValueAndGrad(Loss)(model); g.w + loss;",
        "auto [y, dy] = tz::Jvp(TWO, x, x);",
        "auto [y, back] = tz::Vjp(TWO, x); back(y) + 1;",
        "tz::Linearize(TWO, x);",
        "tz::JacFwd(TWO)(x) + 1;",
        "tz::Hessian(TWO)(x);",
        "tz::Grad(tz::Sum)(x);",
        "tz::Jit(tz::Grad(LOSS))(model).w;",
        "tz::Jit(tz::Vmap(tz::Grad(TWO)))(x);",
        "auto [a, b] = tz::Jit([](A a, A b) { return Two{a, b}; })(x);",
    ],
    "more arguments than it takes": [
        "tz::Jit(tz::Sin)(x, x);",
        "auto [a, b] = tz::Grad<0, 1>(ONE)(x, x);",
        "tz::Vmap(std::function<Array(A)>())(x, x);",
        "tz::distributed::Jit(ONE)(x, x);",
    ],
    "cannot be called with these arguments": [
        "tz::Jit(LOSS)(x, model);",
        "tz::Vmap([](auto a, auto) { return a; })(x);",
    ],
    "reference that is not const": [
        "tz::Jit([](Model& m) { m.w += 1; })(model);",
        "tz::Grad([](Array& a) { return a; })(x);",
        "tz::Scan([](Array& c, A a) { return Two{c, a}; }, x, x);",
        "tz::While(ONE, [](Array& a) { a += 1; }, x);",
    ],
    "takes a C++ number where it is given an Array": [
        "tz::Grad([](double a) { return a * a; })(x);",
        "tz::Vmap([](float a) { return a * a; })(x);",
        "tz::For(0, 3, [](int, A a) { return a; }, x);",
        "tz::solve::Ode([](double, A y) { return y; }, x, x);",
    ],
    "takes an Array where it is given C++ numbers": [
        "tz::Jit(ONE)(2.0);",
        "tz::Grad(TWO)(x, 2);",
        "tz::Vmap(ONE)(std::vector<float>{1, 2});",
        "tz::Scan([](A c, A a) { return Two{c, a}; }, x, std::vector<float>{1, 2});",
        "tz::Cond(x, ONE, ONE, 2.0);",
    ],
    "not Grad(Loss(w))": [
        "tz::Grad(Loss(model, x))(model, x);",
        "tz::Grad(tz::Sin(x))(x);",
        "tz::Vmap(x + 1)(x, x);",
    ],
    "takes one function and gives another": [
        *(
            f"tz::{name}(ONE, x);"
            for name in "Grad ValueAndGrad Jit Checkpoint ValueAndJacFwd".split()
        ),
        *(f"tz::{name}(TWO, x, x);" for name in "Vmap Pmap JacFwd JacRev Hessian".split()),
    ],
    "Choose an argument with Grad<1>(f)": ["tz::Grad(TWO, 1)(x, x);"],
    "a bare number is static": ["tz::Jit(ONE, {.static_argnums = {1}});", 'tz::Jit(ONE, "cpu");'],
    "{.in_axes = ": ["tz::Vmap(ONE, 1)(x);"],
    "overloaded or a template": ["tz::Grad(Cube);", "tz::Jit(Cube);", "tz::Vjp(Cube, x);"],
    "takes one x": [
        "tz::Vjp(TWO, x, x);",
        "tz::Jvp(ONE, x);",
        "tz::Jvp(ONE, x, 1.0);",
        "tz::Linearize(TWO, x, x);",
    ],
    "must hold an Array: pass Array(2.0f)": [
        "tz::Grad([](float a) { return a * a; })(2.0f);",
        "tz::Grad(ONE)(2.0);",
        "tz::Jvp(ONE, 2, 1);",
        "tz::Vjp(ONE, std::vector<float>{});",
        "tz::JacRev(ONE)(std::array<double, 2>{});",
    ],
    "beyond those passed": ["tz::Grad<1>(ONE)(x);"],
    "returns a C++ number": [
        "Array g = tz::Grad([](A) { return 1.0; })(x);",
        "tz::Jit(tz::ValueAndGrad([](A a) { return a.Item<float>(); }))(x);",
        "tz::Vjp([](A a) { return a.Item<float>(); }, x).second(1.0f);",
        "tz::Jvp([](A a) { return a.ToVector<float>(); }, x, x);",
        "tz::JacFwd([](A a) { return a.Item<double>(); })(x);",
    ],
    "returns an Array or std::pair": [
        "tz::Grad([](A) {})(x);",
        "tz::Grad([](A a) { return std::tuple{a, a}; })(x);",
    ],
    "or the result to be one Array": ["tz::JacRev([](auto m) { return m; })(model);"],
    "This type is not a tree": [
        "PLAIN; tz::Jit(f)(s);",
        "PLAIN; tz::Grad(f)(s).a;",
        "PLAIN; tz::Vmap(f)(s);",
        "PLAIN; tz::Trace(f, s);",
        "PLAIN; tz::Jvp(f, s, s);",
        "PLAIN; tz::Jit(tz::Grad(f))(s);",
        "PLAIN; tz::Jit([](A a) { return S{a}; })(x);",
        "PLAIN; tz::Scan([](S c, A a) { return std::pair{c, a}; }, s, x);",
        "PLAIN; tz::While(f, [](S c) { return c; }, s);",
        "PLAIN; tz::Cond(x, f, f, s);",
        "PLAIN; tz::TreeMap(tz::Sin, s);",
        "PLAIN; tz::optim::Adam().Init(s);",
        'PLAIN; tz::io::Save("", s);',
        "PLAIN; struct T { std::vector<S> v; TENZR_FIELDS(v); }; tz::Jit([](T) {})(T{});",
    ],
    "std::tuple{} stands for nothing": ["tz::Jit([](A a, auto) { return a; })(x, nullptr);"],
    "A pointer is not a tree": ["tz::Jit([](const Model* m) { return m->w; })(&model);"],
    "A function is not a tree": ["tz::Jit([](auto f, A a) { return f(a); })(ONE, x);"],
    "This container is not a tree": ["tz::TreeLeaves(std::list<Array>());"],
    "Convert it with FromEigen": ["struct M { using PlainObject = M; }; tz::TreeLeaves(M());"],
    "Finish it with Set": ["tz::Jit([](A a) { return a.At(0); })(x);"],
    "cannot be copied": ["tz::Jit([](const auto& m) { return m->w; })(std::make_unique<Model>());"],
    "not std::tie": ["tz::TreeLeaves(std::tie(x));"],
    "references or const": ["struct S { const Array a; TENZR_FIELDS(a); }; tz::TreeLeaves(S{});"],
    "must list every field": [
        "struct S { Array a, b; TENZR_FIELDS(a); }; tz::TreeLeaves(S{});",
        "struct S { S() {} Array a, b; TENZR_FIELDS(a); }; tz::TreeLeaves(S{});",
        "struct S : Model { Array c; }; tz::TreeLeaves(S{});",
        "struct S : Model { Array c, d; TENZR_FIELDS(w, b, c); }; tz::TreeLeaves(S{});",
        "struct S : tz::nn::Linear { float rate; }; tz::TreeLeaves(S{});",
        "struct B { Array a; bool b; TENZR_FIELDS(a, b); }; struct S : B { bool c; };"
        " tz::TreeLeaves(S{});",
        "struct B { B() {} Array a; TENZR_FIELDS(a); }; struct S : B { Array c; };"
        " tz::TreeLeaves(S{});",
    ],
    "keys of a map": ["tz::TreeLeaves(std::map<std::pair<int, int>, Array>{});"],
    "an Array for each tree": ["tz::TreeMap(ONE, x, x);"],
    "state must hold an Array": [
        "tz::For(0, 2, [](A, int n) { return n; }, 0);",
        "tz::While(ONE, ONE, 0.0f);",
        "tz::Scan([](A c, A a) { return Two{c, a}; }, 0.0, x);",
    ],
    "Scan calls f(carry, x)": ["tz::Scan(ONE, x, x);", "tz::Scan(LOSS, x, model);"],
    "must return std::pair{carry, y}": [
        "auto [carry, ys] = tz::Scan(TWO, x, x);",
        "tz::Scan([](A c, A a) { return std::tuple{c, a, a}; }, x, x);",
        "tz::Scan([](A c, A) { return std::pair{c, nullptr}; }, x, x);",
        "tz::Scan([](A c, A) { return std::pair{c, std::nullopt}; }, x, x);",
    ],
    "one init and one xs": ["tz::Scan(TWO, x);"],
    "both bounds": ["tz::For(3, TWO, x);"],
    "branches as one argument": ["tz::Switch(0, ONE, ONE, x);"],
    "return the carry first": ["tz::Scan([](Model m, A a) { return std::pair{a, m}; }, model, x);"],
    "calls test(state)": [
        "tz::While(TWO, ONE, x);",
        "tz::While([](A) {}, ONE, x);",
        "tz::While(x, ONE, x);",
    ],
    "calls body(state)": ["tz::While(ONE, TWO, x);", "tz::While(ONE, [](A) { return 1.0; }, x);"],
    "calls body(i, state)": [
        "tz::For(0, 3, ONE, x);",
        "tz::For(0, 3, [](A, A) {}, x);",
        "tz::For(0, 3, [](A a, auto) { return std::pair{a, 0.5}; }, std::pair{x, 0});",
    ],
    "a function of all the operands": [
        "tz::Cond(x, ONE, ONE);",
        "tz::Cond(x, ONE, TWO, x);",
        "tz::Cond(x, 1.0, 2.0);",
        "tz::Cond(x, x, x, x);",
        "tz::Switch(0, std::vector{tz::Cos}, x, x);",
    ],
    "must return the same C++ type": [
        "tz::Cond(x, ONE, [](A) { return 1; }, x);",
        "tz::Switch(0, std::tuple{ONE, [](A) { return 1; }}, x);",
        "tz::Cond(x, [] { return 0; }, [] { return 0.5; });",
        "tz::Cond(x, [] { return std::optional(0); }, [] { return std::optional(0.5); });",
        "tz::Cond(x, [] { return std::optional(0); }, [] { return 0.5; });",
        "tz::AssociativeScan(ONE, x);",
        "tz::solve::Cg([](A) { return 1.0; }, x);",
    ],
    "Ode calls f(t, y)": ["tz::solve::Ode(ONE, x, x);"],
    "std::pair{y, residuals}": ['tz::CustomVjp("", tz::Sin, tz::Sin, tz::Atan2)(x);'],
    "a tuple of primals": ['tz::CustomJvp("", tz::Sin, tz::plax::Mul)(x);'],
    "Lbfgs needs a loss": [
        "(void)tz::optim::Lbfgs().Update(x, [](A) { return 1; }, {});",
        "(void)tz::optim::Lbfgs().Minimize(x, [](A) { return 1; });",
    ],
    "as array.View<T>()": ["tz::Workspace w; tz::CompiledFunction().Run(w, {x}, {});"],
    "must be writable": ["tz::Workspace w; tz::CompiledFunction().Run(w, {}, {std::vector{1}});"],
    "a = a.At(i).Set(x)": ["x[0] = x;", "x(0, 1) = 2.0;", "x.At(0) = 2;"],
    "write a = Array(0.0f)": ["x = 0;", "model.w = 0.5;"],
    "a = a.At(i).Add(x)": ["x[0] += 1;"],
    "Write a & b": ["(x > 0) && (x < 1);"],
    "Write a | b": ["(x > 0) || true;"],
    "Name the type to read": ["x.Item();", "x.ToVector();"],
}
CASES = [(message, code) for message, programs in MISTAKES.items() for code in programs]

# Programs that a check made too early, or too strictly, would refuse.
ALLOWED = """
struct Late {
  Array w;
  Array Apply(A a) const { return w * a; }
  Array Run() const { return tz::Jit(&Late::Apply)(*this, w) + tz::Vmap(&Late::w)(*this); }
  void Loop() const { tz::Scan([](Late c, A a) { return std::pair{c, a}; }, *this, w); }
};
TENZR_TREE(Late, w);
struct Node { Array value; std::vector<Node> children; TENZR_FIELDS(value, children); };
struct Tag {};
struct Renamed : Model {};
struct Scaled : Model { Array c; bool d; TENZR_FIELDS(w, b, c, d); };
struct Twice : Tag, Model { Model other; TENZR_FIELDS(w, b, other); };
struct Doubled : Model { Model other; TENZR_FIELDS(w, b, other); };
void Checkpoint(const std::string& path, A weights);
template <class F> Array Hessian(const F& f, A a) { return tz::Hessian(f)(a); }
void Allowed() {
  Checkpoint("path", x);
  Hessian(ONE, x);
  tz::TreeLeaves(std::tuple<Renamed, Scaled, Twice, Doubled>());
  x = {};
  [[maybe_unused]] const auto jit = &tz::Jit<Array (*)(A)>;
  tz::Jit([](const Node& node) { return node.value; })(Node{});
  tz::Jit([](A a, std::string_view, int n = 1) { return a * n; })(x, "text");
  tz::Jit([n = 0](A) mutable { return ++n; }, tz::JitOptions{})(x);
  tz::Vmap([](A) {}, {.in_axes = {0}})(x);
  tz::Grad([](A a, const std::unique_ptr<int>&) { return a; })(x, std::make_unique<int>());
  tz::While([](A) { return false; }, ONE, x);
  tz::Cond(x, [] {}, [] {});
  static_assert(!std::is_assignable_v<Array, Array> && !std::is_assignable_v<Array&, double>);
}
"""

COMPILERS = {"c++": [], "clang++-19": ["-ferror-limit=0"]}


def compile_with(compiler, source, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    command = [compiler, *COMPILER[1:], *COMPILERS[compiler], *flags, "-fsyntax-only", "-xc++", "-"]
    source = PRELUDE + DECLARATIONS + source
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, input=source, capture_output=True, text=True, env=environment)


@functools.cache
def reports(compiler):
    """The lines that the compiler prints for each case, which is a file of its own by name."""
    source = "".join(
        f'#line 1 "case{i}.cc"\nvoid Case{i}() {{ {code} }}\n' for i, (_, code) in enumerate(CASES)
    )
    # An error's report starts at the line that says where it is, or else at the error itself.
    groups, has_error = [[]], False
    for line in compile_with(compiler, source, "-w").stderr.splitlines():
        if "-fdiagnostics-all-candidates" in line:  # A note of g++ 16, outside any report.
            continue
        if has_error and re.search(r"^In file included|^\S+ (In|At) |: error: ", line):
            groups, has_error = [*groups, []], False
        has_error |= ": error: " in line
        groups[-1].append(line)
    found = [[] for _ in CASES]
    for group in groups:
        text = "\n".join(group)
        # clang names only the type that is not a tree, so that goes to a case that waits for it.
        waiting = [i for i, (message, _) in enumerate(CASES) if message in text and not found[i]]
        cases = re.findall(r"case(\d+)\.cc", text) or waiting
        assert cases, text
        found[int(cases[0])] += group
    return found


@pytest.mark.parametrize("case", range(len(CASES)), ids=[code for _, code in CASES])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_mistake_gets_one_short_error(compiler, case):
    lines = reports(compiler)[case]
    first, *others = [line for line in lines if ": error: " in line]
    assert CASES[case][0] in first, "\n".join(lines)
    # clang goes on to check a call of a deleted function.
    sequels = "non-pod-varargs|object type 'auto'|reference to overloaded function"
    sequels += "|cannot pass initializer list to variadic function"
    assert all(re.search(sequels, line) for line in others), others
    steps = [line for line in lines if re.match(r"\S+:\d+:\d+: ", line)]
    assert len(steps) <= 15, "\n".join(lines)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_checks_refuse_nothing_that_works(compiler):
    result = compile_with(compiler, ALLOWED, "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    assert result.returncode == 0, result.stderr
