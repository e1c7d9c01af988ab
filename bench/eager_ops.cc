// SPDX-License-Identifier: Apache-2.0
// Single operations on 16 MB arrays. eager_ops.py holds the peers' forms.

#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/sorting.h"
#include "workloads.h"

namespace bench {
namespace {

namespace tz = tenzr;
using tz::Array;

struct Operands {
  const Array &x, &y, &row, &ids;
};

Workload Op(std::string name, Array (*op)(Operands)) {
  const auto inputs = [](int64_t n) {
    // The inputs are the same for every operation, and take longer to make than to use.
    static const Arrays kInputs = {Normal(0, {4096 * n, 1024}),
                                   tz::Abs(Normal(1, {4096 * n, 1024})), Normal(2, {1024}),
                                   Labels(3, 4096, {4096 * n})};
    return kInputs;
  };
  return {std::move(name),
          [op](const Arrays& in) { return Arrays{op({in[0], in[1], in[2], in[3]})}; }, inputs};
}

// A float64 matrix of 1,000 rows, at any scale.
Array Corner(const Array& x) {
  constexpr tz::Slice kFirst = {.stop = 1000};
  return tz::Astype(x(kFirst, kFirst), tz::DType::kFloat64);
}

}  // namespace

std::vector<Workload> EagerOps() {
  return {
      Op("add", [](Operands a) { return a.x + a.y; }),
      Op("add_row", [](Operands a) { return a.x + a.row; }),
      Op("scale", [](Operands a) { return a.x * 1.5; }),
      Op("where", [](Operands a) { return tz::Where(a.x > 0, a.x, a.y); }),
      Op("to_int", [](Operands a) { return tz::Astype(a.x, tz::DType::kInt32); }),
      Op("exp", [](Operands a) { return tz::Exp(a.x); }),
      Op("log", [](Operands a) { return tz::Log(a.y); }),
      Op("sin", [](Operands a) { return tz::Sin(a.x); }),
      Op("tanh", [](Operands a) { return tz::Tanh(a.x); }),
      Op("sigmoid", [](Operands a) { return tz::Sigmoid(a.x); }),
      Op("sum", [](Operands a) { return tz::Sum(a.y); }),
      Op("sum_rows", [](Operands a) { return tz::Sum(a.x, 1); }),
      Op("sum_columns", [](Operands a) { return tz::Sum(a.x, 0); }),
      Op("max_rows", [](Operands a) { return tz::Max(a.x, 1); }),
      Op("argmax_rows", [](Operands a) { return tz::ArgMax(a.x, 1); }),
      Op("cumsum_rows", [](Operands a) { return tz::CumSum(a.x, 1); }),
      Op("softmax", [](Operands a) { return tz::nn::Softmax(a.x); }),
      Op("transpose", [](Operands a) { return tz::Transpose(a.x); }),
      Op("concatenate", [](Operands a) { return tz::Concatenate({a.x, a.y}, 1); }),
      Op("take_rows", [](Operands a) { return tz::Take(a.x, a.ids, 0); }),
      Op("sort_rows", [](Operands a) { return tz::Sort(a.x); }),
      Op("matvec", [](Operands a) { return tz::Matmul(a.x, a.row); }),
      Op("matmul", [](Operands a) { return tz::Matmul(a.x, a.y[tz::Slice{.stop = 1024}]); }),
      Op("solve", [](Operands a) { return tz::linalg::Solve(Corner(a.x), Corner(a.y)); }),
      Op("qr", [](Operands a) { return tz::linalg::Qr(Corner(a.x)).q; }),
      // These two compute their vectors too, but each library has its own signs for those.
      Op("eigh",
         [](Operands a) {
           return tz::linalg::Eigh(Corner(a.x), {.symmetrize = false}).eigenvalues;
         }),
      Op("svd", [](Operands a) { return tz::linalg::Svd(Corner(a.x)).s; }),
  };
}

}  // namespace bench
