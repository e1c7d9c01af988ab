// SPDX-License-Identifier: Apache-2.0
// The exponentials and logarithms of rotations and poses.

// Each factor in these maps, such as sin(angle) / angle, is a smooth function of the squared angle
// s. Near 0 it is a power series in s, so no root is taken there, and every derivative is right.
// The formulas are written on the components, which compile to straight-line code.

#include "tenzr/spatial/spatial.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/element_op.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::spatial {
namespace {

using Arrays = std::vector<Array>;
using A = const Array&;

// f(components), where both are in row-major order and have the batch's axes.
Array OnComponents(const char* op, A x, const Ints& from, const Ints& to,
                   Arrays (*f)(const Arrays&)) {
  const int64_t batch_rank = x.shape().Rank() - std::ssize(from);
  if (batch_rank < 0 || Part(x.shape().Dims(), batch_rank) != from)
    Fail("{}: expected the last axes {}, got {}", op, Shape(from), x.type());
  const Ints batch = Part(x.shape().Dims(), 0, batch_rank);
  return InReals(op, {x}, [&](const Arrays& in) {
    return plax::Reshape(
        Stack(f(Unstack(plax::Reshape(in[0], Join(batch, Ints{Product(from)})), -1)), -1),
        Join(batch, to));
  });
}

Array SquaredLength(const Arrays& v) { return v[0] * v[0] + v[1] * v[1] + v[2] * v[2]; }
Arrays CrossOf(const Arrays& a, const Arrays& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// The sum of term(k) (-s)^k, over half as many terms for float32.
Array Series(A s, int count, const std::function<double(int)>& term) {
  if (s.dtype() == DType::kFloat32) count = (count + 1) / 2 + 1;
  Array sum = FullLike(s, term(count - 1));
  for (int k = count - 2; k >= 0; --k) sum = term(k) - s * sum;
  return sum;
}

// With the angle t: sin(t) / t, (1 - cos t) / t^2 and (t - sin t) / t^3, and what the inverse
// needs.
class Factors {
 public:
  explicit Factors(A s)
      : is_small_(s < 1), small_(Where(is_small_, s, 0)), large_(Where(is_small_, 1, s)) {
    const Array half = Sqrt(large_) / 2, ratio = Sin(half) / half;
    far_sine_ = ratio * Cos(half);
    far_versine_ = Square(ratio) / 2;
  }

  Array Sine() const {
    return Chosen(far_sine_, [](int k) { return 1 / std::tgamma(2 * k + 2); });
  }
  Array Versine() const {
    return Chosen(far_versine_, [](int k) { return 1 / std::tgamma(2 * k + 3); });
  }
  Array SineRest() const {
    return Chosen((1 - far_sine_) / large_, [](int k) { return 1 / std::tgamma(2 * k + 4); });
  }
  // (1 - t cot(t / 2) / 2) / t^2.
  Array OfInverse() const {
    return Chosen((far_versine_ - far_sine_ / 2) / large_,
                  [](int k) { return (k + 1) / std::tgamma(2 * k + 5); }) /
           Versine();
  }

 private:
  Array Chosen(A far, double (*term)(int)) const {
    return Where(is_small_, Series(small_, 10, term), far);
  }

  Array is_small_, small_, large_, far_sine_, far_versine_;
};

// I + a K + b K^2, where K is the cross product with v: as a matrix, and times a vector.
Arrays Rodrigues(const Arrays& v, A a, A b) {
  const Array xy = b * v[0] * v[1], xz = b * v[0] * v[2], yz = b * v[1] * v[2];
  const auto diagonal = [&](int i, int j) { return 1 - b * (v[i] * v[i] + v[j] * v[j]); };
  return {diagonal(1, 2), xy - a * v[2], xz + a * v[1], xy + a * v[2], diagonal(0, 2),
          yz - a * v[0],  xz - a * v[1], yz + a * v[0], diagonal(0, 1)};
}

Arrays Turned(const Arrays& v, const Operand& a, A b, Arrays x) {
  const Arrays once = CrossOf(v, x), twice = CrossOf(v, once);
  for (int i = 0; i < 3; ++i) x[i] += a * once[i] + b * twice[i];
  return x;
}

// Each row of 4 q q^T is a multiple of the quaternion. That with the largest diagonal element loses
// no digits (S. Shepperd, 1978). It is given with w >= 0.
Arrays ScaledQuaternion(const Arrays& r) {
  const Array xy = r[1] + r[3], xz = r[2] + r[6], yz = r[5] + r[7], xw = r[7] - r[5],
              yw = r[2] - r[6], zw = r[3] - r[1];
  const Arrays rows[] = {{1 + r[0] - r[4] - r[8], xy, xz, xw},
                         {xy, 1 - r[0] + r[4] - r[8], yz, yw},
                         {xz, yz, 1 - r[0] - r[4] + r[8], zw}};
  Arrays q = {xw, yw, zw, 1 + r[0] + r[4] + r[8]};
  Array largest = q[3];
  for (int i = 0; i < 3; ++i) {
    const Array is_larger = rows[i][i] > largest;
    largest = Where(is_larger, rows[i][i], largest);
    for (int j = 0; j < 4; ++j) q[j] = Where(is_larger, rows[i][j], q[j]);
  }
  const Array sign = Where(q[3] < 0, -1, OnesLike(q[3]));
  for (Array& part : q) part *= sign;
  return q;
}

// With t = tan(angle / 2), the vector is 2 atan(t) / t times the quaternion's over w.
Arrays LogOfMatrix(const Arrays& r) {
  const Arrays q = ScaledQuaternion(r);
  const Array s = SquaredLength(q), is_small = 16 * s < Square(q[3]);
  const Array inverse = 1 / Where(is_small, q[3], 1), length = Sqrt(Where(is_small, 1, s));
  const Array near = inverse * Series(Where(is_small, s, 0) * Square(inverse), 15,
                                      [](int k) { return 1.0 / (2 * k + 1); });
  const Array factor = 2 * Where(is_small, near, Atan2(length, q[3]) / length);
  return {factor * q[0], factor * q[1], factor * q[2]};
}

}  // namespace

Array RotationExp(const Array& v) {
  return OnComponents("RotationExp", v, {3}, {3, 3}, [](const Arrays& v) {
    const Factors factors(SquaredLength(v));
    return Rodrigues(v, factors.Sine(), factors.Versine());
  });
}

Array RotationLog(const Array& r) {
  return OnComponents("RotationLog", r, {3, 3}, {3}, LogOfMatrix);
}

Array PoseExp(const Array& twist) {
  return OnComponents("PoseExp", twist, {6}, {4, 4}, [](const Arrays& v) {
    const Factors factors(SquaredLength(v));
    const Array versine = factors.Versine(), zero = ZerosLike(v[0]);
    const Arrays r = Rodrigues(v, factors.Sine(), versine),
                 t = Turned(v, versine, factors.SineRest(), Part(v, 3));
    return Arrays{r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1],
                  r[6], r[7], r[8], t[2], zero, zero, zero, OnesLike(zero)};
  });
}

Array PoseLog(const Array& pose) {
  return OnComponents("PoseLog", pose, {4, 4}, {6}, [](const Arrays& m) {
    const Arrays v = LogOfMatrix(Pick(m, Ints{0, 1, 2, 4, 5, 6, 8, 9, 10}));
    return Join(v, Turned(v, -0.5, Factors(SquaredLength(v)).OfInverse(), Pick(m, Ints{3, 7, 11})));
  });
}

Array QuaternionToMatrix(const Array& q) {
  return OnComponents("QuaternionToMatrix", q, {4}, {3, 3}, [](const Arrays& given) {
    // The result does not depend on the scale, which only keeps the squares in range.
    const Array scale =
        plax::StopGradient(Abs(given[0]) + Abs(given[1]) + Abs(given[2]) + Abs(given[3]));
    Arrays q = given;
    for (Array& part : q) part /= scale;
    const Array b = 2 / (SquaredLength(q) + q[3] * q[3]);
    return Rodrigues(q, b * q[3], b);
  });
}

Array MatrixToQuaternion(const Array& r) {
  return OnComponents("MatrixToQuaternion", r, {3, 3}, {4}, [](const Arrays& r) {
    Arrays q = ScaledQuaternion(r);
    const Array factor = Rsqrt(SquaredLength(q) + q[3] * q[3]);
    for (Array& part : q) part *= factor;
    return q;
  });
}

}  // namespace tenzr::spatial
