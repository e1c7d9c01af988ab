// SPDX-License-Identifier: Apache-2.0
// Uses of the array functions. An explicit type on JAX's side marks a documented difference.

#include "ops/cases.h"

#include "tenzr/ops/ravel.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CASE_OF(kinds, jax, ...)                                                           \
  Case {                                                                                   \
    jax, #__VA_ARGS__, [](A a, A b, A c, A i, A j) -> Array { return __VA_ARGS__; }, kinds \
  }
#define CASE(jax, ...) CASE_OF("biufc", jax, __VA_ARGS__)
#define REAL(jax, ...) CASE_OF("biuf", jax, __VA_ARGS__)
#define FLOAT(jax, ...) CASE_OF("f", jax, __VA_ARGS__)

namespace tenzr::test {
namespace {

using A = const Array&;
using random::Key;

// A value that is sometimes NaN or infinite.
Array Odd(A a, A i) { return Where(i == 0, kNan, Where(i == 1, kInf, Where(i == -1, -kInf, a))); }

}  // namespace

// clang-format off
std::vector<Case> AllCases() {
  return {
      // Operators.
      CASE("a + b", a + b), CASE("a - b", a - b), CASE("a * b", a * b), CASE("a / 2", a / 2),
      CASE_OF("iufc", "a / b", a / b),  // For booleans, XLA makes 0 / 0 zero.
      REAL("a % b", a % b), CASE("-a", -a), CASE("~a", ~a), CASE("logical_not(a)", !a),
      CASE("(a & b) ^ (a | c)", (a & b) ^ (a | c)), CASE("a + i", a + i), CASE("2 * a + 0.5", 2 * a + 0.5),
      CASE("stack([a < b, a <= b, a > b, a >= b, a == b, a != b])", Stack({a < b, a <= b, a > b, a >= b, a == b, a != b})),
      CASE("a << 2", ShiftLeft(a, 2)), CASE("a >> 1", ShiftRight(a, 1)),

      // Elementwise.
      CASE("exp(a)", Exp(a)), CASE("exp2(a)", Exp2(a)), CASE("expm1(a)", Expm1(a)),
      CASE("log(a)", Log(a)), CASE("log2(a)", Log2(a)), CASE("log10(a)", Log10(a)), CASE("log1p(a)", Log1p(a)),
      CASE("sqrt(a)", Sqrt(a)), CASE("lax.rsqrt(a)", Rsqrt(a)), REAL("cbrt(a)", Cbrt(a)),
      CASE("sin(a)", Sin(a)), CASE("cos(a)", Cos(a)), CASE("tan(a)", Tan(a)), CASE("tanh(a)", Tanh(a)),
      CASE("asin(a)", Asin(a)), CASE("acos(a)", Acos(a)), CASE("atan(a)", Atan(a)),
      CASE("sinh(a)", Sinh(a)), CASE("cosh(a)", Cosh(a)), CASE("asinh(a)", Asinh(a)),
      CASE("acosh(a + 3)", Acosh(a + 3)), CASE("atanh(a)", Atanh(a)),
      REAL("special.erf(a)", Erf(a)), REAL("special.erfc(a)", Erfc(a)), FLOAT("special.erfinv(a / 2)", ErfInv(a / 2)),
      FLOAT("special.gammaln(a + 3)", Lgamma(a + 3)), FLOAT("special.digamma(a + 3)", Digamma(a + 3)),
      CASE("nn.sigmoid(a)", Sigmoid(a)), CASE("reciprocal(a)", Reciprocal(a)), CASE_OF("fc", "angle(a)", Angle(a)),
      REAL("atan2(a, b)", Atan2(a, b)), REAL("hypot(a, b)", Hypot(a, b)), REAL("logaddexp(a, b)", LogAddExp(a, b)),
      REAL("copysign(a, b)", CopySign(a, b)), CASE("abs(a)", Abs(a)), REAL("sign(a)", Sign(a)),
      REAL("ceil(a)", Ceil(a)), REAL("floor(a)", Floor(a)), REAL("trunc(a)", Trunc(a)), CASE("round(a)", Round(a)),
      REAL("nn.relu(a)", Relu(a)), CASE("square(a)", Square(a)), CASE("real(a)", Real(a)), CASE("imag(a)", Imag(a)),
      CASE("conj(a)", Conj(a)), FLOAT("nan_to_num(odd(a, i))", NanToNum(Odd(a, i))),
      CASE("a ** 3", Pow(a, 3)), CASE_OF("fc", "a ** -2", Pow(a, -2)), CASE("abs(a) ** abs(b)", Pow(Abs(a), Abs(b))),
      REAL("remainder(a, 3)", Remainder(a, 3)), REAL("a // b", FloorDivide(a, b)),
      REAL("maximum(a, b)", Maximum(a, b)), REAL("minimum(a, 1)", Minimum(a, 1)), REAL("clip(a, b, 1)", Clip(a, b, 1)),
      CASE("where(i, a, b)", Where(i, a, b)), CASE("a.astype(bool)", Astype(a, DType::kBool)),
      REAL("a.astype(int16)", Astype(a, DType::kInt16)), CASE("a.astype(complex64)", Astype(a, DType::kComplex64)),
      CASE("stack([isfinite(a), isnan(a), isinf(a)])", Stack({IsFinite(a), IsNan(a), IsInf(a)})),
      FLOAT("isinf(odd(a, i)) + 2 * isnan(odd(a, i)).astype(int32)", IsInf(Odd(a, i)) + 2 * IsNan(Odd(a, i))),
      REAL("signbit(a)", Signbit(a)), CASE("isclose(a, b, atol=0.7)", IsClose(a, b, {.atol = 0.7})),
      CASE("array([allclose(a, a), allclose(a, b), array_equal(a, a), array_equal(a, b)])",
           Array::From<bool>({AllClose(a, a), AllClose(a, b), ArrayEqual(a, a), ArrayEqual(a, b)})),
      CASE("stack([logical_and(a, i), logical_or(a, i), logical_xor(a, i)])", Stack({LogicalAnd(a, i), LogicalOr(a, i), LogicalXor(a, i)})),

      // Reductions.
      CASE("narrow(sum(c, (0, 2), keepdims=True))", Sum(c, {0, 2}, {.keepdims = true})), CASE("narrow(prod(a, 0))", Prod(a, 0)),
      REAL("max(c, 1)", Max(c, 1)), REAL("min(a)", Min(a)), CASE("any(a, 1)", Any(a, 1)), CASE("all(a, 0)", All(a, 0)),
      CASE("count_nonzero(a, 1).astype(int32)", CountNonzero(a, 1)), CASE("mean(c, -1)", Mean(c, -1)),
      CASE("var(a, 0, ddof=1)", Var(a, 0, {.ddof = 1})), CASE("std(c)", Std(c)), REAL("nn.logsumexp(a, 1)", LogSumExp(a, 1)),
      REAL("argmax(a, keepdims=True).astype(int32)", ArgMax(a, kAll, {true})), REAL("argmin(c, 1).astype(int32)", ArgMin(c, 1)),
      CASE("cumsum(widen(a))", CumSum(a)), CASE("cumprod(widen(a), 1)", CumProd(a, 1)), REAL("median(c, (0, 1))", Median(c, {0, 1})),
      REAL("lax.cummax(c, 2, reverse=True)", CumMax(c, 2, {.reverse = true})), REAL("lax.cummin(a, 0)", CumMin(a, 0)),

      // Making and rearranging.
      CASE("stack([zeros_like(a), ones_like(a), full_like(a, 3), full((3, 4), b)])",
           Stack({ZerosLike(a), OnesLike(a), FullLike(a, 3), Array::Full({3, 4}, b)})),
      CASE("eye(2, 3, dtype=a.dtype) + zeros(3, a.dtype) * ones(3, a.dtype)",
           Array::Eye(2, 3, a.dtype()) + Array::Zeros({3}, a.dtype()) * Array::Ones({3}, a.dtype())),
      CASE_OF("iuf", "arange(9, 2, -3, dtype=a.dtype)", Array::Arange(9, 2, -3, a.dtype())),
      FLOAT("arange(0.5, 2, 0.4, dtype=float32)", Array::Arange(0.5, 2, 0.4)),
      CASE_OF("if", "zeros((0, 3), dtype=a.dtype)", Array::Empty({0, 3}, a.dtype())),
      CASE_OF("if", "linspace(-2, 5, 4, dtype=a.dtype)", Array::Linspace(-2, 5, 4, a.dtype())),
      CASE("c.reshape(-1, 6)", Reshape(c, {-1, 6})), CASE("a.flatten()", Flatten(a)), FLOAT("c.T", Transpose(c)),
      FLOAT("transpose(c, (1, -1, 0))", Transpose(c, {1, -1, 0})), FLOAT("swapaxes(c, 0, -1)", SwapAxes(c, 0, -1)),
      FLOAT("moveaxis(c, 0, -1)", MoveAxis(c, 0, -1)), CASE("broadcast_to(b, (2, 1, 4))", BroadcastTo(b, {2, 1, 4})),
      FLOAT("squeeze(expand_dims(a, (-1, 0, 2)), 2)", Squeeze(ExpandDims(a, {-1, 0, 2}), 2)), CASE("flip(c, (0, 2))", Flip(c, {0, 2})),
      CASE("roll(a, -5) + roll(a, 2, 0)", Roll(a, -5) + Roll(a, 2, 0)), CASE("tile(a, (2, 1, 3))", Tile(a, {2, 1, 3})),
      CASE("repeat(a, 2, 0)", Repeat(a, 2, 0)), CASE("tril(c, -1)", Tril(c, -1)), CASE("triu(a, 2)", Triu(a, 2)),
      CASE("stack([diag(b, -1), diag(b, 1)])", Stack({Diag(b, -1), Diag(b, 1)})), CASE("diag(a, 2)", Diag(a, 2)),
      CASE("diagonal(c, -1, 2, 0)", Diagonal(c, -1, 2, 0)), CASE("concatenate([a, i], -1)", Concatenate({a, i}, -1)),
      FLOAT("unstack(c, axis=1)[2]", Unstack(c, 1)[2]), FLOAT("split(a, 2, 1)[1]", Split(a, 2, 1)[1]),
      FLOAT("split(b, [1, 3])[1]", Split(b, {1, 3})[1]), CASE("diff(a, 2)", Diff(a, 2)),
      FLOAT("stack(meshgrid(b, b[:2]))", Stack(Meshgrid({b, b[Slice{.stop = 2}]}))),
      FLOAT("stack(meshgrid(b, b[:2], indexing='ij'))", Stack(Meshgrid({b, b[Slice{.stop = 2}]}, {true}))),
      CASE("pad(a, ((1, 0), (0, 2)), constant_values=b[0])", Pad(a, {{1, 0}, {0, 2}}, {.value = b[0]})),
      FLOAT("pad(a, 7, 'reflect')", Pad(a, 7, {PadMode::kReflect})), FLOAT("pad(a, 5, 'wrap')", Pad(a, 5, {PadMode::kWrap})),
      FLOAT("pad(a, 2, 'edge')", Pad(a, 2, {PadMode::kEdge})), CASE("ravel_pytree((a, b))[0]", Ravel(std::pair{a, b}).first),

      // Indexing.
      CASE("c[-1, :, None, 1::2]", c(-1, kAll, kNewAxis, Slice{1, {}, 2})), FLOAT("c[..., 9:-9:-3]", c(kEllipsis, Slice{9, -9, -3})),
      FLOAT("a[2:1]", a[Slice{2, 1}]), CASE("a[i]", a[i]), FLOAT("c[:, j, j]", c(kAll, j, j)), FLOAT("c[j, :, j]", c(j, kAll, j)),
      FLOAT("c[0, 1:, i]", c(0, Slice{1}, i)), FLOAT("c[::-1, i, 1:3]", c(Slice{.step = -1}, i, Slice{1, 3})),
      FLOAT("c[:, j, None, 2]", c(kAll, j, kNewAxis, 2)), FLOAT("c[None, :, j[0], ::-2]", c(kNewAxis, kAll, j[0], Slice{.step = -2})),
      FLOAT("c[:, mask]", c(kAll, i > 0)), FLOAT("a.at[mask].set(b[0])", a.At(i > 0).Set(b[0])),
      CASE("take(c, i, 2)", Take(c, i, 2)), FLOAT("take(a, j)", Take(a, j)), CASE("take_along_axis(a[:1], i, 1)", TakeAlongAxis(a[Slice{.stop = 1}], i, 1)),
      CASE("a.at[j].set(b)", a.At(j).Set(b)), CASE("b.at[i].add(a)", b.At(i).Add(a)), CASE("a.at[1].multiply(b)", a.At(1).Mul(b)),
      REAL("b.at[i].min(a)", b.At(i).Min(a)), REAL("c.at[j, ::-2].max(b)", c.At(j, Slice{.step = -2}).Max(b)),
      FLOAT("c.at[j, 1:, j].set(b[:2])", c.At(j, Slice{1}, j).Set(b[Slice{.stop = 2}])), FLOAT("a.at[::2, 1].add(3)", a.At(Slice{.step = 2}, 1).Add(3)),

      // Products and order.
      CASE("c @ a.T", Matmul(c, Transpose(a))), FLOAT("a.T @ c", Matmul(Transpose(a), c)), FLOAT("b @ b", Matmul(b, b)),
      FLOAT("c @ a.T", Astype(MatmulAs(DType::kFloat64, c, Transpose(a)), a.dtype())),
      FLOAT("b @ c.mT", Matmul(b, SwapAxes(c, 1, 2))), FLOAT("c[:, None] @ c.mT", Matmul(c(kAll, kNewAxis), SwapAxes(c, 1, 2))),
      CASE("dot(a, c.mT)", Dot(a, SwapAxes(c, 1, 2))), CASE("outer(a, b)", Outer(a, b)), CASE("kron(a, b)", Kron(a, b)),
      CASE("tensordot(a, c, ((1, 0), (2, 1)))", Tensordot(a, c, {1, 0}, {2, 1})), CASE_OF("iufc", "cross(a.T, b[1:])", Cross(Transpose(a), b[Slice{1}])),
      CASE("einsum('bij,j,ik->kb', c, b, a)", Einsum("bij,j,ik->kb", c, b, a)), FLOAT("einsum('...j,kj', c, a)", Einsum("...j,kj", c, a)),
      FLOAT("einsum('bii->ib', c[..., :3])", Einsum("bii->ib", c(kEllipsis, Slice{.stop = 3}))),
      FLOAT("einsum('i..., ij -> ...', a[:1], a)", Einsum("i..., ij -> ...", a[Slice{.stop = 1}], a)),
      CASE("sort(c, 1, descending=True)", Sort(c, 1, {.descending = true})), CASE("argsort(a).astype(int32)", ArgSort(a)),
      REAL("lax.top_k(a, 2)[0]", TopK(a, 2).first), REAL("lax.top_k(a, 3)[1]", TopK(a, 3).second),
      REAL("searchsorted(sort(b), c)", SearchSorted(Sort(b), c)),
      FLOAT("searchsorted(sort(odd(a, i), None), odd(a, i), 'right')", SearchSorted(Sort(Odd(a, i), kAll), Odd(a, i), {Side::kRight})),
      FLOAT("interp(c, sort(b), a[0])", Interp(c, Sort(b), a[0])),

      // Neural-network functions.
      FLOAT("nn.softplus(a)", nn::Softplus(a)), FLOAT("nn.softmax(c, 1)", nn::Softmax(c, 1)), FLOAT("nn.log_softmax(a)", nn::LogSoftmax(a)),
      CASE("nn.one_hot(i, 2, dtype=a.dtype)", nn::OneHot(i, 2, a.dtype())),
      FLOAT("-sum(nn.log_softmax(a) * nn.one_hot(i[:, 0], 4, dtype=a.dtype), 1)", nn::CrossEntropy(a, i(kAll, 0))),

      // Random numbers.
      CASE_OF("u", "random.key_data(random.split(random.fold_in(random.key(7), 99), 3))", random::Split(random::FoldIn(Key(7), 99), 3).data()),
      CASE_OF("iu", "random.key_data(random.key(a[0, 0]))", Key(a(0, 0)).data()),
      CASE_OF("u", "random.bits(key, (3, 5), a.dtype)", random::Bits(Key(7), {3, 5}, a.dtype())),
      FLOAT("random.uniform(key, (9, 4), a.dtype, b, 3)", random::Uniform(Key(7), {9, 4}, {a.dtype(), b, 3})),
      FLOAT("random.normal(key, (200,), a.dtype)", random::Normal(Key(7), {200}, a.dtype())),
      CASE_OF("iu", "random.randint(key, (9, 4), b, 100, a.dtype)", random::RandInt(Key(7), {9, 4}, b, 100, a.dtype())),
      CASE_OF("iu", "random.randint(key, (30,), -2000000000, 2000000000, a.dtype)", random::RandInt(Key(7), {30}, -2000000000, 2000000000, a.dtype())),
      FLOAT("random.bernoulli(key, abs(b).astype(promote_types(b.dtype, float32)), (9, 4))", random::Bernoulli(Key(7), Abs(b), {9, 4})),
      FLOAT("random.categorical(key, c.astype(promote_types(c.dtype, float32)), 1, (5, 2, 4)).astype(int32)", random::Categorical(Key(7), c, {1, Shape{5, 2, 4}})),
      CASE_OF("b", "random.permutation(key, 2000)", random::Permutation(Key(7), 2000)),
      FLOAT("random.permutation(key, c, 2)", random::Permutation(Key(7), c, 2)),
  };
}
// clang-format on

}  // namespace tenzr::test
