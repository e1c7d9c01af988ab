// SPDX-License-Identifier: Apache-2.0
// Programs whose time must grow no faster than their size, and float64 functions beside float32.
// Takes a name and a size, and prints a JSON line. jax_scaling.py has the twins.

#include <tenzr/tenzr.h>

#include <chrono>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

namespace {

namespace tz = tenzr;
using tz::Array, tz::Sin, tz::Slice, tz::Square, tz::Sum;
using Arrays = std::vector<Array>;
using Program = std::function<Array(const Array&)>;

int64_t Length(const Array& x) { return x.shape().Dim(0); }

// A position that jumps about.
Array Hashed(const Array& i, int64_t count) { return i * 7919 % count; }

Array Read(const Array& x) {
  const auto step = [&](const Array& i, const Array& total) { return 0.5 * total + Square(x[i]); };
  return tz::For(0, Length(x), step, Array(0.0F));
}

Array Lookup(const Array& x) {
  const auto step = [&](const Array& state, const Array& i) {
    const Array next = 0.5 * state + tz::Reshape(x, {-1, 4})[Hashed(i, Length(x) / 4)];
    return std::pair{next, Sum(Square(next))};
  };
  return Sum(tz::Scan(step, Array::Zeros({4}), Array::Arange(Length(x))).second);
}

Array RewriteRows(const Array& x) {
  const auto step = [](const Array& i, const Array& rows) {
    return rows.At(i).Set(0.5 * rows[i - 1] + Square(rows[i]));
  };
  return Sum(tz::For(1, Length(x) / 4, step, tz::Reshape(x, {-1, 4})));
}

Array GuardedUpdate(const Array& x) {
  const auto step = [](const Array& i, const Array& y) {
    return tz::Where(y[i] > 0, y.At(i).Set(y[i] * y[i - 1]), y);
  };
  return Sum(tz::For(1, Length(x), step, x));
}

Array BranchingRead(const Array& x) {
  const auto step = [&](const Array& i, const Array& total) {
    const auto read = [&](const Array& so_far) { return 0.5 * so_far + Square(x[i]); };
    return tz::Cond(i % 3 > 0, read, [](const Array& so_far) { return so_far; }, total);
  };
  return tz::For(0, Length(x), step, Array(0.0F));
}

Array ScaledRead(const Array& x) {
  const auto step = [&](const Array& i, const Array& total) {
    const auto read = [&](const Array& so_far) { return 0.5 * so_far + Square((2 * x)[i]); };
    return tz::Cond(i % 3 > 0, read, std::identity(), total);
  };
  return tz::For(0, Length(x), step, Array(0.0F));
}

Array FromPrevious(const Array& i, const Array& y) { return y.At(i).Set(Sin(y[i - 1])); }

// With a traced end, this is a While.
Array UpdatedUpTo(const Array& x, const Array& end) { return tz::For(1, end, FromPrevious, x); }

Array WhileUpdate(const Array& x) { return Sum(UpdatedUpTo(x, Array(Length(x)))); }

// It starts from zeros, so that the gradient is exact however a library rounds.
Array HalfUpdate(const Array& x) {
  const Array start = tz::Astype(x - tz::StopGradient(x), tz::DType::kBFloat16);
  return tz::Astype(tz::For(1, Length(x), FromPrevious, start)[-1], x.dtype());
}

Array CheckpointedUpdate(const Array& x) {
  return Sum(tz::For(1, Length(x), tz::Checkpoint(FromPrevious), x));
}

Array MappedWhile(const Array& x) {
  return tz::Vmap(UpdatedUpTo)(tz::Reshape(x, {4, -1}), Length(x) / 4 - Array::Arange(4));
}

Array MappedCond(const Array& x) {
  const auto step = [](const Array& i, const Array& y) {
    return tz::Cond(
        y[i] > 0, [&](const Array& z) { return FromPrevious(i, z); }, std::identity(), y);
  };
  const auto loop = [&](const Array& row) { return tz::For(1, Length(row), step, row); };
  return tz::Vmap(loop)(tz::Reshape(x, {4, -1}));
}

// It has a branch for each element.
Array ManyBranches(const Array& x) {
  std::vector<Program> branches;
  for (int64_t k = 0; k < Length(x); ++k)
    branches.emplace_back([k](const Array& y) { return Sin(y * (k + 1)) * tz::Cos(y + k); });
  return Sum(tz::Switch(tz::Astype(10 * x[0], tz::DType::kInt32), branches, x(Slice{0, 8})));
}

Array UnrolledRead(const Array& x) {
  Array total(0.0F);
  for (int64_t i = 0; i < Length(x); ++i) total = 0.5 * total + Square(x[i]);
  return total;
}

Array Slices(const Array& x) {
  Array total = Array::Zeros({1000});
  for (int64_t at = 0; at < Length(x); at += 1000)
    total = 0.5 * total + Square(x(Slice{at, at + 1000}));
  return Sum(total);
}

Array Nearest(const Array& x) {
  const Array centres = Sin(Array::Arange(256.0F));
  return Sum(tz::Min(Square(tz::ExpandDims(x, 1) - centres), 1));
}

Array Residuals(const Array& x) {
  const auto step = [](const Array& state, const Array& row) {
    return std::pair{tz::Tanh(state * row + 0.5), std::tuple{}};
  };
  return Sum(tz::Scan(step, Array::Ones({256}), tz::Reshape(x, {-1, 256})).first);
}

Array Joined(const Array& x) {
  const Array rows = tz::Reshape(x, {-1, 2, 64});
  return tz::Concatenate(
      {tz::CumSum(rows, 0), tz::Matmul(rows, Sin(tz::Reshape(Array::Arange(4096.0F), {64, 64})))});
}

Array SineChain(const Array& x) {
  Array y = tz::Tile(x(Slice{0, 10}), {100});
  for (int64_t i = 0; i < Length(x); ++i) y = Sin(y) * (1.5 + 1e-5 * static_cast<double>(i));
  return y;
}

// It has about as many ops as x has elements.
Array ScalarOps(const Array& x) {
  Array a = x[0], b = x[1];
  for (int64_t i = 0; i < Length(x) / 3; ++i) {
    b = std::exchange(a, Sin(a) * (1e-5 + 1e-10 * static_cast<double>(i)) + b);
  }
  return a;
}

Arrays Normalized(Arrays leaves) {
  Array total(0.0F);
  for (const Array& leaf : leaves) total += Sum(Square(leaf));
  const Array scale = tz::Rsqrt(total);
  for (Array& leaf : leaves) leaf *= scale;
  return leaves;
}

// Each level calls the one below it once.
Array NestedJits(const Array& x) {
  Program f = Sin;
  for (int64_t level = 0; level < Length(x); ++level) {
    f = tz::Jit([f](const Array& y) { return f(y + 0.01 * Sin(y)); });
  }
  return Sum(f(x(Slice{0, 10})));
}

Array RepeatedCall(const Array& x) {
  const auto layer = tz::Jit([](Array y) {
    for (int i = 0; i < 50; ++i) y = Sin(y) * 1.2 + 0.01 * tz::Flip(y);
    return y;
  });
  Array y = x(Slice{0, 3});
  for (int64_t i = 0; i < Length(x); ++i) y = layer(y);
  return y;
}

Array Normal(const Array& x) {
  return tz::random::Normal(tz::random::Key(tz::Astype(x[0], tz::DType::kInt32)), x.shape(),
                            x.dtype());
}

const std::map<std::string, Program>& Programs() {
  static const std::map<std::string, Program> kPrograms = {
      {"read", tz::Grad(Read)},
      {"lookup", tz::Grad(Lookup)},
      {"rewrite_rows", tz::Grad(RewriteRows)},
      {"guarded_update", tz::Grad(GuardedUpdate)},
      {"branching_read", tz::Grad(BranchingRead)},
      {"scaled_read", tz::Grad(ScaledRead)},
      {"while_update", tz::Grad(WhileUpdate)},
      {"half_update", tz::Grad(HalfUpdate)},
      {"checkpointed_update", tz::Grad(CheckpointedUpdate)},
      {"mapped_while", MappedWhile},
      {"mapped_cond", MappedCond},
      {"many_branches", tz::Grad(ManyBranches)},
      {"unrolled_read", tz::Grad(UnrolledRead)},
      {"slices", tz::Grad(Slices)},
      {"nearest", tz::Grad(Nearest)},
      {"residuals", tz::Grad(Residuals)},
      {"joined", Joined},
      {"sine_chain", SineChain},
      {"scalar_ops", tz::Grad(ScalarOps)},
      {"nested_jits", tz::Grad(NestedJits)},
      {"repeated_call", RepeatedCall},
      {"exp", tz::Exp},
      {"log", [](const Array& x) { return tz::Log(x + 1.5); }},
      {"tanh", tz::Tanh},
      {"sin", Sin},
      {"normal", Normal},
      {"power",
       [](const Array& x) { return tz::Pow(1 + x / 100, Array::Arange(Length(x)) % 360); }},
      {"cumprod", [](const Array& x) { return tz::CumProd(1 + x / 100); }},
  };
  return kPrograms;
}

template <class F>
double Micros(const F& f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw tz::Error("usage: scaling NAME SIZE float32|float64");
  const std::string name = argv[1];
  const tz::DType dtype =
      argv[3] == std::string("float64") ? tz::DType::kFloat64 : tz::DType::kFloat32;
  const Array x =
      tz::Astype(0.3 * Sin(Array::Arange(1, std::stoll(argv[2]) + 1, tz::DType::kFloat64)), dtype);
  const bool has_leaves = name == "leaves";
  const Arrays inputs = has_leaves ? tz::Unstack(tz::Reshape(x, {-1, 100}), 0) : Arrays{x};
  const auto jitted = tz::Jit(
      [&](const Arrays& in) {
        return has_leaves ? Normalized(in) : Arrays{Programs().at(name)(in[0])};
      },
      {.threads = 1});
  Arrays results;
  const double first_us = Micros([&] { results = jitted(inputs); });
  std::vector<double> times;
  for (double total = 0; total < 2e5 || times.size() < 3; total += times.back()) {
    times.push_back(Micros([&] { jitted(inputs); }));
  }
  std::ranges::sort(times);
  const Array flat = tz::Astype(tz::Flatten(tz::Concatenate(results)), tz::DType::kFloat64);
  std::cout << nlohmann::json{{"compile_ms", first_us / 1e3},
                              {"median_us", times[times.size() / 2]},
                              {"norm", tz::linalg::Norm(flat).Item<double>()}}
            << "\n";
} catch (const std::exception& error) {
  std::cerr << "scaling: " << error.what() << "\n";
  return 1;
}
