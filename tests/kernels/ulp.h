// SPDX-License-Identifier: Apache-2.0
// The error of real functions over their whole range, against long double.
#pragma once

#include <cmath>

#include "support/arrays.h"

namespace tenzr::test {

struct RealFunction {
  const char* name;
  Array (*op)(const Array&);
  long double (*exact)(long double);
};

inline std::vector<RealFunction> RealFunctions() {
  return {{"exp", Exp, expl},
          {"expm1", Expm1, expm1l},
          {"log", Log, logl},
          {"log1p", Log1p, log1pl},
          {"cbrt", Cbrt, cbrtl},
          {"sin", Sin, sinl},
          {"cos", Cos, cosl},
          {"tan", Tan, tanl},
          {"tanh", Tanh, tanhl},
          {"asin", Asin, asinl},
          {"acos", Acos, acosl},
          {"atan", Atan, atanl},
          {"sinh", Sinh, sinhl},
          {"cosh", Cosh, coshl},
          {"asinh", Asinh, asinhl},
          {"acosh", Acosh, acoshl},
          {"atanh", Atanh, atanhl},
          {"erf", Erf, erfl},
          {"erfc", Erfc, erfcl},
          {"rsqrt", Rsqrt, [](long double x) { return 1 / sqrtl(x); }},
          {"logistic", Sigmoid, [](long double x) { return 1 / (1 + expl(-x)); }}};
}

// Any bits, moderate values, the edges of overflow, and the neighbours of multiples of pi / 2.
template <class T>
std::vector<T> UlpSamples() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> samples = {Limits::quiet_NaN()};
  for (const T x : {T{0}, T{1}, Limits::denorm_min(), Limits::max(), Limits::infinity()}) {
    samples.insert(samples.end(), {x, -x});
  }
  std::mt19937_64 engine(1);
  constexpr int kEach = 2000;
  for (int i = 0; i < kEach; ++i) samples.push_back(std::bit_cast<T>(static_cast<Bits>(engine())));
  for (const double limit : {1.0, 4.0, 30.0, 110.0, 760.0, 30000.0}) {
    std::uniform_real_distribution<T> within(-limit, limit);
    for (int i = 0; i < kEach; ++i) samples.push_back(within(engine));
  }
  for (int i = 0; i < kEach; ++i) samples.push_back(static_cast<T>(engine() % 20000 * asinl(1)));
  return samples;
}

template <class T, class F>
double WorstUlp(const F& f, long double (*exact)(long double)) {
  static const std::vector<T> kSamples = UlpSamples<T>();
  const std::vector<T> got = f(Array::From(kSamples, {kSamples.size()})).template ToVector<T>();
  double worst = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const long double wanted = exact(kSamples[i]);
    const T rounded = static_cast<T>(wanted);
    if (got[i] == rounded && std::signbit(got[i]) == std::signbit(rounded)) continue;
    if (std::isnan(got[i]) && std::isnan(rounded)) continue;
    if (got[i] == rounded || !std::isfinite(got[i]) || !std::isfinite(rounded)) return INFINITY;
    const T size = std::abs(rounded);
    const T ulp = std::max(size - std::nextafter(size, T{0}), std::numeric_limits<T>::denorm_min());
    worst = std::max(worst, static_cast<double>(std::abs(got[i] - wanted) / ulp));
  }
  return worst;
}

}  // namespace tenzr::test
