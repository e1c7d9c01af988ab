// SPDX-License-Identifier: Apache-2.0
// Prints a legalized program in MLIR's generic form, which is the same in every version.

#include "stablehlo/export/export.h"

#include "common/format.h"
#include "common/lists.h"
#include "passes/passes.h"
#include "stablehlo/export/legalize.h"
#include "stablehlo/export/print_attributes.h"
#include "stablehlo/locations.h"
#include "stablehlo/spelling.h"
#include "stablehlo/user_op.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "txpr/collectives.h"

namespace tenzr {
namespace stablehlo {
namespace {

using Names = std::vector<std::string>;

class Printer {
 public:
  explicit Printer(const ExportOptions& options) : options_(options) {}

  std::string Module(const Txpr& txpr) {
    const Names arguments = NewNames(txpr.InBinders().size());
    Names parameters = Parameters(arguments, txpr.InputTypes());
    for (const auto& [input, output] : options_.aliases) {
      parameters[input] += Format(" {{tf.aliasing_output = {} : i32}}", output);
    }
    const int64_t replicas = ReplicasOf(txpr);
    text_ = Format(
        "module @tenzr {}{{\n  func.func public @main({}) -> ({}) {{\n",
        replicas == 0 ? "" : Format("attributes {{mhlo.num_replicas = {} : i32}} ", replicas),
        CommaList(parameters), CommaList(TypeTexts(txpr.OutputTypes())));
    Block(txpr, arguments, "func.return");
    text_.append("  }\n").append(functions_).append("}\n");
    return std::move(text_);
  }

 private:
  Names NewNames(size_t count) {
    Names names;
    while (names.size() < count) names.push_back(Format("%{}", next_name_++));
    return names;
  }

  static Names Parameters(Names names, const Types& types) {
    for (size_t i = 0; i < names.size(); ++i) names[i] += ": " + TypeText(types[i]);
    return names;
  }

  void Indent() { text_.append(2 * static_cast<size_t>(depth_), ' '); }

  void Block(const Txpr& txpr, const Names& arguments, std::string_view terminator) {
    Names names(txpr.Variables().size());
    const auto define = [&](const VarIds& vars, const Names& given) {
      for (size_t i = 0; i < vars.size(); ++i) names[vars[i]] = given[i];
    };
    const auto use = [&](const VarIds& vars) {
      return Pick(names, Ints(vars.begin(), vars.end()));
    };
    ++depth_;
    define(txpr.InBinders(), arguments);
    for (const Equation& equation : txpr.Equations()) {
      const Names results = NewNames(equation.outputs.size());
      Operation(equation, results, use(equation.inputs), txpr);
      define(equation.outputs, results);
    }
    Indent();
    text_ += Format("\"{}\"({}) : ({}) -> ()\n", terminator, CommaList(use(txpr.OutBinders())),
                    CommaList(TypeTexts(txpr.OutputTypes())));
    --depth_;
  }

  // The first arguments of the sub-program are `captured` from outside, as regions may do.
  void Region(const Txpr& txpr, const Names& captured) {
    const Names own = NewNames(txpr.InBinders().size() - captured.size());
    text_ += "{\n";
    if (!own.empty()) {
      Indent();
      text_ += Format("^bb0({}):\n",
                      CommaList(Parameters(own, Part(txpr.InputTypes(), captured.size()))));
    }
    Block(txpr, Join(captured, own), "stablehlo.return");
    Indent();
    text_ += '}';
  }

  // Returns the name of a new private function.
  std::string Function(const Txpr& txpr) {
    const std::string function = Format("function_{}", next_name_++);
    const Names arguments = NewNames(txpr.InBinders().size());
    std::string outer =
        std::exchange(text_, Format("  func.func private @{}({}) -> ({}) {{\n", function,
                                    CommaList(Parameters(arguments, txpr.InputTypes())),
                                    CommaList(TypeTexts(txpr.OutputTypes()))));
    const int depth = std::exchange(depth_, 1);
    Block(txpr, arguments, "func.return");
    depth_ = depth;
    functions_.append(std::exchange(text_, std::move(outer))).append("  }\n");
    return function;
  }

  void Operation(const Equation& equation, const Names& results, Names operands, const Txpr& txpr) {
    Types in = txpr.TypesOf(equation.inputs);
    const Types out = txpr.TypesOf(equation.outputs);
    std::string_view name = InfoOf(equation.op).stablehlo;
    std::string attributes = AttributesText(equation, in);
    Names captured;
    std::vector<Program> regions = equation.programs;
    if (equation.op == OpCode::kAllReduce || equation.op == OpCode::kReduceScatter) {
      regions = {Legalize(CombinerRegion(equation.As<CollectiveAttrs>().combiner, out[0].dtype))};
    } else if (equation.op == OpCode::kWhile) {
      captured = Part(operands, 0, equation.As<WhileAttrs>().num_captured);
      operands = Part(operands, captured.size());
      in = Part(in, captured.size());
    } else if (equation.op == OpCode::kCase) {
      captured = Part(operands, 1);
      operands.resize(1);
      in.resize(1);
    } else if (equation.op == OpCode::kUserOp || equation.op == OpCode::kMap) {
      const std::string function = Format("user_op_{}", next_name_++);
      const OpDef& def = *equation.As<UserOpAttrs>().def;
      functions_ += UserOpFunction(def, function, in, out[0]);
      name = "func.call";
      attributes = "callee = @" + function;
    } else if (equation.op == OpCode::kCustomDerivative) {
      name = "func.call";
      attributes = Format("callee = @{}, {} = \"{}\"", Function(*std::exchange(regions, {})[0]),
                          kCustomRuleAttribute, Escaped(equation.As<CustomDerivativeAttrs>().name));
    } else if (equation.op == OpCode::kStopGradient) {
      name = "stablehlo.reshape";
      attributes = Format("{} = true", kStopGradientAttribute);
    } else if (equation.op == OpCode::kDotGeneral || equation.op == OpCode::kConvolution) {
      attributes +=
          Format(", precision_config = [#stablehlo<precision {0}>, #stablehlo<precision {0}>]",
                 options_.full_precision ? "HIGHEST" : "DEFAULT");
    } else if (equation.op == OpCode::kAxisIndex) {
      operands = NewNames(1);
      in = {{{}, DType::kUInt32}};
      Indent();
      text_ += Format("{} = \"{}\"() : () -> {}\n", operands[0], name, TypeText(in[0]));
      name = "stablehlo.convert";
    } else if (equation.op == OpCode::kDebugPrint) {
      Fail("DebugPrint has no StableHLO form; remove it, or run on a host back end");
    }
    if (name.empty())
      Fail("{} has neither a StableHLO op nor an expansion", InfoOf(equation.op).name);
    Indent();
    if (!results.empty()) text_.append(CommaList(results)).append(" = ");
    text_ += Format("\"{}\"({})", name, CommaList(operands));
    for (const Program& program : regions) {
      text_ += &program == regions.data() ? " (" : ", ";
      Region(*program, captured);
    }
    if (!regions.empty()) text_ += ')';
    if (!attributes.empty()) text_.append(" {").append(attributes).append("}");
    text_ += Format(out.size() == 1 ? " : ({}) -> {}" : " : ({}) -> ({})", CommaList(TypeTexts(in)),
                    CommaList(TypeTexts(out)));
    text_.append(LocationText(equation)).append("\n");
  }

  const ExportOptions& options_;
  std::string text_;
  std::string functions_;
  int64_t next_name_ = 0;
  int depth_ = 1;
};

}  // namespace

std::string Export(const Txpr& txpr, const ExportOptions& options) {
  return Printer(options).Module(Legalize(txpr));
}

}  // namespace stablehlo

std::string ToStablehlo(const Txpr& txpr) {
  txpr.Validate();
  return stablehlo::Export(passes::ExpandForExport(txpr));
}

}  // namespace tenzr
