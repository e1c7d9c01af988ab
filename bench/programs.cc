// SPDX-License-Identifier: Apache-2.0
// The sixteen programs. jax_programs.py and torch_programs.py hold the peers' forms.

#include <tenzr/tenzr.h>

#include <cmath>

#include "transformer.h"
#include "workloads.h"

namespace bench {
namespace {

namespace tz = tenzr;
using tz::Array;
using tz::Slice;
using Function = std::function<Arrays(const Arrays&)>;
using Loss = std::function<Array(const Arrays& parameters, const Arrays& data)>;

constexpr int kLength = 128;
constexpr int kWidth = 256;
constexpr int kHeads = 4;
constexpr int kLayers = 4;
constexpr int kVocabulary = 256;

Arrays Joined(Arrays first, const Arrays& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The loss and its gradient for the first `count` inputs.
Function WithGradient(const Loss& loss, int count = 1) {
  return [=](const Arrays& in) {
    const auto [value, grads] = tz::ValueAndGrad(loss)(Arrays(in.begin(), in.begin() + count),
                                                       Arrays(in.begin() + count, in.end()));
    return Joined({value}, grads);
  };
}

// The loss and the first `count` inputs after a step of gradient descent.
Function SgdStep(const Loss& loss, int count) {
  return [=](const Arrays& in) {
    Arrays out = WithGradient(loss, count)(in);
    for (int i = 0; i < count; ++i) out[i + 1] = in[i] - 0.01 * out[i + 1];
    return out;
  };
}

Array LayerNorm(const Array& x) {
  const Array centred = x - tz::Mean(x, -1, {.keepdims = true});
  return centred * tz::Rsqrt(tz::Mean(tz::Square(centred), -1, {.keepdims = true}) + 1e-5);
}

Array Gelu(const Array& x) {
  return x * (0.5 * (1 + tz::Tanh(0.7978845608028654 * (x + 0.044715 * (x * x * x)))));
}

// Latency: small programs that a controller or an optimiser calls in a loop.

Array Rosenbrock(const Array& x) {
  const Array head = x[Slice{.stop = -1}];
  return tz::Sum(100 * tz::Square(x[Slice{.start = 1}] - tz::Square(head)) + tz::Square(1 - head));
}

Array CartpoleRate(const Array& s, const Array& force) {
  const Array sin = tz::Sin(s[1]);
  const Array cos = tz::Cos(s[1]);
  const Array push = (force + 0.05 * tz::Square(s[3]) * sin) / 1.1;
  const Array spin = (9.81 * sin - cos * push) / (0.5 * (4.0 / 3 - tz::Square(cos) / 11));
  return tz::Stack({s[2], s[3], push - 0.05 * spin * cos / 1.1, spin});
}

Array CartpoleCost(const Arrays& forces, const Arrays& start) {
  const auto rk4 = [](const Array& s, const Array& force) {
    constexpr double kStep = 0.002;
    const Array a = CartpoleRate(s, force);
    const Array b = CartpoleRate(s + kStep / 2 * a, force);
    const Array c = CartpoleRate(s + kStep / 2 * b, force);
    const Array d = CartpoleRate(s + kStep * c, force);
    return std::pair{s + kStep / 6 * (a + 2 * b + 2 * c + d),
                     tz::Sum(tz::Square(s)) + 0.01 * tz::Square(force)};
  };
  return tz::Sum(tz::Scan(rk4, start[0], forces[0]).second);
}

Array GruLoss(const Arrays& weights, const Arrays& sequence) {
  const auto cell = [&](const Array& h, const Array& x) {
    const Arrays from_x = tz::Split(tz::Matmul(x, weights[0]), 3, -1);
    const Arrays from_h = tz::Split(tz::Matmul(h, weights[1]), 3, -1);
    const Array reset = tz::Sigmoid(from_x[0] + from_h[0]);
    const Array keep = tz::Sigmoid(from_x[1] + from_h[1]);
    const Array next = (1 - keep) * tz::Tanh(from_x[2] + reset * from_h[2]) + keep * h;
    return std::pair{next, tz::Mean(tz::Square(next))};
  };
  return tz::Mean(tz::Scan(cell, Array::Zeros({8, 64}), sequence[0]).second);
}

// Fusion: time is set by memory traffic and vector maths.

Array NormSoftmaxLoss(const Arrays& x, const Arrays& weights) {
  return tz::Sum(tz::nn::Softmax(LayerNorm(x[0])) * weights[0]);
}

Array NbodyEnergy(const Arrays& x, const Arrays&) {
  const Array squared = tz::Sum(tz::Square(tz::ExpandDims(x[0], 1) - x[0]), -1);
  return -0.5 * tz::Sum(tz::Rsqrt(squared + 0.01));
}

Arrays HeatStencil(const Arrays& start) {
  const auto step = [](const Array&, const Array& u) {
    const Array p = tz::Pad(u, 1);
    const Slice before = {.stop = -2};
    const Slice same = {.start = 1, .stop = -1};
    const Slice after = {.start = 2};
    return u + 0.2 * (p(after, same) + p(before, same) + p(same, after) + p(same, before) - 4 * u);
  };
  return {tz::For(0, 100, step, start[0])};
}

Array AsianPrice(const Arrays& market, const Arrays& shocks) {
  const auto& [spot, volatility, rate] = std::tie(market[0], market[1], market[2]);
  const double dt = 1 / static_cast<double>(shocks[0].shape().Dim(1));
  const Array moves =
      (rate - tz::Square(volatility) / 2) * dt + volatility * std::sqrt(dt) * shocks[0];
  const Array paths = spot * tz::Exp(tz::CumSum(moves, 1));
  return tz::Exp(-rate) * tz::Mean(tz::Maximum(tz::Mean(paths, 1) - 100, 0));
}

Array EmbeddingLoss(const Arrays& table, const Arrays& ids) {
  return tz::Sum(tz::Tanh(tz::Mean(table[0][ids[0]], 1)));
}

// Dense: time is set by matrix products and convolutions.

Arrays DenseLayers(const std::vector<int>& sizes) {
  Arrays parameters;
  for (int i = 0; i + 1 < std::ssize(sizes); ++i) {
    parameters.push_back(Normal(i, {sizes[i], sizes[i + 1]}, 1 / std::sqrt(sizes[i])));
    parameters.push_back(Normal(50 + i, {sizes[i + 1]}, 0.1));
  }
  return parameters;
}

Array MlpLoss(const Arrays& parameters, const Arrays& data) {
  Array x = data[0];
  for (size_t i = 0; i < parameters.size(); i += 2) {
    x = tz::Matmul(i == 0 ? x : tz::Maximum(x, 0), parameters[i]) + parameters[i + 1];
  }
  return tz::Mean(tz::nn::CrossEntropy(x, data[1]));
}

Arrays PerExampleNorms(const Arrays& in) {
  const auto norm = [&](const Array& x, const Array& label) {
    Array total(0.0F);
    for (const Array& g : tz::Grad(MlpLoss)(Arrays(in.begin(), in.end() - 2), Arrays{x, label})) {
      total += tz::Sum(tz::Square(g));
    }
    return tz::Sqrt(total);
  };
  return {tz::Vmap(norm)(in.end()[-2], in.back())};
}

Array CnnLoss(const Arrays& parameters, const Arrays& data) {
  const auto block = [](const Array& x, const Array& kernel) {
    const Array y = tz::plax::Convolution(x, kernel,
                                          {.lhs_layout = {0, 3, 1, 2},
                                           .rhs_layout = {3, 2, 0, 1},
                                           .out_layout = {0, 3, 1, 2},
                                           .pad_low = {1, 1},
                                           .pad_high = {1, 1}});
    return tz::plax::ReduceWindow(tz::Maximum(y, 0),
                                  {tz::Combiner::kMax, {1, 2, 2, 1}, {1, 2, 2, 1}});
  };
  const Array features = block(block(data[0], parameters[0]), parameters[1]);
  const Array logits =
      tz::Matmul(tz::Reshape(features, {features.shape().Dim(0), -1}), parameters[2]);
  return tz::Mean(tz::nn::CrossEntropy(logits, data[1]));
}

Array Attention(const Array& x, const Array& weights) {
  Arrays qkv = tz::Split(tz::Matmul(x, weights), 3, -1);
  for (Array& part : qkv) part = tz::Reshape(part, {-1, kLength, kHeads, kWidth / kHeads});
  const Array scores = tz::Einsum("bqhd,bkhd->bhqk", qkv[0], qkv[1]) / std::sqrt(kWidth / kHeads);
  const Array causal = tz::Tril(Array::Ones({kLength, kLength}, tz::DType::kBool));
  const Array mix = tz::nn::Softmax(tz::Where(causal, scores, -1e9));
  return tz::Reshape(tz::Einsum("bhqk,bkhd->bqhd", mix, qkv[2]), x.shape().Dims());
}

}  // namespace

Arrays TransformerParameters() {
  std::vector<tz::Shape> shapes = {{kVocabulary, kWidth}};
  for (int layer = 0; layer < kLayers; ++layer) {
    shapes.insert(shapes.end(), {tz::Shape{kWidth, 3 * kWidth}, tz::Shape{kWidth, kWidth},
                                 tz::Shape{kWidth, 4 * kWidth}, tz::Shape{4 * kWidth, kWidth}});
  }
  Arrays parameters;
  for (int i = 0; i < std::ssize(shapes); ++i) parameters.push_back(Normal(i, shapes[i], 0.04));
  return parameters;
}

Array TransformerTokens(int seed, int64_t batch) {
  return Labels(seed, kVocabulary, {batch, kLength});
}

Array TransformerLoss(const Arrays& parameters, const Array& tokens, const Array& targets) {
  Array x = parameters[0][tokens];
  for (size_t i = 1; i < parameters.size(); i += 4) {
    x += tz::Matmul(Attention(LayerNorm(x), parameters[i]), parameters[i + 1]);
    x += tz::Matmul(Gelu(tz::Matmul(LayerNorm(x), parameters[i + 2])), parameters[i + 3]);
  }
  const Array logits = tz::Matmul(LayerNorm(x), tz::Transpose(parameters[0]));
  return tz::Mean(tz::nn::CrossEntropy(logits, targets));
}

std::vector<Workload> Programs() {
  return {
      {"rosenbrock_grad",
       WithGradient([](const Arrays& x, const Arrays&) { return Rosenbrock(x[0]); }),
       [](int64_t n) { return Arrays{Normal(0, {16 * n})}; }},
      {"rosenbrock_hessian", [](const Arrays& x) { return Arrays{tz::Hessian(Rosenbrock)(x[0])}; },
       [](int64_t n) { return Arrays{Normal(0, {Side(64, n)})}; }},
      {"cartpole_rollout_grad", WithGradient(CartpoleCost),
       [](int64_t n) { return Arrays{Normal(0, {500 * n}), Array::From<float>({0, 3, 0, 0})}; }},
      {"gru_sequence_grad", SgdStep(GruLoss, 2),
       [](int64_t n) {
         return Arrays{Normal(0, {16, 192}, 0.25), Normal(1, {64, 192}, 0.12),
                       Normal(2, {200 * n, 8, 16})};
       }},
      {"gelu_chain",
       [](const Arrays& x) { return Arrays{Gelu(x[0] * 1.5 + x[1]) * tz::Sigmoid(x[1])}; },
       [](int64_t n) { return Arrays{Normal(0, {n << 22}), Normal(1, {n << 22})}; }},
      {"norm_softmax_grad", WithGradient(NormSoftmaxLoss),
       [](int64_t n) { return Arrays{Normal(0, {4096 * n, 1024}), Normal(1, {4096 * n, 1024})}; }},
      {"nbody_forces", WithGradient(NbodyEnergy),
       [](int64_t n) { return Arrays{Normal(0, {Side(2048, n), 3})}; }},
      {"heat_stencil", HeatStencil,
       [](int64_t n) { return Arrays{Normal(0, {Side(512, n), Side(512, n)})}; }},
      {"asian_option_greeks", WithGradient(AsianPrice, 3),
       [](int64_t n) {
         return Arrays{Array(100.0F), Array(0.2F), Array(0.03F), Normal(0, {50'000 * n, 64})};
       }},
      {"embedding_grad", WithGradient(EmbeddingLoss),
       [](int64_t n) {
         const auto rows = static_cast<int>(20'000 * n);
         return Arrays{Normal(0, {rows, 64}), Labels(1, rows, {2048 * n, 16})};
       }},
      {"argsort_rows", [](const Arrays& x) { return Arrays{tz::ArgSort(x[0])}; },
       [](int64_t n) { return Arrays{Normal(0, {64 * n, 8192})}; }},
      {"matmul_1024", [](const Arrays& x) { return Arrays{tz::Matmul(x[0], x[1])}; },
       [](int64_t n) { return Arrays{Normal(0, {1024 * n, 1024}), Normal(1, {1024, 1024})}; }},
      {"mlp_step", SgdStep(MlpLoss, 6),
       [](int64_t n) {
         return Joined(DenseLayers({784, 512, 512, 10}),
                       {Normal(9, {128 * n, 784}), Labels(9, 10, {128 * n})});
       }},
      {"per_example_grad_norms", PerExampleNorms,
       [](int64_t n) {
         return Joined(DenseLayers({64, 128, 10}),
                       {Normal(9, {256 * n, 64}), Labels(9, 10, {256 * n})});
       }},
      {"cnn_step", SgdStep(CnnLoss, 3),
       [](int64_t n) {
         return Arrays{Normal(0, {3, 3, 1, 32}, 0.3), Normal(1, {3, 3, 32, 64}, 0.06),
                       Normal(2, {3136, 10}, 0.02), Normal(9, {64 * n, 28, 28, 1}),
                       Labels(9, 10, {64 * n})};
       }},
      {"transformer_step",
       SgdStep([](const Arrays& p, const Arrays& x) { return TransformerLoss(p, x[0], x[1]); },
               1 + 4 * kLayers),
       [](int64_t n) {
         return Joined(TransformerParameters(),
                       {TransformerTokens(0, 8 * n), TransformerTokens(1, 8 * n)});
       }},
  };
}

}  // namespace bench
