// SPDX-License-Identifier: Apache-2.0
// Reads the files named on the command line.

#include "load.h"

#include <charconv>
#include <cstring>
#include <fstream>
#include <iterator>
#include <ranges>

#include "common/format.h"
#include "io/foreign_models.h"
#include "load_onnx.h"
#include "stablehlo/import/import.h"
#include "tenzr/io/io.h"

namespace tenzr::cli {
namespace {

bool IsOnnx(const Options& options) { return options.program.ends_with(".onnx"); }

// Through a stream, so that the program can come from a pipe.
stablehlo::Imported LoadStablehlo(const Options& options, const stablehlo::ShapesFor& shapes_for) {
  try {
    detail::RefuseForeignModel(options.program);
  } catch (const Error& error) {
    Fail("{}: {}", options.program, error.what());
  }
  std::ifstream file(options.program, std::ios::binary);
  file.peek();
  if (file.fail()) Fail("{}: cannot read it: {}", options.program, std::strerror(errno));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return stablehlo::Import(text, options.program, shapes_for);
}

using Shapes = std::optional<std::vector<Shape>>;

bool AreStatic(const stablehlo::DeclaredTypes& inputs) {
  return std::ranges::all_of(inputs, &stablehlo::DeclaredType::IsStatic);
}

// An input that no flag names must have its sizes in the text.
Shapes FromFlags(const Options& options, const stablehlo::DeclaredTypes& inputs) {
  if (options.shapes.empty()) return std::nullopt;
  std::map<std::string, Shape> given;
  for (const std::string& flag : options.shapes)
    given[flag.substr(0, flag.rfind('='))] = ShapeInFlag(flag);
  std::vector<Shape> shapes;
  for (const stablehlo::DeclaredType& type : inputs) {
    const auto flag = given.extract(std::to_string(shapes.size()));
    if (!flag && !type.IsStatic())
      Fail("input {0} is {1}; give its sizes with --shape {0}=SIZExSIZE...", shapes.size(), type);
    shapes.push_back(flag ? flag.mapped() : type.Static().shape);
  }
  if (!given.empty()) {
    Fail("--shape {}=...: in StableHLO an input is named by its position, below {}",
         given.begin()->first, inputs.size());
  }
  return shapes;
}

std::vector<Array> LoadInputs(const Options& options, const stablehlo::Imported& imported) {
  const Types types = imported.program.InputTypes();
  if (options.inputs.size() != types.size()) {
    const std::string hint =
        imported.num_captured > 0
            ? Format(
                  "the first {} are arrays that the function captured, marked jax.const, whose "
                  "values lower() leaves out; jax.export.export(jax.jit(f, keep_unused=True))(x)"
                  ".mlir_module() keeps them in the text",
                  imported.num_captured)
            : "pass a .npy file for each (jax.jit drops unused arguments unless given "
              "keep_unused=True)";
    Fail("{} takes {} inputs {}, got {}; {}", options.program, types.size(), types,
         options.inputs.size(), hint);
  }
  std::vector<Array> inputs;
  for (size_t i = 0; i < types.size(); ++i) {
    inputs.push_back(io::LoadNpy(options.inputs[i]));
    if (inputs[i].type() != types[i]) {
      Fail("argument {} of {} is {}, but {} holds {}", i, options.program, types[i],
           options.inputs[i], inputs[i].type());
    }
  }
  return inputs;
}

}  // namespace

Loaded LoadWithInputs(const Options& options) {
  if (IsOnnx(options)) return LoadOnnxWithInputs(options);
  const auto of_files = [&](const stablehlo::DeclaredTypes& inputs) -> Shapes {
    if (AreStatic(inputs)) return std::nullopt;
    std::vector<Shape> shapes;
    for (const std::string& path : options.inputs) shapes.push_back(io::LoadNpy(path).shape());
    return shapes;
  };
  const auto imported =
      std::make_shared<const stablehlo::Imported>(LoadStablehlo(options, of_files));
  return {[imported](const std::vector<Array>& inputs) { return Eval(imported->program, inputs); },
          imported->program, LoadInputs(options, *imported)};
}

Txpr LoadProgram(const Options& options) {
  if (IsOnnx(options)) return LoadOnnxProgram(options);
  return LoadStablehlo(options, std::bind_front(FromFlags, options)).program;
}

Shape ShapeInFlag(const std::string& flag) {
  const size_t equals = flag.rfind('=');
  if (equals == std::string::npos) Fail("--shape {}: expected NAME=1x128", flag);
  Ints sizes;
  for (const auto part : std::views::split(std::string_view(flag).substr(equals + 1), 'x')) {
    const auto [stop, error] = std::from_chars(part.begin(), part.end(), sizes.emplace_back());
    if (error != std::errc() || stop != part.end() || sizes.back() < 0) {
      Fail("--shape {}: expected sizes such as 1x128", flag);
    }
  }
  return sizes;
}

}  // namespace tenzr::cli
