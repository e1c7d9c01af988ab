// SPDX-License-Identifier: Apache-2.0
// The methods' coefficients, which are those of Hairer, Norsett and Wanner, "Solving Ordinary
// Differential Equations".

#include "solve/ode_methods.h"

#include <map>

#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

using Weights = std::vector<double>;

Array Combined(const Weights& weights, const Arrays& stages) {
  Array sum;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] != 0) sum = Plus(sum, weights[i] * stages[i]);
  }
  return sum;
}

Sample SampleAt(const Span& span, double share, const Array& y) {
  const Array t = span.time(share);
  return {FullLike(t, share), {t, y}};
}

constexpr double kGamma = 0.25;

Array RodasMatrix(const Field& f, const Span& span, const Array& y) {
  const Array t = span.time(0);
  const Array jacobian = WithJacobian([&](const Array& at) { return f(t, at); }, y).second;
  return Array::Eye(y.shape().Dim(0), y.dtype()) - kGamma * span.h * jacobian;
}

}  // namespace

Array Curve::At(const Array& u) const {
  const Array v = 1 - u;
  return y0 + u * (c[0] + v * (c[1] + u * (c[2] + v * c[3])));
}

Array Curve::RiseAt(const Array& u) const {
  return c[0] + (1 - 2 * u) * (c[1] + 2 * u * (1 - u) * c[3]) + u * (2 - 3 * u) * c[2];
}

Array DefectOf(const Field& f, const Span& span, const Curve& curve, const Array& u) {
  const Array share = Astype(u, span.h.dtype());
  return span.h * f(span.time(u), curve.At(share)) - curve.RiseAt(share);
}

std::function<Array(const Array&)> StiffFilter(const Field& f, const Span& span, const Array& y) {
  return [lu = plax::Lu(RodasMatrix(f, span, y))](const Array& defects) {
    const Array columns = Take(Transpose(defects), lu[2], 0);
    const Array half =
        linalg::SolveTriangular(lu[0], columns, {.lower = true, .unit_diagonal = true});
    return Transpose(linalg::SolveTriangular(lu[0], half));
  };
}

OdeStep DormandPrince(const Field& f, const Span& span, const Array& y, const Array& slope) {
  const std::pair<double, Weights> tableau[] = {
      {1.0 / 5, {1.0 / 5}},
      {3.0 / 10, {3.0 / 40, 9.0 / 40}},
      {4.0 / 5, {44.0 / 45, -56.0 / 15, 32.0 / 9}},
      {8.0 / 9, {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729}},
      {1, {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656}},
      {1, {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}}};
  const Weights error = {71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                         -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
  const Weights bend = {-12715105075.0 / 11282082432,  0,
                        87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                        701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                        69997945.0 / 29380423};
  const Array& h = span.h;
  Arrays k = {slope};
  std::vector<Sample> samples;
  Array change;
  for (const auto& [share, weights] : tableau) {
    change = h * Combined(weights, k);
    const Point& point = samples.emplace_back(SampleAt(span, share, y + change)).point;
    k.push_back(f(point.t, point.y));
  }
  const Array lead = h * slope - change;
  return {samples.back().point.y,
          k.back(),
          {h * Combined(error, k)},
          {y, {change, lead, change - h * k.back() - lead, h * Combined(bend, k)}},
          samples};
}

OdeStep Rodas(const Field& f, const Span& span, const Array& y, const Array& slope) {
  struct Stage {
    double share, of_time;
    Weights to_state, to_side;
  };
  const Weights fifth = {1.221224509226641, 6.019134481288629, 12.53708332932087,
                         -0.6878860361058950};
  const Stage stages[] = {
      {0.386, -0.1043, {1.544}, {-5.6688}},
      {0.21,
       0.1035,
       {0.9466785280815826, 0.2557011698983284},
       {-2.430093356833875, -0.2063599157091915}},
      {0.63,
       -0.0362,
       {3.314825187068521, 2.896124015972201, 0.9986419139977817},
       {-0.1073529058151375, -9.594562251023355, -20.47028614809616}},
      {1, 0, fifth, {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160}},
      {1,
       0,
       Join(fifth, Weights{1}),
       {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
        -6.058818238834054}}};
  const Weights lead = {10.12623508344586, -7.487995877610167, -34.80091861555747,
                        -7.992771707568823, 1.025137723295662};
  const Weights bend = {-0.6762803392801253, 6.087714651680015, 16.43084320892478,
                        24.76722511418386, -6.594389125716872};
  const Array &h = span.h, t = span.time(0), matrix = RodasMatrix(f, span, y);
  const Array drift = h * Jvp([&](const Array& when) { return f(when, y); }, t, OnesLike(t)).second;
  // A compiler merges the factorisations.
  const auto solved = [&](const Array& side) { return linalg::Solve(matrix, kGamma * side); };
  Arrays k = {solved(h * (slope + kGamma * drift))};
  std::multimap<double, Array> states;
  Array change;
  for (const auto& [share, of_time, to_state, to_side] : stages) {
    change = Combined(to_state, k);
    const Array at = states.emplace(share, y + change)->second;
    k.push_back(solved(h * (f(span.time(share), at) + of_time * drift) + Combined(to_side, k)));
  }
  change += k.back();
  const Array end = states.emplace(1, y + change)->second;
  OdeStep step = {end,
                  f(span.time(1), end),
                  {k.back()},
                  {y, {change, Combined(lead, k), Combined(bend, k), ZerosLike(y)}}};
  // A very stiff component ends right after a step of any size, so the estimate there says nothing
  // of the output in between. That is checked by how well the curve obeys f at two inner points.
  for (const double u : {0.25, 0.75}) {
    states.emplace(u, step.curve.At(FullLike(h, u)));
    step.errors.push_back(solved(DefectOf(f, span, step.curve, FullLike(t, u))));
  }
  for (const auto& [share, state] : states) step.samples.push_back(SampleAt(span, share, state));
  return step;
}

}  // namespace tenzr::solve
