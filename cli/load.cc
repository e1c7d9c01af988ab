// SPDX-License-Identifier: Apache-2.0
// Reads the files named on the command line.

#include "load.h"

#include <cstring>
#include <fstream>
#include <iterator>

#include "common/format.h"
#include "load_onnx.h"
#include "stablehlo/import/import.h"
#include "tenzr/io/io.h"

namespace tenzr::cli {
namespace {

bool IsOnnx(const Options& options) { return options.program.ends_with(".onnx"); }

// Through a stream, so that the program can come from a pipe.
stablehlo::Imported LoadStablehlo(const Options& options) {
  std::ifstream file(options.program, std::ios::binary);
  file.peek();
  if (file.fail()) Fail("{}: cannot read it: {}", options.program, std::strerror(errno));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return stablehlo::Import(text, options.program);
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
  const auto imported = std::make_shared<const stablehlo::Imported>(LoadStablehlo(options));
  return {[imported](const std::vector<Array>& inputs) { return Eval(imported->program, inputs); },
          imported->program, LoadInputs(options, *imported)};
}

Txpr LoadProgram(const Options& options) {
  if (IsOnnx(options)) return LoadOnnxProgram(options);
  if (!options.shapes.empty()) {
    Fail("--shape is for .onnx models; the shapes of {} are in its text", options.program);
  }
  return LoadStablehlo(options).program;
}

}  // namespace tenzr::cli
