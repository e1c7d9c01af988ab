// SPDX-License-Identifier: Apache-2.0
// Bundle adjustment: a templated camera model, a sparse Jacobian, and Eigen's sparse Cholesky.

#include <tenzr/eigen.h>
#include <tenzr/number.h>

#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>
#include <cstdio>

#include "../plot.h"

namespace tz = tenzr;
using tz::Array;

constexpr int kCameras = 24, kPoints = 600, kViewsOfPoint = 6, kSteps = 12;
constexpr double kFocalLength = 500, kPixelNoise = 0.5;

// Written as for Ceres, with no thought of Tenzr. A camera is the vector part of a quaternion whose
// scalar part is 1, and then a translation.
template <class T>
void Project(const T* camera, const T* point, T* pixel) {
  using Vector = Eigen::Matrix<T, 3, 1>;
  Eigen::Quaternion<T> turn(T(1), camera[0], camera[1], camera[2]);
  turn.coeffs() /= turn.norm();
  const Vector seen = turn * Eigen::Map<const Vector>(point) + Eigen::Map<const Vector>(camera + 3);
  pixel[0] = kFocalLength * seen.x() / seen.z();
  pixel[1] = kFocalLength * seen.y() / seen.z();
}

// Where each view sees its point. `x` holds the cameras and then the points.
Array Pixels(const Array& x) {
  const std::vector<Array> parts = tz::Split(x, {6 * kCameras});
  const Array views = Array::Arange(kPoints * kViewsOfPoint),
              point = tz::FloorDivide(views, kViewsOfPoint);
  const Array camera = (point + 3 * (views % kViewsOfPoint)) % kCameras;
  const auto project = [](const Array& pose, const Array& place) {
    std::array<tz::Number, 2> pixel;
    Project(tz::ToNumbers(pose).data(), tz::ToNumbers(place).data(), pixel.data());
    return tz::FromNumbers(pixel);
  };
  return tz::Flatten(tz::Vmap(project)(tz::Reshape(parts[0], {-1, 6})[camera],
                                       tz::Reshape(parts[1], {-1, 3})[point]));
}

// Takes the path of the plot.
int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
    throw tz::Error("usage: bundle_adjustment [PLOT.svg]");
  const tz::DefaultFloat precise(tz::DType::kFloat64);
  const auto noise = [](int seed, const tz::Shape& shape) {
    return tz::random::Normal(tz::random::Key(seed), shape);
  };
  const Array cameras = 0.3 * noise(0, {kCameras, 6}) + Array::From<double>({0, 0, 0, 0, 0, 10});
  const Array truth = tz::Concatenate({tz::Flatten(cameras), noise(1, {3 * kPoints})});
  const Array measured = Pixels(truth) + kPixelNoise * noise(2, {2 * kPoints * kViewsOfPoint});
  Array x = truth + 0.1 * noise(3, truth.shape());

  const auto residuals = tz::Jit([&](const Array& at) { return Pixels(at) - measured; });
  const auto jacobian = tz::SparseJacobian(residuals, x);
  const auto values = tz::Jit(jacobian);
  std::printf("jacobian: %zu entries in %ld passes\n", jacobian.pattern().rows.size(),
              jacobian.num_passes());

  // Levenberg and Marquardt's method. The damping also fixes the scene's free position and scale.
  const auto error_at = [&](const Array& at) {
    return tz::Sqrt(tz::Mean(tz::Square(residuals(at)))).Item<double>();
  };
  std::vector<double> errors = {error_at(x)};
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> cholesky;
  double damping = 1e-2;
  for (int step = 0; step < kSteps; ++step) {
    const Eigen::SparseMatrix<double> j = tz::ToEigenSparse(jacobian.pattern(), values(x));
    const Eigen::VectorXd gradient = j.transpose() * tz::ToEigen<Eigen::VectorXd>(residuals(x));
    const Eigen::VectorXd move =
        cholesky.setShift(0, 1 + damping).compute(j.transpose() * j).solve(gradient);
    const Array trial = x - tz::FromEigen(move);
    const bool falls = error_at(trial) < errors.back();
    if (falls) x = trial;
    damping *= falls ? 0.2 : 10;
    errors.push_back(error_at(x));
  }
  std::printf("error in pixels: %.3f at first, %.3f at last\n", errors[0], errors.back());

  const std::string path = argc > 1 ? argv[1] : "bundle_adjustment.svg";
  const Array steps = Array::Arange(kSteps + 1.0), digits = tz::Log10(Array::From(errors));
  plot::Figure figure;
  figure.Chart("The logarithm of the mean error in pixels", "step", steps, digits);
  figure.Line(steps, digits, plot::kBlue);
  figure.Dots(steps, digits, plot::kBlue);
  figure.Save(path);
  std::printf("wrote %s\n", path.c_str());
} catch (const tz::Error& error) {
  std::fprintf(stderr, "bundle_adjustment: %s\n", error.what());
  return 1;
}
