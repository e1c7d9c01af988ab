// SPDX-License-Identifier: Apache-2.0
// Saves what uses of linalg and fft give, and prints the JAX expression that each must equal.

#include <iostream>

#include "support/arrays.h"
#include "tenzr/fft/fft.h"
#include "tenzr/linalg/linalg.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// `a` is square, `t` tall and `w` wide, each a batch of two; `b` is one matrix and `v` a vector.
#define CASE(jax, ...)                                                   \
  Case {                                                                 \
    jax, [](A a, A t, A w, A b, A v) { return TreeLeaves(__VA_ARGS__); } \
  }

namespace tenzr::test {
namespace {

using A = const Array&;
namespace la = linalg;

struct Case {
  const char* jax;
  Arrays (*f)(A a, A t, A w, A b, A v);
};

Array Gram(A x) { return Matmul(x, Conj(SwapAxes(x, -1, -2))); }

// Free of the vectors' phases.
Arrays Sizes(Arrays arrays) { return TreeMap(Abs, arrays); }

// clang-format off
const Case kCases[] = {
    CASE("la.cholesky(gram(w) + 0.01 * a[:, :3, :3])", la::Cholesky(Gram(w) + 0.01 * a(kAll, Slice{0, 3}, Slice{0, 3}))),
    CASE("expm(a), expm(9 * a[0])", std::pair{la::Expm(a), la::Expm(9 * a[0])}),
    CASE("la.solve(gram(jnp.tril(a[0])), b)", la::CholeskySolve(a[0], b)),
    CASE("la.solve(jnp.diag(a[0, 0, 1:], -1) + jnp.diag(0.01 * a[0, 1]) + jnp.diag(a[0, 2, :-1], 1), b)",
         la::SolveTridiagonal(a(0, 0), 0.01 * a(0, 1), a(0, 2), b)),
    CASE("la.cholesky(gram(w), upper=True)", la::Cholesky(Gram(w), {.upper = true})),
    CASE("la.solve(a, b), la.solve(a, v), la.solve(a[0], t)", std::tuple{la::Solve(a, b), la::Solve(a, v), la::Solve(a[0], t)}),
    CASE("triangular(a, t), triangular(a[0], v, 'C', True, True)",
         std::pair{la::SolveTriangular(a, t),
                   la::SolveTriangular(a[0], v, {.lower = true, .transpose = true, .conjugate = true, .unit_diagonal = true})}),
    CASE("la.inv(a), la.det(a), la.slogdet(a)", std::tuple{la::Inv(a), la::Det(a), la::Slogdet(a)}),
    CASE("la.det(w[..., :3]), la.det(b[:2])", std::pair{la::Det(w(kEllipsis, Slice{0, 3})), la::Det(b[Slice{0, 2}])}),
    CASE("la.qr(a), la.qr(t), la.qr(w)", std::tuple{la::Qr(a), la::Qr(t), la::Qr(w)}),
    CASE("la.qr(t, 'complete')", la::Qr(t, {.full_matrices = true})),
    CASE("sizes(la.eigh(a)), la.eigvalsh(a)", std::pair{Sizes(TreeLeaves(la::Eigh(a))), la::Eigvalsh(a)}),
    CASE("la.eigvalsh(jnp.triu(a, 1) + jnp.triu(a, 1).mT.conj())", la::Eigvalsh(Triu(a, 1), {.upper = true, .symmetrize = false})),
    CASE("sizes(la.svd(a)), la.svdvals(w)", std::pair{Sizes(TreeLeaves(la::Svd(a))), la::Svdvals(w)}),
    CASE("sizes(la.svd(t, False)), sizes(la.svd(w, False))",
         std::pair{Sizes(TreeLeaves(la::Svd(t, {false}))), Sizes(TreeLeaves(la::Svd(w, {false})))}),
    CASE("la.pinv(t), la.pinv(w), la.pinv(gram(t), rtol=1e-5)", std::tuple{la::Pinv(t), la::Pinv(w), la::Pinv(Gram(t), {1e-5})}),
    CASE("lstsq(t[0], b), lstsq(w[0], b[:3])", std::pair{la::Lstsq(t[0], b), la::Lstsq(w[0], b[Slice{0, 3}])}),
    CASE("la.norm(t), la.norm(t, axis=1, keepdims=True), la.norm(t, 'nuc', (2, 0))",
         std::tuple{la::Norm(t), la::Norm(t, 1, {.keepdims = true}), la::Norm(t, {2, 0}, {.nuclear = true})}),
    CASE("[la.norm(v, p) for p in (0, 1, 2, 3, -1.5, inf, -inf)]",
         TreeMap([&](A p) { return la::Norm(v, kAll, {.ord = p.Item<double>()}); }, Unstack(F64({0, 1, 2, 3, -1.5, kInf, -kInf})))),
    CASE("[la.norm(t, p, (2, 1), True) for p in (1, -1, 2, -2, inf, -inf)]",
         TreeMap([&](A p) { return la::Norm(t, {2, 1}, {.ord = p.Item<double>(), .keepdims = true}); }, Unstack(F64({1, -1, 2, -2, kInf, -kInf})))),
    CASE("la.trace(t), la.trace(w, offset=1)", std::pair{la::Trace(t), la::Trace(w, 1)}),

    CASE("fft.fft(t), fft.ifft(t, 7, 1, 'ortho'), fft.fft(v, 43, norm='forward')",
         std::tuple{fft::Fft(t), fft::Ifft(t, {7, 1, fft::Norm::kOrtho}), fft::Fft(v, {.n = 43, .norm = fft::Norm::kForward})}),
    CASE("fft.rfft(w.real), fft.rfft(w.real, 4, 0), fft.irfft(t), fft.irfft(w, 5, norm='forward')",
         std::tuple{fft::Rfft(Real(w)), fft::Rfft(Real(w), {4, 0}), fft::Irfft(t), fft::Irfft(w, {.n = 5, .norm = fft::Norm::kForward})}),
    CASE("fft.hfft(w), fft.ihfft(w.real, norm='ortho'), fft.ihfft(v.real, 4)",
         std::tuple{fft::Hfft(w), fft::Ihfft(Real(w), {.norm = fft::Norm::kOrtho}), fft::Ihfft(Real(v), {4})}),
    CASE("fft.fft2(t), fft.ifft2(t, (4, 4)), fft.rfft2(t.real, axes=(2, 0)), fft.irfft2(t)",
         std::tuple{fft::Fft2(t), fft::Ifft2(t, {{4, 4}}), fft::Rfft2(Real(t), {.axes = {2, 0}}), fft::Irfft2(t)}),
    CASE("fft.fftn(t), fft.ifftn(t, (2, 6), (1, 2)), fft.rfftn(t.real, norm='ortho'), fft.irfftn(t, (3, 3), (1, 0))",
         std::tuple{fft::Fftn(t), fft::Ifftn(t, {{2, 6}}), fft::Rfftn(Real(t), {.norm = fft::Norm::kOrtho}), fft::Irfftn(t, {{3, 3}, {1, 0}})}),
    CASE("fft.fftshift(t), fft.ifftshift(t, 1)", std::pair{fft::FftShift(t), fft::IfftShift(t, 1)}),
    CASE("v * fft.fftfreq(5, 0.1), v[:4] * fft.fftfreq(4), v * fft.rfftfreq(8, 2)",
         std::tuple{v * fft::FftFreq(5, 0.1, DType::kFloat64), v[Slice{0, 4}] * fft::FftFreq(4), v * fft::RfftFreq(8, 2)}),
};
// clang-format on

// A scalar that every element of every result matters to.
Array Loss(const Arrays& results) {
  Array total(0.0);
  for (const Array& y : results) {
    const Array weights = Array::Arange(y.shape().NumElements(), DType::kFloat64) * 5 % 7 - 2.5;
    total += Sum(weights * Flatten(Real(y) + 0.5 * Imag(y)));
  }
  return total;
}

void SaveAll(const std::string& prefix, const Arrays& arrays) {
  for (size_t i = 0; i < arrays.size(); ++i) {
    io::SaveNpy(prefix + "_" + std::to_string(i) + ".npy", arrays[i]);
  }
}

void SaveCases(const std::string& folder, DType dtype) {
  std::mt19937_64 engine(5);
  Arrays inputs;
  for (const Shape& shape :
       {Shape{2, 5, 5}, Shape{2, 5, 3}, Shape{2, 3, 5}, Shape{5, 2}, Shape{5}}) {
    inputs.push_back(RandomArray(engine, shape, dtype));
  }
  SaveAll(folder + "/in", inputs);
  for (size_t i = 0; i < std::size(kCases); ++i) {
    const auto f = [&](const Arrays& x) { return kCases[i].f(x[0], x[1], x[2], x[3], x[4]); };
    SaveAll(folder + "/" + std::to_string(i),
            TreeLeaves(
                std::pair{f(inputs), Grad([&](const Arrays& x) { return Loss(f(x)); })(inputs)}));
    std::cout << kCases[i].jax << "\n";
  }
}

}  // namespace
}  // namespace tenzr::test

// Takes a folder, and "real" or "complex".
int main(int, char** argv) {
  using enum tenzr::DType;
  tenzr::test::SaveCases(argv[1], std::string(argv[2]) == "real" ? kFloat64 : kComplex128);
}
