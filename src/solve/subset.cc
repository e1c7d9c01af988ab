// SPDX-License-Identifier: Apache-2.0
// Running a program on gathered operands.

#include "solve/subset.h"

namespace tenzr::solve {
namespace {

Arrays ValuesOf(const Arrays& values, const VarIds& vars) {
  return Pick(values, Ints(vars.begin(), vars.end()));
}

Arrays BindInlined(const Txpr& txpr, const Arrays& inputs) {
  Arrays values(txpr.Variables().size());
  for (size_t i = 0; i < inputs.size(); ++i) values[txpr.InBinders()[i]] = inputs[i];
  for (const Equation& equation : txpr.Equations()) {
    const Arrays x = ValuesOf(values, equation.inputs);
    const bool is_call = equation.op == OpCode::kCall || equation.op == OpCode::kCustomDerivative;
    const Arrays y = is_call ? BindInlined(*equation.programs[0], x) : Bind(equation, x);
    for (size_t i = 0; i < y.size(); ++i) values[equation.outputs[i]] = y[i];
  }
  return ValuesOf(values, txpr.OutBinders());
}

// The program of a closure without its calls, and which variables depend on its argument.
struct Inlined {
  explicit Inlined(const Closure& f)
      : program(StageClosed([&](const Arrays& x) { return BindInlined(*f.program, x); },
                            f.program->InputTypes())),
        varies(program->Variables().size()) {
    varies[program->InBinders().back()] = true;
    for (const Equation& equation : program->Equations()) {
      for (const VarId var : equation.outputs) varies[var] = Varies(equation);
    }
  }

  bool Varies(const Equation& equation) const {
    return std::ranges::any_of(equation.inputs, [&](VarId var) { return varies[var]; });
  }

  Program program;
  Mask varies;
};

}  // namespace

Array ElementsAt(const Array& x, const Array& indices) {
  return x.shape().Rank() == 0 ? x : Take(Flatten(x), indices, 0);
}

bool HasSubsets(const Closure& f) {
  const Inlined flat(f);
  const auto is_elementwise = [&](const Equation& equation) {
    return IsElementwise(equation.op) || !flat.Varies(equation);
  };
  return flat.varies[flat.program->OutBinders()[0]] &&
         std::ranges::all_of(flat.program->Equations(), is_elementwise);
}

Closure OnSubset(const Closure& f, const Array& indices) {
  const Inlined flat(f);
  const Txpr& txpr = *flat.program;
  Arrays whole(txpr.Variables().size()), some(whole.size());
  for (size_t i = 0; i < f.captured.size(); ++i) whole[txpr.InBinders()[i]] = f.captured[i];
  for (const Equation& equation : txpr.Equations()) {
    if (flat.Varies(equation)) {
      for (const VarId var : equation.inputs) {
        if (!flat.varies[var] && IsNull(some[var])) some[var] = ElementsAt(whole[var], indices);
      }
    } else {
      const Arrays y = Bind(equation, ValuesOf(whole, equation.inputs));
      for (size_t i = 0; i < y.size(); ++i) whole[equation.outputs[i]] = y[i];
    }
  }
  const auto run = [&](const Arrays& x) {
    Arrays values = some;
    values[txpr.InBinders().back()] = x[0];
    for (const Equation& equation : txpr.Equations()) {
      if (flat.Varies(equation))
        values[equation.outputs[0]] = Bind(equation, ValuesOf(values, equation.inputs))[0];
    }
    return values[txpr.OutBinders()[0]];
  };
  return Closure::Of(run, {{indices.shape(), txpr.DtypeOf(txpr.InBinders().back())}});
}

}  // namespace tenzr::solve
