// SPDX-License-Identifier: Apache-2.0
// Gives an ONNX model its inputs or their shapes, and traces it.

#include "load_onnx.h"

#include "common/format.h"

#if TENZR_HAS_ONNX

#include "frontend/shape_from_data.h"
#include "frontend/staging.h"
#include "onnx/read.h"
#include "onnx/rules.h"
#include "tenzr/io/io.h"

namespace tenzr::cli {
namespace {

// An input that no flag names takes its sizes from those with the same symbolic dimensions.
Types InputTypes(const onnx::Graph& graph, const Options& options) {
  const std::vector<std::string> names = graph.NamesOf(graph.inputs);
  std::map<std::string, Shape> given;
  std::map<std::string, int64_t> symbols;
  for (const std::string& flag : options.shapes) {
    const size_t equals = flag.rfind('=');
    const auto name = std::ranges::find(names, flag.substr(0, equals));
    if (equals == std::string::npos || name == names.end()) {
      Fail("--shape {}: expected NAME=1x128, where NAME is one of {}", flag,
           onnx::CommaSeparated(names));
    }
    const onnx::Port& port = graph.inputs[name - names.begin()];
    const Shape& shape = given[*name] = ShapeInFlag(flag);
    if (!port.Admits({shape, port.dtype})) Fail("--shape {}: that input is {}", flag, port);
    for (int64_t i = 0; port.dimensions && i < shape.Rank(); ++i) {
      symbols[(*port.dimensions)[i].symbol] = shape.Dim(i);
    }
  }
  symbols.erase("");
  Types types;
  for (size_t i = 0; i < names.size(); ++i) {
    const onnx::Port& port = graph.inputs[i];
    const auto inferred = [&] {
      Ints sizes;
      for (const auto& [size, symbol] : port.dimensions.value_or(std::vector<onnx::Dimension>{})) {
        sizes.push_back(size ? *size : symbols.contains(symbol) ? symbols[symbol] : -1);
      }
      if (!port.dimensions || Contains(sizes, -1)) {
        Fail("{}: the input '{}' is {}; give its sizes with --shape {}=SIZExSIZE...", graph.path,
             names[i], port, names[i]);
      }
      return Shape(sizes);
    };
    types.push_back({given.contains(names[i]) ? given[names[i]] : inferred(), port.dtype});
  }
  return types;
}

}  // namespace

Loaded LoadOnnxWithInputs(const Options& options) {
  const auto graph = std::make_shared<onnx::Graph>(onnx::ReadGraph(options.program));
  Arrays inputs;
  for (const std::string& path : options.inputs) inputs.push_back(io::LoadNpy(path));
  const auto function = [graph, weights = onnx::TakeWeights(*graph),
                         key = random::Key(options.seed)](const Arrays& given) {
    return onnx::Run(graph, weights, key, given);
  };
  try {
    return {function, detail::TraceFlat(function, inputs), inputs};
  } catch (const ShapeFromData&) {
    return {function, std::nullopt, inputs};
  }
}

Txpr LoadOnnxProgram(const Options& options) {
  const onnx::Graph graph = onnx::ReadGraph(options.program);
  const random::Key key(options.seed);
  const auto function = [&](const Arrays& inputs) {
    return onnx::Evaluate(graph, {}, key, inputs);
  };
  return *StageClosed(function, InputTypes(graph, options));
}

}  // namespace tenzr::cli

#else

namespace tenzr::cli {

Txpr LoadOnnxProgram(const Options& options) {
  Fail("{}: this build cannot read ONNX; build Tenzr with protobuf and ONNX's schema installed",
       options.program);
}

Loaded LoadOnnxWithInputs(const Options& options) { return {.program = LoadOnnxProgram(options)}; }

}  // namespace tenzr::cli

#endif
