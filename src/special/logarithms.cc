// SPDX-License-Identifier: Apache-2.0
// Logarithms with a limit or a cancellation to take care of.

#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/special/special.h"

namespace tenzr::special {
namespace {

using Arrays = std::vector<Array>;

// x log(kOffset + y).
template <int kOffset>
Array TimesLog(const char* name, const Operand& x, const Operand& y) {
  const auto formula = [](const Values& in) {
    return Where(Equal(in[0], 0) & Not(IsNan(in[1])), 0,
                 in[0] * (kOffset == 0 ? Log(in[1]) : Log1p(in[1])));
  };
  const auto slope = [](const Arrays& in, const Array&, size_t operand) {
    if (operand == 0) return kOffset == 0 ? Log(in[1]) : Log1p(in[1]);
    return in[0] / Where((in[0] == 0) & (in[1] == -kOffset), 1, in[1] + kOffset);
  };
  static const ElementOp kOp(name, formula, slope);
  return kOp({x, y});
}

}  // namespace

Array Xlogy(const Operand& x, const Operand& y) { return TimesLog<0>("Xlogy", x, y); }
Array Xlog1py(const Operand& x, const Operand& y) { return TimesLog<1>("Xlog1py", x, y); }

Array Logit(const Array& p) {
  const auto formula = [](const Values& in) {
    const Value &p = in[0], near = Where(p < 0.5, p, 1 - p);
    const Value size =
        Except(Log1p(MulAdd(near, -2, 1) / near), near < 1e-30, [&] { return -Log(near); });
    return Where(p < 0.5, -size, size);
  };
  static const ElementOp kOp("Logit", formula, [](const Arrays& in, const Array&, size_t) {
    return 1 / (in[0] * (1 - in[0]));
  });
  return kOp({p});
}

}  // namespace tenzr::special
