// SPDX-License-Identifier: Apache-2.0
// Running a program on cpu with options that no user can choose.

#include "support/plans.h"

#include "backend/cpu/runtime/executable.h"
#include "frontend/array_impl.h"

namespace tenzr::test {

backend::cpu::Options PlanOptions(int64_t threads, int64_t vector_bytes) {
  const backend::cpu::Target usual;
  backend::cpu::Options options = backend::cpu::HostOptions();
  options.target.threads = threads;
  options.target.vector_bytes = vector_bytes;
  options.target.vector_registers = vector_bytes == 64 ? 32 : 16;
  options.target.last_cache_bytes = usual.last_cache_bytes;
  options.general = backend::cpu::Options::General::kByCost;
  options.verifies = true;
  return options;
}

Arrays RunPlan(const Txpr& txpr, const Arrays& inputs, const backend::cpu::Options& options) {
  std::vector<backend::Value> in, out(txpr.OutBinders().size());
  for (const Array& input : inputs) in.push_back(ContentsOf(input));
  MakeExecutable(ImageOf(MakePlan(txpr, options)), txpr.OutputTypes())->Run(in, out);
  Arrays results;
  for (backend::Value& result : out) results.push_back(ArrayOf(std::move(result)));
  return results;
}

}  // namespace tenzr::test
