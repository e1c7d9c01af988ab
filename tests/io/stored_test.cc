// SPDX-License-Identifier: Apache-2.0
// What each release stored still opens. The files in stored/ are never rewritten.

#include <fstream>

#include "support/expect.h"
#include "tenzr/tenzr.h"

namespace tenzr::test {
namespace {

// Every tree of the library that users save.
auto Everything() {
  const random::Key key(0);
  const auto linear = nn::Linear::Init(key, 1, 2);
  const auto norm = nn::BatchNorm::Init(2);
  const auto lstm = nn::LstmCell::Init(key, 1, 1);
  return std::tuple{key,
                    linear,
                    nn::Conv::Init(key, 1, 2, {2}),
                    nn::ConvTranspose::Init(key, 1, 2, {2}),
                    nn::Embedding::Init(key, 2, 1),
                    nn::LayerNorm::Init(2),
                    nn::RmsNorm::Init(2),
                    std::pair{norm, norm.InitialState()},
                    nn::MultiHeadAttention::Init(key, 2, 1),
                    nn::GruCell::Init(key, 1, 1),
                    std::pair{lstm, lstm.InitialState({1})},
                    optim::Sgd{.momentum = 0.9}.Init(linear),
                    optim::RmsProp().Init(linear),
                    optim::Adam().Init(linear),
                    optim::AdamW().Init(linear),
                    optim::Lbfgs().Init(linear)};
}

// The tree with its leaves counting up from their position in it.
template <class Tree>
Tree Numbered(const Tree& tree) {
  int position = 0;
  const auto count = [&](const Array& leaf) {
    const Array numbers = Array::Arange(leaf.shape().NumElements()) + position++;
    return Astype(Reshape(numbers, leaf.shape()), leaf.dtype());
  };
  return TreeMap(count, tree);
}

TEST(Stored, ACheckpointOfRelease01) {
  const auto loaded = io::Load(TENZR_STORED "0.1/checkpoint.safetensors", Everything());
  EXPECT_SAME(TreeLeaves(loaded), TreeLeaves(Numbered(Everything())));
}

// The trees that came with 0.2.
auto EverythingOf02() {
  const auto linear = nn::Linear::Init(random::Key(0), 32, 2);
  return std::tuple{Everything(), nn::QuantizedLinear::From(linear, {.bits = 8, .group = 32}),
                    nn::QuantizedLinear::From(linear, {.bits = 4, .group = 32}),
                    nn::KvCache{Array::Zeros({1, 2, 2}), Array::Zeros({1, 2, 2}), Array(0)}};
}

TEST(Stored, ACheckpointOfRelease02) {
  const auto loaded = io::Load(TENZR_STORED "0.2/checkpoint.safetensors", EverythingOf02());
  EXPECT_SAME(TreeLeaves(loaded), TreeLeaves(Numbered(EverythingOf02())));
}

// Since 0.3 a checkpoint also holds the fields that are not arrays.
struct Progress {
  enum class Phase : uint8_t { kWarmUp, kTraining };

  Array loss = Array(0.0F);
  int64_t step = 0;
  double rate = 0;
  Phase phase = Phase::kWarmUp;
  std::string name;
  TENZR_FIELDS(loss, step, rate, phase, name);
};

// The trees that came with 0.3.
auto EverythingOf03(const Progress& run) {
  const Array x = F32({0, 1, 2, 3}), one(1.0F);
  return std::tuple{EverythingOf02(),
                    run,
                    interpolate::CubicSpline::Fit(x, x),
                    interpolate::Pchip::Fit(x, x),
                    stats::Normal{one, one},
                    stats::LogNormal{one, one},
                    stats::Exponential{one},
                    stats::Gamma{one, one},
                    stats::Beta{one, one},
                    stats::StudentT{one, one, one},
                    stats::Poisson{one},
                    stats::Binomial{one, one},
                    stats::Dirichlet{x},
                    stats::MultivariateNormal{x, Array::Eye(4)}};
}

TEST(Stored, ACheckpointOfRelease03) {
  const auto loaded = io::Load(TENZR_STORED "0.3/checkpoint.safetensors", EverythingOf03({}));
  EXPECT_SAME(TreeLeaves(loaded), TreeLeaves(Numbered(EverythingOf03({}))));
  const Progress& run = std::get<Progress>(loaded);
  EXPECT_EQ(
      std::tie(run.step, run.rate, run.phase, run.name),
      std::tuple((int64_t{1} << 60) + 1, 0.1, Progress::Phase::kTraining, "a \"run\" \u00e9"));
}

Array Exported(const Array& x) {
  const Array m = Outer(x, x) + Array::Eye(3);
  const auto step = [](const Array& i, const Array& y) { return y.At(i).Add(Erf(Max(y))); };
  return Sort(For(0, 3, step, linalg::Solve(m, CumSum(x)))) + Grad(Tanh)(x[ArgMin(x)]);
}

Txpr StoredProgram(const std::string& release) {
  std::ifstream file(TENZR_STORED + release + "/program.mlir");
  return FromStablehlo(std::string(std::istreambuf_iterator<char>(file), {}));
}

TEST(Stored, AnExportedProgramOfRelease01) {
  const Txpr program = StoredProgram("0.1");
  const Array x = F32({0.5, -1, 2});
  EXPECT_SAME(Eval(program, {x})[0], Exported(x), 1e-5);
}

// With a scope, and the gradient of a While.
Array ExportedBy02(const Array& x) {
  const Scope scope("stored");
  const auto grow = [](const Array& y) {
    return Sum(While([](const Array& z) { return Max(z) < 20; },
                     [](const Array& z) { return 2 * z + Sin(z); }, y));
  };
  return Exported(x) + Grad(grow)(x);
}

TEST(Stored, AnExportedProgramOfRelease02) {
  const Txpr program = StoredProgram("0.2");
  const Array x = F32({0.5, -1, 2});
  EXPECT_SAME(Eval(program, {x})[0], ExportedBy02(x), 1e-5);
}

// With what 0.3 marks for a derivative after the import: StopGradient, and a decomposition.
Array MarkedBy03(const Array& x) {
  return x * StopGradient(x) +
         linalg::Eigh(Outer(x, x) + Diag(Array::Arange(3, x.dtype()))).eigenvalues +
         special::Ndtr(StopGradient(x));
}

TEST(Stored, AnExportedProgramOfRelease03) {
  const Txpr program = StoredProgram("0.3");
  const Array x = F32({0.5, -1, 2});
  EXPECT_SAME(Eval(program, {x}), (Arrays{ExportedBy02(x), MarkedBy03(x)}), 1e-5);
  const auto imported = [&](const Array& y) { return Eval(program, {y})[1]; };
  EXPECT_SAME(JacFwd(imported)(x), JacFwd(MarkedBy03)(x), 1e-4);
}

}  // namespace
}  // namespace tenzr::test
