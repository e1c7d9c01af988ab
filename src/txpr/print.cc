// SPDX-License-Identifier: Apache-2.0
// The text form of a Txpr.

#include <ostream>

#include "common/format.h"
#include "txpr/op_table.h"

namespace tenzr {
namespace {

// Types are left out for variables that do not exist, so that an invalid program still prints.
std::string Names(const Txpr& txpr, const VarIds& vars, bool with_types) {
  std::string text;
  for (const VarId var : vars) {
    text += (text.empty() ? "%" : ", %") + std::to_string(var);
    if (with_types && var >= 0 && var < txpr.Variables().size()) {
      text += ": " + txpr.TypeOf(var).ToString();
    }
  }
  return text;
}

void Print(const Txpr& txpr, const std::string& indent, std::string& out) {
  out += Format("({}) {{\n", Names(txpr, txpr.InBinders(), true));
  const std::string inner = indent + "  ";
  for (const Equation& equation : txpr.Equations()) {
    out += inner;
    if (!equation.outputs.empty()) out += Names(txpr, equation.outputs, true) + " = ";
    out += InfoOf(equation.op).name;
    if (!equation.attributes.empty()) out += Format("[{}]", equation.attributes);
    if (!equation.inputs.empty()) out += " " + Names(txpr, equation.inputs, false);
    for (const Program& program : equation.programs) {
      out += ' ';
      Print(*program, inner, out);
    }
    if (!equation.scope.empty()) out += Format("  # {}", OneLine(equation.scope.text()));
    out += '\n';
  }
  out += Format("{}return {}\n{}}}", inner, Names(txpr, txpr.OutBinders(), false), indent);
}

}  // namespace

std::string Txpr::ToString() const {
  std::string text = "txpr";
  Print(*this, "", text);
  return text + "\n";
}

std::ostream& operator<<(std::ostream& out, const Txpr& txpr) { return out << txpr.ToString(); }

}  // namespace tenzr
