// SPDX-License-Identifier: Apache-2.0
// The scientific library by name.

#include "functions.h"

#include "../../examples/heston/model.h"

namespace bench {
namespace {

namespace tz = tenzr;
namespace special = tz::special;
namespace random = tz::random;
using tz::Array;
using X = const Arrays&;
using Table = std::map<std::string, std::function<Arrays(X)>>;

// The expression may give an array or a tree of them.
#define ADD(name, ...) table[name] = [](X x) { return tz::TreeLeaves(__VA_ARGS__); }

void AddSpecial(Table& table) {
  using Unary = Array (*)(const Array&);
  const std::pair<const char*, Unary> unary[] = {
      {"Ndtr", special::Ndtr},   {"Ndtri", special::Ndtri}, {"LogNdtr", special::LogNdtr},
      {"Erfcx", special::Erfcx}, {"Gamma", special::Gamma}, {"Logit", special::Logit},
      {"I0e", special::I0e},     {"I1e", special::I1e},     {"Erf", tz::Erf},
      {"Erfc", tz::Erfc},        {"ErfInv", tz::ErfInv},    {"Lgamma", tz::Lgamma},
      {"Digamma", tz::Digamma}};
  for (const auto& [name, f] : unary) table[name] = [f = f](X x) { return Arrays{f(x[0])}; };
  ADD("Gammainc", special::Gammainc(x[0], x[1]));
  ADD("Gammaincc", special::Gammaincc(x[0], x[1]));
  ADD("Betaln", special::Betaln(x[0], x[1]));
  ADD("Betainc", special::Betainc(x[0], x[1], x[2]));
  ADD("Xlogy", special::Xlogy(x[0], x[1]));
  ADD("Xlog1py", special::Xlog1py(x[0], x[1]));
}

// The parameters come first.
template <class Distribution>
void AddDistribution(Table& table, const std::string& name) {
  const auto made = [](X x) { return tz::detail::Rebuild(Distribution(), x); };
  if constexpr (requires { &Distribution::LogPdf; }) {
    table[name + ".Log"] = [=](X x) { return Arrays{made(x).LogPdf(x.back())}; };
  } else {
    table[name + ".Log"] = [=](X x) { return Arrays{made(x).LogPmf(x.back())}; };
  }
  if constexpr (requires { &Distribution::Cdf; }) {
    table[name + ".Cdf"] = [=](X x) { return Arrays{made(x).Cdf(x.back())}; };
    table[name + ".Ppf"] = [=](X x) { return Arrays{made(x).Ppf(x.back())}; };
  }
}

void AddDistributions(Table& table) {
  namespace stats = tz::stats;
  AddDistribution<stats::Normal>(table, "Normal");
  AddDistribution<stats::LogNormal>(table, "LogNormal");
  AddDistribution<stats::Exponential>(table, "Exponential");
  AddDistribution<stats::Gamma>(table, "Gamma");
  AddDistribution<stats::Beta>(table, "Beta");
  AddDistribution<stats::StudentT>(table, "StudentT");
  AddDistribution<stats::Poisson>(table, "Poisson");
  AddDistribution<stats::Binomial>(table, "Binomial");
  AddDistribution<stats::Dirichlet>(table, "Dirichlet");
  AddDistribution<stats::MultivariateNormal>(table, "MultivariateNormal");
}

random::Key KeyOf(X x) {
  return random::Key(tz::Astype(tz::Flatten(x.back())[0], tz::DType::kInt32));
}

void AddSamplers(Table& table) {
  ADD("random.Exponential", random::Exponential(KeyOf(x), x[0].shape(), x[0].dtype()));
  ADD("random.Gamma", random::Gamma(KeyOf(x), x[0], x[1].shape()));
  ADD("random.LogGamma", random::LogGamma(KeyOf(x), x[0], x[1].shape()));
  ADD("random.Beta", random::Beta(KeyOf(x), x[0], x[1], x[2].shape()));
  ADD("random.StudentT", random::StudentT(KeyOf(x), x[0], x[1].shape()));
  ADD("random.TruncatedNormal", random::TruncatedNormal(KeyOf(x), x[0], x[1], x[2].shape()));
  ADD("random.Poisson", random::Poisson(KeyOf(x), x[0], x[1].shape()));
  ADD("random.Binomial", random::Binomial(KeyOf(x), x[0], x[1], x[2].shape()));
  ADD("random.Dirichlet", random::Dirichlet(KeyOf(x), x[0], x[1].shape()));
  ADD("random.MultivariateNormal", random::MultivariateNormal(KeyOf(x), x[0], x[1], x[2].shape()));
  ADD("random.Choice", random::Choice(KeyOf(x), x[0].shape().Dim(0), x[1].shape(), {.p = x[0]}));
  ADD("random.Sobol",
      random::Sobol(KeyOf(x), x[0].shape().Dim(0), x[0].shape().Dim(1), x[0].dtype()));
}

void AddNumpy(Table& table) {
  using enum tz::ConvolveMode;
  ADD("Quantile", Arrays{tz::Quantile(x[0], x[1]), tz::Quantile(x[0], x[1], 1, {.keepdims = true}),
                         tz::NanQuantile(x[0], x[1], {0, 2}),
                         tz::Percentile(x[0], 30, 0, {.method = tz::QuantileMethod::kNearest}),
                         tz::NanMedian(x[0], -1)});
  ADD("Cov", Arrays{tz::Cov(x[0]), tz::Cov(x[0], {.rowvar = false, .ddof = 0}), tz::Cov(x[0][0]),
                    tz::Corrcoef(x[0]), tz::Corrcoef(x[0][0], x[0][1])});
  ADD("Histogram", Arrays{tz::Histogram(x[0], x[1]),
                          tz::Histogram(x[0], x[1], {.weights = x[2], .density = true})});
  ADD("Bincount",
      Arrays{tz::Bincount(x[0], 7), tz::Bincount(x[0], 7, {.weights = x[1](tz::kAll, 0)}),
             tz::SegmentSum(x[1], x[0], 7)});
  ADD("Nan", Arrays{tz::NanSum(x[0], 1), tz::NanProd(x[0], 1), tz::NanMean(x[0], 1),
                    tz::NanVar(x[0], 1, {.ddof = 1}), tz::NanStd(x[0], 1), tz::NanMax(x[0], 1),
                    tz::NanMin(x[0], 1), tz::NanArgMax(x[0], 0), tz::NanArgMin(x[0]),
                    tz::NanCumSum(x[0], 1), tz::NanCumProd(x[0])});
  ADD("Nonzero", tz::Nonzero(x[0], {.size = 20}));
  ADD("Unique", std::tuple{tz::Unique(x[0], {.size = 12}), tz::UniqueAll(x[0], {.size = 4}),
                           tz::IsIn(x[0], x[1])});
  ADD("Polynomials",
      Arrays{tz::Polyfit(x[0], x[1], 3), tz::Polyval(x[2], x[0]), tz::Vander(x[0], 4)});
  ADD("Trapezoid",
      Arrays{tz::Trapezoid(x[1], x[0], 0), tz::Trapezoid(x[1]), tz::Trapezoid(x[1], 0.5)});
  ADD("Convolve", Arrays{tz::Convolve(x[0], x[1]), tz::Convolve(x[0], x[1], {kSame}),
                         tz::Convolve(x[0], x[1], {kValid})});
  ADD("Matrices", Arrays{tz::linalg::MatrixPower(x[0], 5), tz::linalg::MatrixPower(x[0], -2),
                         tz::linalg::MatrixRank(x[0]), tz::Vecdot(x[0], x[0][0])});
  ADD("Eig", tz::linalg::Eig(x[0]));
}

void AddGeometry(Table& table) {
  using tz::interpolate::CubicSpline, tz::interpolate::Ends;
  ADD("CubicSpline", Arrays{CubicSpline::Fit(x[0], x[1])(x[2]),
                            CubicSpline::Fit(x[0], x[1], {Ends::kNatural})(x[2], 1),
                            CubicSpline::Fit(x[0], x[1], {Ends::kClamped})(x[2], 2)});
  ADD("Pchip", tz::interpolate::Pchip::Fit(x[0], x[1])(x[2]));
  ADD("RotationExp", tz::spatial::RotationExp(x[0]));
  ADD("RotationLog", tz::spatial::RotationLog(x[0]));
  ADD("PoseExp", tz::spatial::PoseExp(x[0]));
  ADD("PoseLog", tz::spatial::PoseLog(x[0]));
  ADD("QuaternionToMatrix", tz::spatial::QuaternionToMatrix(x[0]));
  ADD("MatrixToQuaternion", tz::spatial::MatrixToQuaternion(x[0]));
}

// The prices of a book of calls, and their slopes for strike, maturity and volatility.
Arrays BlackScholesBook(X x) {
  const auto total = [](X terms) {
    const Array prices = heston::BlackCall(terms[0], terms[1], terms[2]);
    return std::pair{tz::Sum(prices), prices};
  };
  const auto [value, slopes] = tz::ValueAndGrad(total)(x);
  return tz::TreeLeaves(std::pair{value.second, slopes});
}

}  // namespace

const Table& ScienceFunctions() {
  static const Table kTable = [] {
    Table table = {{"black_scholes", BlackScholesBook}};
    ADD("heston", heston::Call({x[0][0], x[0][1], x[0][2], x[0][3], x[0][4]}, x[1], x[2]));
    for (const auto add : {AddSpecial, AddDistributions, AddSamplers, AddNumpy, AddGeometry})
      add(table);
    return table;
  }();
  return kTable;
}

}  // namespace bench
