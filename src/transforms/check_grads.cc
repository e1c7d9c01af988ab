// SPDX-License-Identifier: Apache-2.0
// Derivatives against central differences.

#include <cmath>
#include <random>

#include "tenzr/transforms/debug.h"
#include "transforms/derived.h"

namespace tenzr::detail {
namespace {

using Numbers = std::vector<std::complex<double>>;

// Every element of the arrays that can have a derivative.
Numbers NumbersOf(const Arrays& arrays) {
  Numbers numbers;
  for (const Array& array : arrays) {
    if (IsInexact(array.dtype()))
      numbers = Join(std::move(numbers), array.ToVector<std::complex<double>>());
  }
  return numbers;
}

class Checker {
 public:
  Checker(const CheckGradsOptions& options, const Arrays& involved) : options_(options) {
    int64_t bytes = 8;
    for (const Array& array : involved) {
      if (IsInexact(array.dtype())) bytes = std::min(bytes, SizeOf(RealOf(array.dtype())));
    }
    step_ = options.step.value_or(bytes == 8 ? 1e-5 : bytes == 4 ? 4e-3 : 0.1);
    tolerance_ = options.tolerance.value_or(bytes == 8 ? 1e-5 : bytes == 4 ? 1e-2 : 0.2);
  }

  // Checks the first derivatives of `f`, then treats each as a function to check in turn.
  void Check(const FlatFn& f, const Arrays& x, int order, const std::string& name) {
    if (order == 0) return;
    const Arrays direction = RandomLike(x);
    const Numbers expected = Differences(f, x, direction);
    if (options_.forward) {
      const FlatFn jvp = [&](const Arrays& at) { return JvpFlat(f, at, direction).second; };
      const Numbers got = NumbersOf(jvp(x));
      for (size_t i = 0; i < got.size(); ++i)
        Compare("Jvp" + name, got[i], expected[i], std::abs(expected[i]));
      Check(jvp, x, order - 1, " of Jvp" + name);
    }
    if (options_.reverse) {
      const Arrays weights = RandomLike(f(x));
      const FlatFn vjp = [&](const Arrays& at) {
        return LinearMap::Of(f, at).second.ApplyTransposed(weights);
      };
      const auto [want, scale] = Pairing(NumbersOf(weights), expected);
      Compare("Vjp" + name, Pairing(NumbersOf(vjp(x)), NumbersOf(direction)).first, want, scale);
      Check(vjp, x, order - 1, " of Vjp" + name);
    }
  }

 private:
  Arrays RandomLike(const Arrays& arrays) {
    Arrays random;
    for (const Array& array : arrays) {
      Numbers numbers(array.shape().NumElements());
      if (IsInexact(array.dtype())) {
        for (auto& number : numbers) number = {uniform_(engine_), uniform_(engine_)};
      }
      random.push_back(Astype(Array::From(numbers, array.shape()), array.dtype()));
    }
    return random;
  }

  Numbers Differences(const FlatFn& f, const Arrays& x, const Arrays& direction) const {
    const auto at = [&](double distance) {
      Arrays moved = x;
      for (size_t i = 0; i < x.size(); ++i) {
        if (IsInexact(x[i].dtype())) moved[i] += distance * direction[i];
      }
      return NumbersOf(f(moved));
    };
    Numbers slopes = at(step_);
    const Numbers behind = at(-step_);
    for (size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - behind[i]) / (2 * step_);
    return slopes;
  }

  // The real part of the sum of products, and the root of the sum of their squares.
  static std::pair<double, double> Pairing(const Numbers& a, const Numbers& b) {
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      sum += (a[i] * b[i]).real();
      squares += std::norm(a[i] * b[i]);
    }
    return {sum, std::sqrt(squares)};
  }

  void Compare(const std::string& name, std::complex<double> got, std::complex<double> expected,
               double scale) const {
    if (std::abs(got - expected) <= tolerance_ * std::max(scale, 1.0)) return;
    const auto text = [](std::complex<double> z) {
      return z.imag() == 0 ? Scalar(z.real()) : Scalar(z);
    };
    Fail("CheckGrads: {} gives {}, but finite differences give {} (step {}, tolerance {})", name,
         text(got), text(expected), step_, tolerance_);
  }

  const CheckGradsOptions& options_;
  double step_;
  double tolerance_;
  std::mt19937_64 engine_{1};
  std::uniform_real_distribution<double> uniform_{-1, 1};
};

}  // namespace

void CheckGradsFlat(const FlatFn& f, const Arrays& x, const CheckGradsOptions& options) {
  if (options.order < 1 || (!options.forward && !options.reverse)) {
    Fail("CheckGrads: there is nothing to check; it needs a mode and an order of at least 1");
  }
  Checker(options, Join(x, f(x))).Check(f, x, options.order, "");
}

}  // namespace tenzr::detail
