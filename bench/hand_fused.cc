// SPDX-License-Identifier: Apache-2.0
// The limit for four programs: plain loops with derivatives worked out by hand, under fast-math.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "runner.h"

namespace bench {
namespace {

using tenzr::Array;

// The same memory for each call, so that no time goes into fresh pages.
std::span<float> Reused(int slot, int64_t size) {
  static std::vector<float> buffers[2];
  buffers[slot].resize(size);
  return buffers[slot];
}

Array Single(double value) { return Array(static_cast<float>(value)); }

Array Borrowed(std::span<const float> values, const tenzr::Shape& shape) {
  return Array::Borrow(values, shape);
}

// Each pair pulls on both bodies alike, so a body's gradient is a sum over its own row.
Arrays NbodyForces(const Arrays& in) {
  const int64_t n = in[0].shape().Dim(0);
  const float* bodies = in[0].View<float>().data();
  const std::span<float> grad = Reused(0, 3 * n);
  float* x = Reused(1, 3 * n).data();
  float* y = x + n;
  float* z = y + n;
  for (int64_t i = 0; i < 3 * n; ++i) x[i % 3 * n + i / 3] = bodies[i];
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int64_t i = 0; i < n; ++i) {
    float sum = 0, gx = 0, gy = 0, gz = 0;
#pragma omp simd reduction(+ : sum, gx, gy, gz)
    for (int64_t j = 0; j < n; ++j) {
      const float dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
      const float cube = inverse * inverse * inverse;
      sum += inverse;
      gx += dx * cube;
      gy += dy * cube;
      gz += dz * cube;
    }
    total += sum;
    grad[3 * i] = gx;
    grad[3 * i + 1] = gy;
    grad[3 * i + 2] = gz;
  }
  return {Single(-0.5 * total), Borrowed(grad, in[0].shape())};
}

// One row's loss. The row of the gradient holds the exponentials in between.
float NormSoftmaxRow(const float* x, const float* t, float* __restrict g, int64_t n) {
  const float share = 1 / static_cast<float>(n);
  float mean = 0, top = x[0], variance = 0, total = 0, loss = 0, slope = 0;
  for (int64_t j = 0; j < n; ++j) {
    mean += x[j];
    top = std::max(top, x[j]);
  }
  mean *= share;
  for (int64_t j = 0; j < n; ++j) variance += (x[j] - mean) * (x[j] - mean);
  const float scale = 1 / std::sqrt(variance * share + 1e-5F);
  for (int64_t j = 0; j < n; ++j) {
    g[j] = std::exp((x[j] - top) * scale);
    total += g[j];
    loss += g[j] * t[j];
  }
  loss /= total;
  for (int64_t j = 0; j < n; ++j) {
    g[j] *= (t[j] - loss) * (scale / total);
    slope += g[j] * (x[j] - mean);
  }
  // A softmax's gradient sums to zero, so the mean takes nothing from it.
  slope *= scale * scale * share;
  for (int64_t j = 0; j < n; ++j) g[j] -= slope * (x[j] - mean);
  return loss;
}

Arrays NormSoftmaxGrad(const Arrays& in) {
  const int64_t rows = in[0].shape().Dim(0);
  const int64_t n = in[0].shape().Dim(1);
  const float* x = in[0].View<float>().data();
  const float* t = in[1].View<float>().data();
  const std::span<float> grad = Reused(0, rows * n);
  double loss = 0;
#pragma omp parallel for reduction(+ : loss)
  for (int64_t i = 0; i < rows; ++i) loss += NormSoftmaxRow(x + i * n, t + i * n, &grad[i * n], n);
  return {Single(loss), Borrowed(grad, in[0].shape())};
}

// Two grids with a border of zeros take turns.
Arrays HeatStencil(const Arrays& in) {
  const int64_t n = in[0].shape().Dim(0);
  const int64_t row = n + 2;
  const float* start = in[0].View<float>().data();
  const std::span<float> result = Reused(0, n * n);
  float* from = Reused(1, 2 * row * row).data() + row + 1;
  float* to = from + row * row;
  for (int64_t i = 0; i < n; ++i) std::copy_n(start + i * n, n, from + i * row);
#pragma omp parallel firstprivate(from, to)
  for (int step = 0; step < 100; ++step) {
#pragma omp for
    for (int64_t i = 0; i < n; ++i) {
      const float* u = from + i * row;
#pragma omp simd
      for (int64_t j = 0; j < n; ++j) {
        to[i * row + j] = u[j] + 0.2F * (u[j + row] + u[j - row] + u[j + 1] + u[j - 1] - 4 * u[j]);
      }
    }
    std::swap(from, to);
  }
  for (int64_t i = 0; i < n; ++i) std::copy_n(from + i * row, n, &result[i * n]);
  return {Borrowed(result, in[0].shape())};
}

// The three derivatives go forward along each path, and sixteen paths run side by side.
Arrays AsianOptionGreeks(const Arrays& in) {
  constexpr int kPaths = 16;
  const auto spot = in[0].Item<float>(), vol = in[1].Item<float>(), rate = in[2].Item<float>();
  const int64_t paths = in[3].shape().Dim(0);
  const int64_t steps = in[3].shape().Dim(1);
  const float* shocks = in[3].View<float>().data();
  const float dt = 1 / static_cast<float>(steps);
  double payoff = 0, delta = 0, vega = 0, rho = 0;
#pragma omp parallel for reduction(+ : payoff, delta, vega, rho)
  for (int64_t first = 0; first < paths; first += kPaths) {
    float walk[kPaths] = {}, mean[kPaths] = {}, by_walk[kPaths] = {}, by_time[kPaths] = {};
    for (int64_t j = 0; j < steps; ++j) {
      const float time = static_cast<float>(j + 1) * dt;
#pragma omp simd
      for (int i = 0; i < kPaths; ++i) {
        walk[i] += std::sqrt(dt) * shocks[(first + i) * steps + j];
        const float term = dt * std::exp((rate - vol * vol / 2) * time + vol * walk[i]);
        mean[i] += term;
        by_walk[i] += term * walk[i];
        by_time[i] += term * time;
      }
    }
    for (int i = 0; i < kPaths; ++i) {
      const float pays = spot * mean[i] > 100 ? 1 : 0;
      payoff += pays * (spot * mean[i] - 100);
      delta += pays * mean[i];
      vega += pays * spot * (by_walk[i] - vol * by_time[i]);
      rho += pays * spot * by_time[i];
    }
  }
  const double factor = std::exp(-rate) / static_cast<double>(paths);
  return {Single(factor * payoff), Single(factor * delta), Single(factor * vega),
          Single(factor * (rho - payoff))};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const std::map<std::string, bench::Arrays (*)(const bench::Arrays&)> loops = {
      {"nbody_forces", bench::NbodyForces},
      {"norm_softmax_grad", bench::NormSoftmaxGrad},
      {"heat_stencil", bench::HeatStencil},
      {"asian_option_greeks", bench::AsianOptionGreeks}};
  std::vector<bench::Workload> fused;
  for (const bench::Workload& program : bench::Programs()) {
    if (!loops.contains(program.name)) continue;
    fused.push_back({program.name, loops.at(program.name), program.inputs});
  }
  return bench::Main(argc, argv, {}, fused);
}
