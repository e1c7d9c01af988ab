// SPDX-License-Identifier: Apache-2.0
// The models of templated.h, traced on Numbers.

#include "templated.h"

#include <tenzr/number.h>

#include "models.h"

namespace control {

namespace tz = tenzr;
using tz::Number;

std::vector<Model> TemplatedModels() {
  int seed = 100;
  const auto random = [&](const tz::Shape& shape) {
    return 0.5 * tz::random::Normal(tz::random::Key(++seed), shape, tz::DType::kFloat64);
  };
  std::vector<Model> models;
  const auto add = [&]<int kOut, int kIn>(const std::string& name,
                                          Fixed<Number, kOut> (*model)(const Fixed<Number, kIn>&)) {
    const auto f = [model](const tz::Array& x) {
      return tz::FromEigen(model(tz::ToEigen<Fixed<Number, kIn>>(x)));
    };
    const Arrays inputs = {random({kIn})};
    models.push_back({name, inputs, [f](const Arrays& in) { return Arrays{f(in[0])}; }});
    models.push_back({name + "_jacobian", inputs,
                      [f](const Arrays& in) { return Arrays{tz::JacFwd(f)(in[0])}; }});
  };
  add("camera", Reprojection<Number>);
  add("cart", CartStep<Number>);
  add("car", CarStep<Number>);
  add("quadruped", QuadrupedStep<Number>);
  add("hand_eye", HandEye<Number>);
  models.push_back({"inertial", {random({15, 15}), random({9})}, [](const Arrays& in) {
                      return Arrays{
                          tz::FromEigen(Propagated(tz::ToEigen<Fixed<Number, 15, 15>>(in[0]),
                                                   tz::ToEigen<Fixed<Number, 9>>(in[1])))};
                    }});
  return models;
}

}  // namespace control
