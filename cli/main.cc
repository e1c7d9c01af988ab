// SPDX-License-Identifier: Apache-2.0
// The flags of the tenzr command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.h"

namespace {

using tenzr::cli::Options;

CLI::App* AddProgramCommand(CLI::App& app, const char* name, const char* description,
                            void (*action)(const Options&), Options& options) {
  CLI::App* command = app.add_subcommand(name, description);
  command
      ->add_option("program", options.program, "StableHLO text, as JAX prints it, or a .onnx model")
      ->required();
  const auto set_math = [&options](const std::string& name) {
    options.math = name == "fast" ? tenzr::Math::kFast : tenzr::Math::kStrict;
  };
  command
      ->add_option_function<std::string>("--math", set_math,
                                         "fast lets cpu rewrite arithmetic as if it were exact")
      ->check(CLI::IsMember({"strict", "fast"}))
      ->default_str("strict");
  const auto set_precision = [&options](const std::string& name) {
    using enum tenzr::Precision;
    options.precision = name == "int8" ? kInt8 : name == "bfloat16" ? kBFloat16 : kFull;
  };
  command
      ->add_option_function<std::string>("--precision", set_precision,
                                         "What cpu may narrow large float32 products to")
      ->check(CLI::IsMember({"full", "bfloat16", "int8"}))
      ->default_str("full");
  command->add_option("--seed", options.seed, "The key of an ONNX model's random ops")
      ->capture_default_str();
  return command->callback([action, &options] { action(options); });
}

void AddThreadsFlag(CLI::App& command, Options& options) {
  command
      .add_option("--threads", options.threads,
                  "The most threads that cpu uses; 0 follows OMP_NUM_THREADS")
      ->check(CLI::Range(0, INT32_MAX));
}

void AddShapeFlag(CLI::App& command, Options& options) {
  command
      .add_option("--shape", options.shapes,
                  "The sizes of an input, as NAME=1x128; in StableHLO, NAME is its position")
      ->allow_extra_args(false);
}

void AddRunFlags(CLI::App& command, Options& options) {
  AddThreadsFlag(command, options);
  command.add_option("inputs", options.inputs, "A .npy file for each of the program's inputs");
  command.add_option("--backend", options.backend,
                     "Where to run; `tenzr devices` lists the choices");
}

void AddCommands(CLI::App& app, Options& options) {
  namespace cli = tenzr::cli;
  CLI::App* run =
      AddProgramCommand(app, "run", "Run a program and print its results", cli::Run, options);
  AddRunFlags(*run, options);
  run->add_option("--output", options.output,
                  "Write the results to 0.npy, 1.npy, ... in this folder");

  CLI::App* bench = AddProgramCommand(app, "bench", "Time a program", cli::Bench, options);
  AddRunFlags(*bench, options);
  bench->add_option("--seconds", options.seconds, "How long to keep calling it")
      ->check(CLI::Range(0.0, 86400.0))
      ->capture_default_str();
  bench->add_flag("--json", options.json, "Print the figures as one JSON object");
  bench->add_flag("--profile", options.profile, "Add the time of each kernel");
  bench->add_option("--trace", options.trace,
                    "Write one call to this file, in Chrome's trace format");

  CLI::App* show = AddProgramCommand(app, "show", "Print a program at one stage of compilation",
                                     cli::Show, options);
  show->add_option("--stage", options.stage, "Which stage")
      ->check(CLI::IsMember(cli::Stages()))
      ->capture_default_str();
  AddShapeFlag(*show, options);
  AddThreadsFlag(*show, options);

  CLI::App* compile =
      AddProgramCommand(app, "compile", "Write a program as a C library that needs only libm",
                        cli::CompileLibrary, options);
  compile->add_option("--name", options.name, "The name of the library and of its function")
      ->required();
  compile->add_option("--output", options.output, "The folder for NAME.h and libNAME.a or NAME.c")
      ->required();
  compile->add_option("--target", options.target,
                      "x86_64-linux-gnu, aarch64-linux-gnu, thumbv7em-none-eabihf, or c for C99 "
                      "source; by default this machine");
  compile->add_option("--cpu", options.cpu, "The processor, such as x86-64-v3 or cortex-a76");
  compile->add_flag("--casadi", options.casadi, "Add the functions that casadi.external loads");
  compile
      ->add_option("--casadi-int", options.casadi_int,
                   "The type of CasADi's integers; acados needs int")
      ->check(CLI::IsMember({"long long", "int"}));
  AddShapeFlag(*compile, options);

  app.add_subcommand("devices", "List the back ends and their devices")->callback(cli::ListDevices);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Runs, times, inspects and compiles StableHLO programs and ONNX models.", "tenzr");
  app.set_version_flag("--version", "tenzr " TENZR_VERSION);
  app.require_subcommand(0, 1);
  Options options;
  AddCommands(app, options);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return 2;
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    std::cerr << "tenzr: out of memory\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "tenzr: " << error.what() << "\n";
    return 1;
  }
  return 0;
}
