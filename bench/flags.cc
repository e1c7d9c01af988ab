// SPDX-License-Identifier: Apache-2.0
// The command line of the programs that time workloads.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "runner.h"

namespace bench {

int Main(int argc, char** argv, const std::vector<Workload>& programs,
         const std::vector<Workload>& plain) try {
  std::vector<Workload> all = programs;
  all.insert(all.end(), plain.begin(), plain.end());
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Workload::name);

  Options options;
  CLI::App app("Times workloads, and prints a line of JSON for each.");
  app.add_option("--backend", options.backend, "Where compiled programs run");
  app.add_option("--math", options.math)->check(CLI::IsMember({"strict", "fast"}));
  app.add_option("--only", options.only, "The workloads to time")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
  app.add_option("--scale", options.scale, "Multiplies the work")->check(CLI::Range(1, 1000));
  app.add_option("--seconds", options.seconds, "How long to time each")->check(CLI::Range(0., 1e4));
  app.add_option("--save", options.save,
                 "A folder for programs, results and the last one's inputs");
  const CLI::Option* check = app.add_flag("--check")->description("Only check the arguments");
  CLI11_PARSE(app, argc, argv);
  if (*check) return 0;

  for (const std::string& name : options.only.empty() ? names : options.only) {
    const size_t position = std::ranges::find(names, name) - names.begin();
    Measure(all[position], position < programs.size(), options);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace bench
