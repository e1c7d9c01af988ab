// SPDX-License-Identifier: Apache-2.0
// Prints as JSON what each case gives in each type, and more for NumPy to compare.

#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/dispatch.h"
#include "ops/cases.h"

namespace tenzr::test {
namespace {

using enum DType;
using Json = nlohmann::json;

// Bytes, since JSON has no NaN.
Json Encoded(const Array& x) {
  const Array parts = IsComplex(x.dtype()) ? Stack({Real(x), Imag(x)}, -1) : x;
  const Array bytes = x.dtype() == kBool ? x : plax::BitcastConvert(parts, kUInt8);
  return {{"dtype", DTypeName(x.dtype())},
          {"shape", x.shape().Dims()},
          {"bytes", bytes.ToVector<int>()}};
}

char KindLetter(DType dtype) {
  return IsComplex(dtype)         ? 'c'
         : IsFloating(dtype)      ? 'f'
         : IsSignedInteger(dtype) ? 'i'
         : IsInteger(dtype)       ? 'u'
                                  : 'b';
}

Json ResultsOf(const Case& one, const Inputs& inputs) {
  const auto f = [&](const Inputs& in) { return one.f(in.a, in.b, in.c, in.i, in.j); };
  Json entry = {{"jax", one.jax}, {"code", one.code}};
  try {
    const Array value = f(inputs);
    entry["value"] = Encoded(value);
    if (IsInexact(inputs.a.dtype()) && IsInexact(value.dtype())) {
      const Array weights = (Array::Arange(value.shape().NumElements()) * 5 % 7 - 2.5) / 4;
      const Inputs g =
          Vjp(f, inputs).second(Reshape(Astype(weights, value.dtype()), value.shape()));
      entry["gradients"] = {Encoded(g.a), Encoded(g.b), Encoded(g.c)};
    }
  } catch (const Error& error) {
    entry["error"] = error.what();
  }
  return entry;
}

Json CasesIn(DType dtype) {
  std::mt19937_64 engine(3);
  const double reach = IsInexact(dtype) ? 1.5 : 5;
  const auto draw = [&](const Shape& shape) {
    return RandomArray(engine, shape, dtype, IsUnsignedInteger(dtype) ? 0 : -reach, reach);
  };
  const Inputs inputs{draw({3, 4}), draw({4}), draw({2, 3, 4}),
                      Array::From<int>({0, 2, -1, 1, 1, -3, 2, 0, 2, 2, -2, 0}, {3, 4}),
                      I32({1, -2})};
  Json group;
  for (const Array& input : TreeLeaves(inputs)) group["inputs"].push_back(Encoded(input));
  for (const Case& one : AllCases()) {
    if (one.kinds.find(KindLetter(dtype)) != std::string::npos)
      group["cases"].push_back(ResultsOf(one, inputs));
  }
  return group;
}

Json Printed() {
  std::mt19937_64 engine(4);
  Arrays arrays = {F32({1, kNan, -kInf}), F32({1e-5, kNan}), F64({1e100, 1}), F32({0.1, 100}),
                   Array(1e20),           Array(-0.0F),      Array(1e-5F)};
  for (const DType dtype : {kBool, kInt16, kFloat16, kFloat32, kFloat64, kComplex64}) {
    for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{30}, Shape{2, 2, 3}, Shape{40, 40}}) {
      for (const double reach : {1.0, 500.0})
        arrays.push_back(RandomArray(engine, shape, dtype, -reach, reach));
    }
  }
  Json printed;
  for (const Array& array : arrays) {
    std::ostringstream text;
    text << array;
    printed.push_back({Encoded(array), text.str()});
  }
  return printed;
}

}  // namespace
}  // namespace tenzr::test

int main() {
  using enum tenzr::DType;
  nlohmann::json all = {{"printed", tenzr::test::Printed()}};
  for (const auto dtype :
       {kBool, kUInt8, kInt32, kInt64, kUInt64, kFloat32, kFloat64, kComplex64, kFloat16}) {
    all["types"][std::string(DTypeName(dtype))] = tenzr::test::CasesIn(dtype);
  }
  for (int a = 0; a < tenzr::kNumDTypes; ++a) {
    for (int b = 0; b < tenzr::kNumDTypes; ++b) {
      const auto [x, y] = std::pair{static_cast<tenzr::DType>(a), static_cast<tenzr::DType>(b)};
      all["promotion"].push_back({DTypeName(x), DTypeName(y), DTypeName(PromoteTypes(x, y))});
    }
  }
  std::cout << all;
}
