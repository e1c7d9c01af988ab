// SPDX-License-Identifier: Apache-2.0
// Checks random programs under random transformations on every back end.

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "common/lists.h"
#include "random_programs/properties.h"
#include "support/plans.h"

namespace tenzr::test {
namespace {

struct Options {
  uint64_t first = 0;
  uint64_t count = 300;
  std::vector<std::string> backends = Backends();
  bool large = false;
  bool tiled = false;
  bool sizes = false;
  bool mapped = false;
  bool backends_only = false;
  bool plans_only = false;
  bool print = false;
  std::string export_folder;
};

// For another compiler to run.
void Export(const std::string& stem, const std::string& text, const Arrays& inputs,
            const Arrays& results) {
  std::ofstream(stem + ".mlir") << text;
  io::Save(stem + ".inputs", inputs);
  io::Save(stem + ".results", results);
}

#if TENZR_HAS_LLVM
// Small programs never reach the threads, so each gets one of the targets, in turn. Large ones get
// three, which have every number of threads and every width of vectors.
void CheckTargets(uint64_t seed, bool large,
                  const std::function<void(const std::string&, backend::cpu::Options)>& check) {
  constexpr int kThreads[] = {1, 3, 16};
  constexpr int kVectorBytes[] = {16, 32, 64};
  for (uint64_t turn = seed; turn < seed + (large ? 3 : 1); ++turn) {
    const int threads = kThreads[turn % 3];
    const int vector_bytes = kVectorBytes[(turn + seed / 3) % 3];
    backend::cpu::Options options = PlanOptions(threads, vector_bytes);
    options.real_time = (seed / 9 + turn - seed) % 2 == 1;
    options.blocks = static_cast<backend::cpu::Options::Blocks>((seed / 18 + turn - seed) % 3);
    options.general = static_cast<backend::cpu::Options::General>((seed / 2 + turn) % 3);
    options.target.has_masks = options.target.has_masks && turn % 4 != 0;
    options.math = turn % 5 < 2 ? Math::kFast : Math::kStrict;
    check(std::to_string(threads) + " threads and vectors of " + std::to_string(vector_bytes) +
              " bytes" + (options.real_time ? " in real time" : "") +
              (options.math == Math::kFast ? " with fast maths" : ""),
          options);
  }
}

// Mapped, small arrays become blocks with rows, and loops run on chunks that have the batch last.
void CheckRows(uint64_t seed, const RandomProgram& program) {
  const int64_t count = std::array{67, 3, 67, 8, 20}[seed / 7 % 5];
  std::mt19937_64 engine(seed);
  Arrays inputs;
  for (const Array& input : program.inputs) {
    const Array rows = Stack(Arrays(count, input));
    inputs.push_back(IsFloating(input.dtype())
                         ? rows * RandomArray(engine, rows.shape(), rows.dtype(), 0.9, 1)
                         : rows);
  }
  const auto mapped = Vmap(program.f);
  backend::cpu::Options options = PlanOptions(3, 16 << seed % 3);
  options.blocks = backend::cpu::Options::Blocks::kAlways;
  ExpectAgreement("mapped over " + std::to_string(count),
                  RunPlan(Trace(mapped, inputs), inputs, options), mapped(inputs));
}
#endif

void CheckTiledSeed(uint64_t seed, const Options& options) {
  const RandomProgram program = GenerateTiledProgram(seed);
  const Txpr txpr = Trace(program.f, program.inputs);
  if (options.print) std::cout << txpr << std::flush;
  const Arrays expected = program.f(program.inputs);
  for (const std::string& name : options.backends) {
    ExpectAgreementInScale("on " + name, RunIn(name, program.f, program.inputs), expected);
  }
#if TENZR_HAS_LLVM
  // Results stay alive, so that no later run finds the right ones in the memory that it is given.
  std::vector<Arrays> results;
  CheckTargets(seed, true, [&](const std::string& name, backend::cpu::Options plan) {
    plan.blocks = backend::cpu::Options::Blocks::kByCost;
    if (!plan.real_time && seed % 4 < 2) plan.donated = Range(std::ssize(program.inputs));
    results.push_back(RunPlan(txpr, program.inputs, plan));
    ExpectAgreementInScale("planned for " + name, results.back(), expected);
  });
#endif
}

// Shapes share code and constants, so a result must not depend on which came before.
void CheckSizesSeed(uint64_t seed, const Options&) {
  const RandomProgram program = GenerateProgram(seed, true);
  std::mt19937_64 engine(seed);
  std::vector<Arrays> requests;
  for (const int64_t growth : {0, 1, 2, 7, 16}) {
    requests.push_back(program.inputs);
    for (Array& input : requests.back()) {
      if (input.shape().Rank() == 0 || !IsFloating(input.dtype())) continue;
      Ints dims = input.shape().Dims();
      dims[seed % 2 == 0 ? 0 : dims.size() - 1] += growth;
      if (Product(dims) < 200'000) input = RandomArray(engine, dims, input.dtype());
    }
  }
  std::vector<Arrays> first(requests.size());
  Ints order = Range(std::ssize(requests));
  for (int round = 0; round < 2; ++round) {
    const auto f = Jit(program.f, {.math = seed % 3 == 0 ? Math::kFast : Math::kStrict});
    std::ranges::shuffle(order, engine);
    for (const int64_t i : order) {
      const Arrays results = f(requests[i]);
      if (round == 0)
        ExpectAgreement("at another size", first[i] = results, program.f(requests[i]));
      if (const std::string change = Difference(results, first[i]); !change.empty())
        throw std::runtime_error("in another order of sizes: " + change);
    }
  }
}

void CheckSeed(uint64_t seed, const Options& options) {
  const auto [program, stack] = TransformRandomly(GenerateProgram(seed, options.large), seed,
                                                  !options.backends_only && !options.large);
  const Txpr txpr = Trace(program.f, program.inputs);
  txpr.Validate();
  if (options.print) std::cout << txpr;
  const Arrays expected = program.f(program.inputs);
  const auto compiled = [&](const Arrays& inputs) { return Eval(txpr, inputs); };
  for (const std::string& name : options.backends) {
    ExpectAgreement("under " + stack + "on " + name, RunIn(name, compiled, program.inputs),
                    expected);
  }
#if TENZR_HAS_LLVM
  CheckTargets(seed, options.large, [&](const std::string& name, const auto& plan) {
    ExpectAgreement("under " + stack + "planned for " + name, RunPlan(txpr, program.inputs, plan),
                    expected);
  });
  if (!options.large && (seed % 7 == 0 || options.mapped)) CheckRows(seed, program);
#endif
  if (options.plans_only) return;
  const std::string text = ToStablehlo(txpr);
  ExpectAgreement("under " + stack + "exported and imported",
                  Eval(FromStablehlo(text), program.inputs), expected);
  if (!options.export_folder.empty()) {
    Export(options.export_folder + "/" + std::to_string(seed), text, program.inputs, expected);
  }
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Checks random programs under random transformations on every back end.");
  app.add_option("--first", options.first, "The first seed");
  app.add_option("--count", options.count, "How many programs");
  app.add_option("--backends", options.backends, "The back ends to hold against eager mode");
  app.add_flag("--backends-only", options.backends_only, "Do not check the transformations");
  app.add_flag("--plans-only", options.plans_only,
               "Check only cpu, with its plans for other machines");
  app.add_flag("--large", options.large,
               "Check back ends at sizes around those of vectors, panels, tiles and threads");
  app.add_flag("--tiled", options.tiled,
               "Check products, convolutions, reductions and updates of such sizes");
  app.add_flag("--mapped", options.mapped, "Map every program over a batch too, not one in seven");
  app.add_flag("--sizes", options.sizes, "Run each at several sizes, in two orders, under one Jit");
  app.add_flag("--print", options.print, "Print each program");
  app.add_option("--export", options.export_folder,
                 "Write each program's StableHLO, inputs and results to this folder")
      ->check(CLI::ExistingDirectory);
  CLI11_PARSE(app, argc, argv);

  if (options.plans_only) {
    options.backends = {};
    options.backends_only = true;
  }
  uint64_t failed = 0;
  for (uint64_t seed = options.first; seed < options.first + options.count; ++seed) {
    try {
      (options.sizes ? CheckSizesSeed : options.tiled ? CheckTiledSeed : CheckSeed)(seed, options);
    } catch (const std::runtime_error& error) {
      std::cout << "seed " << seed << ": " << error.what() << std::endl;
      ++failed;
    }
  }
  std::cout << options.count - failed << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace tenzr::test

int main(int argc, char** argv) { return tenzr::test::Main(argc, argv); }
