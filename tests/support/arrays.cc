// SPDX-License-Identifier: Apache-2.0
// Making and comparing arrays in tests.

#include "support/arrays.h"

#include <sstream>

#include "common/mask.h"

namespace tenzr::test {

Array RandomArray(std::mt19937_64& engine, const Shape& shape, DType dtype, double low,
                  double high) {
  const auto draw = [&] {
    std::vector<double> values(shape.NumElements());
    for (double& value : values)
      value = low + (high - low) * 0x1p-53 * static_cast<double>(engine() >> 11);
    return Array::From(values, shape);
  };
  const Array real = draw();
  if (dtype == DType::kBool) return real > (low + high) / 2;
  if (IsComplex(dtype)) return Astype(plax::Complex(real, draw()), dtype);
  return Astype(IsInteger(dtype) ? Floor(real) : real, dtype);
}

std::string Difference(const Array& got, const Array& expected, double tolerance) {
  std::ostringstream text;
  if (got.type() != expected.type()) {
    text << "got " << got.type() << ", expected " << expected.type();
    return text.str();
  }
  if (!IsInexact(got.dtype())) {
    if (got.ToVector<int64_t>() != expected.ToVector<int64_t>())
      text << "got\n" << got << "\nexpected\n" << expected;
    return text.str();
  }
  const auto a = got.ToVector<std::complex<double>>();
  const auto b = expected.ToVector<std::complex<double>>();
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (a[i] != a[i] && b[i] != b[i])) continue;
    if (std::isfinite(std::abs(b[i])) &&
        std::abs(a[i] - b[i]) <= tolerance * std::max(1.0, std::abs(b[i])))
      continue;
    text << "element " << i << " is off by " << std::abs(a[i] - b[i]) << "; got\n"
         << got << "\nexpected\n"
         << expected;
    break;
  }
  return text.str();
}

std::string Difference(const Arrays& got, const Arrays& expected, double tolerance) {
  if (got.size() != expected.size()) return "the numbers of arrays differ";
  for (size_t i = 0; i < got.size(); ++i) {
    const std::string difference = Difference(got[i], expected[i], tolerance);
    if (!difference.empty()) return "array " + std::to_string(i) + ": " + difference;
  }
  return "";
}

std::vector<std::string> Modes() {
  std::vector<std::string> modes = Backends();
  modes.insert(modes.begin(), "eager");
  return modes;
}

std::string PluginBackend() {
  const char* accelerator = std::getenv("TENZR_TEST_BACKEND");
  return accelerator != nullptr ? accelerator : "xla";
}

std::vector<std::string> Backends() {
  std::vector<std::string> modes = {"interpreter"};
  if (TENZR_HAS_LLVM) modes.emplace_back("cpu");
  if (TENZR_HAS_PJRT) modes.push_back(PluginBackend());
  return modes;
}

Arrays RunIn(const std::string& mode, const Function& f, const Arrays& inputs) {
  return mode == "eager" ? f(inputs) : Jit(f, {.backend = mode})(inputs);
}

Arrays MapWithVmap(const Function& f, const Arrays& inputs, const std::vector<bool>& mapped) {
  const auto merged = [&](const Arrays& slices, const Arrays& shared) {
    return f(Merge(mapped, slices, shared));
  };
  return Vmap(merged, {.in_axes = {0, kNoAxis}})(Keep(inputs, mapped),
                                                 Keep(inputs, Inverted(mapped)));
}

Arrays MapWithLoop(const Function& f, const Arrays& inputs, const std::vector<bool>& mapped) {
  std::vector<Arrays> columns;
  for (int64_t example = 0; example < Keep(inputs, mapped)[0].shape().Dim(0); ++example) {
    Arrays slices = inputs;
    for (size_t i = 0; i < inputs.size(); ++i)
      slices[i] = mapped[i] ? inputs[i][example] : inputs[i];
    const Arrays results = f(slices);
    columns.resize(results.size());
    for (size_t i = 0; i < results.size(); ++i) columns[i].push_back(results[i]);
  }
  Arrays stacked;
  for (const Arrays& column : columns) stacked.push_back(Stack(column));
  return stacked;
}

int CountOps(const Txpr& txpr, OpCode op) {
  int count = 0;
  for (const Equation& equation : txpr.Equations()) {
    count += equation.op == op ? 1 : 0;
    for (const Program& program : equation.programs) count += CountOps(*program, op);
  }
  return count;
}

}  // namespace tenzr::test
