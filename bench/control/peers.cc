// SPDX-License-Identifier: Apache-2.0
// Loading CasADi's code, and the linear algebra that a C++ user would write around it.

#include "peers.h"

#include <dlfcn.h>

#include <Eigen/Dense>

#include "../../examples/mpc/ilqr.h"

namespace control {
namespace {

template <int kRows, int kColumns = 1>
using Matrix =
    Eigen::Matrix<double, kRows, kColumns, kColumns == 1 ? Eigen::ColMajor : Eigen::RowMajor>;

template <int kRows, int kColumns = 1>
auto In(const double* data) {
  return Eigen::Map<const Matrix<kRows, kColumns>>(data);
}

using arm::kHorizon;

void Tick(const Call& step, const Call& linearize, const double** in, double** out) {
  Matrix<21> weights, target, points[kHorizon];
  weights << Matrix<7>::Constant(arm::kAngleWeight), Matrix<7>::Constant(arm::kSpeedWeight),
      Matrix<7>::Constant(arm::kTorqueWeight);
  target << In<14>(in[2]), In<7>(in[3]);
  Matrix<14, 21> jacobians[kHorizon];
  Matrix<7, 15> gains[kHorizon];
  Matrix<14> state = In<14>(in[0]);
  for (int64_t t = 0; t < kHorizon; ++t) {
    points[t] << state, In<7>(in[1] + 7 * t);
    linearize(std::array<const double*, 1>{points[t].data()}.data(),
              std::array{state.data(), jacobians[t].data()}.data());
  }
  const Matrix<14> last_weights = arm::kLastWeight * weights.head<14>();
  Matrix<14> slope = last_weights.cwiseProduct(state - target.head<14>());
  Matrix<14, 14> curvature = last_weights.asDiagonal();
  for (int t = kHorizon - 1; t >= 0; --t) {
    const Matrix<14, 21>& j = jacobians[t];
    const Matrix<21> gradient = weights.cwiseProduct(points[t] - target) + j.transpose() * slope;
    const Matrix<14, 21> inner = curvature * j;
    Matrix<21, 21> hessian = j.transpose() * inner;
    hessian.diagonal() += weights;
    Matrix<7, 15> right;
    right << hessian.bottomLeftCorner<7, 14>(), gradient.tail<7>();
    gains[t] = -hessian.bottomRightCorner<7, 7>().llt().solve(right);
    const Matrix<14, 15> change = hessian.bottomLeftCorner<7, 14>().transpose() * gains[t];
    slope = gradient.head<14>() + change.col(14);
    curvature = hessian.topLeftCorner<14, 14>() + change.leftCols<14>();
  }
  state = In<14>(in[0]);
  for (int64_t t = 0; t < kHorizon; ++t) {
    Matrix<21> point;
    point << state, points[t].tail<7>() + gains[t].col(14) +
                        gains[t].leftCols<14>() * (state - points[t].head<14>());
    Eigen::Map<Matrix<7>>(out[0] + 7 * t) = point.tail<7>();
    step(std::array<const double*, 1>{point.data()}.data(), std::array{state.data()}.data());
  }
}

}  // namespace

Call CasadiCall(const std::filesystem::path& folder, const std::string& name) {
  void* library = dlopen((folder / (name + ".so")).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto symbol = [&](const std::string& suffix) {
    return dlsym(library, (name + suffix).c_str());
  };
  using Count = long long;
  auto* function =
      reinterpret_cast<int (*)(const double**, double**, Count*, double*, int)>(symbol(""));
  Count ins = 0, outs = 0, integers = 0, reals = 0;
  reinterpret_cast<int (*)(Count*, Count*, Count*, Count*)>(symbol("_work"))(&ins, &outs, &integers,
                                                                             &reals);
  const Count num_in = reinterpret_cast<Count (*)()>(symbol("_n_in"))();
  // Scalar expressions need none of the work arrays.
  if (ins == num_in)
    return [function](const double** in, double** out) { function(in, out, nullptr, nullptr, 0); };
  // A function that calls others, and has one result here, uses the ends of the lists of pointers
  // too.
  return [=, all_in = std::vector<const double*>(ins), all_out = std::vector<double*>(outs),
          iw = std::vector<Count>(integers),
          w = std::vector<double>(reals)](const double** in, double** out) mutable {
    std::copy_n(in, num_in, all_in.begin());
    all_out[0] = out[0];
    function(all_in.data(), all_out.data(), iw.data(), w.data(), 0);
  };
}

Call CompiledSource(const std::filesystem::path& folder, const std::string& name) {
  std::filesystem::current_path(folder);
  const std::string shared = "./" + name + ".so";
  if (std::system(
          ("gcc -O2 -march=native -fPIC -shared " + name + ".c -lm -o " + shared).c_str()) != 0)
    throw std::runtime_error(name + ": cannot compile the source");
  using Listed = int(const double**, double**, void*);
  auto* function =
      reinterpret_cast<Listed*>(dlsym(dlopen(shared.c_str(), RTLD_NOW), (name + "_call").c_str()));
  struct alignas(64) Work {
    char bytes[1 << 22];
  };
  return [function, work = std::make_shared<Work>()](const double** in, double** out) {
    function(in, out, work.get());
  };
}

void EigenFilter(const double** in, double** out) {
  const Matrix<12, 12> f = In<12, 12>(in[2]);
  const Matrix<6, 12> h = In<6, 12>(in[3]);
  const Matrix<12> mean = f * In<12>(in[0]);
  const Matrix<12, 12> covariance =
      f * In<12, 12>(in[1]) * f.transpose() + 0.01 * Matrix<12, 12>::Identity();
  const Matrix<6, 12> seen = h * covariance;
  const Matrix<6, 6> spread = seen * h.transpose() + 0.1 * Matrix<6, 6>::Identity();
  const Matrix<12, 6> gain = spread.partialPivLu().solve(seen).transpose();
  Eigen::Map<Matrix<12>>{out[0]} = mean + gain * (In<6>(in[4]) - h * mean);
  Eigen::Map<Matrix<12, 12>>{out[1]} = covariance - gain * seen;
}

Call EigenTick(const std::filesystem::path& folder) {
  return [step = CasadiCall(folder, "arm_step"), linearize = CasadiCall(folder, "arm_linearized")](
             const double** in, double** out) { Tick(step, linearize, in, out); };
}

}  // namespace control
