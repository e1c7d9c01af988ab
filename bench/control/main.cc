// SPDX-License-Identifier: Apache-2.0
// Checks each small model against its peers, and times them in turn. Prints a JSON line for each.

#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "models.h"
#include "peers.h"

namespace control {
namespace {

namespace tz = tenzr;
using Clock = std::chrono::steady_clock;
using Vectors = std::vector<std::vector<double>>;

double MicrosSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// One way to compute a model, into `outputs`.
struct Runner {
  // A clock reading takes as long as a small model, so the median comes from runs of 20 calls. The
  // tail comes from single calls, and includes the reading.
  void Time(double seconds) {
    for (const int calls : {20, 1}) {
      for (const auto begin = Clock::now(); MicrosSince(begin) < 0.5e6 * seconds;) {
        const auto start = Clock::now();
        for (int i = 0; i < calls; ++i) call();
        (calls == 1 ? singles : means).push_back(MicrosSince(start) / calls);
      }
    }
  }

  std::string name;
  std::function<void()> call;
  double compile_ms = 0;
  std::vector<double> means = {}, singles = {};
};

double Quantile(std::vector<double> times, double share) {
  std::ranges::sort(times);
  return times[static_cast<size_t>(share * static_cast<double>(times.size() - 1))];
}

Runner Ours(const std::string& name, const Model& model, tz::Math math, const Vectors& inputs,
            Vectors& outputs) {
  const auto start = Clock::now();
  const tz::CompiledFunction f =
      tz::Compile(tz::Trace(model.function, model.inputs), {.math = math});
  const double compile_ms = MicrosSince(start) / 1e3;
  return {name,
          [f, work = std::make_shared<tz::Workspace>(f.MakeWorkspace()),
           in = std::vector<tz::CompiledFunction::Input>(inputs.begin(), inputs.end()),
           out = std::vector<tz::CompiledFunction::Output>(outputs.begin(), outputs.end())] {
            f.Run(*work, in, out);
          },
          compile_ms};
}

Runner Peer(const std::string& name, const Call& call, const Vectors& inputs, Vectors& outputs) {
  std::vector<const double*> in;
  std::vector<double*> out;
  for (const auto& input : inputs) in.push_back(input.data());
  for (auto& output : outputs) out.push_back(output.data());
  return {name, [=]() mutable { call(in.data(), out.data()); }};
}

// The model as C source, which gcc compiles as it does CasADi's.
Runner Source(const Model& model, const std::filesystem::path& folder, const Vectors& inputs,
              Vectors& outputs) {
  const std::string name = "source_" + model.name;
  tz::ExportLibrary(folder, name, {{"", tz::Trace(model.function, model.inputs)}}, {.target = "c"});
  const auto start = Clock::now();
  const Call call = CompiledSource(folder, name);
  Runner runner = Peer("source", call, inputs, outputs);
  runner.compile_ms = MicrosSince(start) / 1e3;
  return runner;
}

void Check(const Runner& runner, const Model& model, const Arrays& expected, Vectors& outputs) {
  for (auto& output : outputs) std::ranges::fill(output, NAN);
  runner.call();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const tz::Array error = tz::Array::From<double>(outputs[i], expected[i].shape()) - expected[i];
    if ((tz::linalg::Norm(tz::Flatten(error)) <= 1e-9 * tz::linalg::Norm(tz::Flatten(expected[i])))
            .Item<bool>())
      continue;
    throw std::runtime_error(model.name + ": " + runner.name + " differs from eager mode");
  }
}

nlohmann::json Compare(const Model& model, const std::string& folder, int rounds, double seconds,
                       bool with_source) {
  const Arrays expected = tz::Jit(model.function, {.backend = "interpreter"})(model.inputs);
  Vectors inputs, outputs;
  for (const tz::Array& input : model.inputs) inputs.push_back(input.ToVector<double>());
  for (const tz::Array& output : expected) outputs.push_back(output.ToVector<double>());
  std::vector<Runner> runners = {Ours("strict", model, tz::Math::kStrict, inputs, outputs),
                                 Ours("fast", model, tz::Math::kFast, inputs, outputs)};
  runners.push_back(Peer("casadi",
                         model.name == "tick" ? EigenTick(folder) : CasadiCall(folder, model.name),
                         inputs, outputs));
  if (with_source) runners.push_back(Source(model, folder, inputs, outputs));
  if (model.name == "filter") runners.push_back(Peer("eigen", EigenFilter, inputs, outputs));
  for (const Runner& runner : runners) Check(runner, model, expected, outputs);
  for (int round = 0; round < rounds; ++round) {
    for (Runner& runner : runners) runner.Time(seconds);
  }
  nlohmann::json row = {{"name", model.name}};
  for (const Runner& runner : runners) {
    row[runner.name] = {{"median_us", Quantile(runner.means, 0.5)},
                        {"tail_us", Quantile(runner.singles, 0.999)},
                        {"compile_ms", runner.compile_ms}};
  }
  return row;
}

}  // namespace
}  // namespace control

int main(int argc, char** argv) try {
  CLI::App app("Times small models beside CasADi and Eigen.");
  std::string folder;
  std::vector<std::string> only;
  int rounds = 3;
  double seconds = 0.3;
  app.add_option("folder", folder, "Where casadi_models.py has written its libraries")->required();
  app.add_option("--only", only);
  bool with_source = false;
  app.add_flag("--source", with_source, "Time the exported C source too");
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_option("--seconds", seconds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  for (const control::Model& model : control::Models()) {
    if (!only.empty() && std::ranges::count(only, model.name) == 0) continue;
    std::cout << control::Compare(model, folder, rounds, seconds, with_source) << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "control: " << error.what() << "\n";
  return 1;
}
