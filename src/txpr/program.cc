// SPDX-License-Identifier: Apache-2.0
// Sharing a finished program, and what is derived from it.

#include "txpr/program.h"

#include "common/float_mode.h"
#include "common/format.h"
#include "common/resources.h"

namespace tenzr {

using detail::ProgramImpl;

Program::Program(Txpr txpr) : impl_(std::make_shared<ProgramImpl>()) {
  for (const Equation& equation : txpr.Equations()) {
    for (const Program& inner : equation.programs) {
      if (!inner) Fail("Program: an equation has an empty sub-program");
      impl_->depth = std::max(impl_->depth, inner.impl_->depth + 1);
    }
    impl_->has_effects |= HasEffects(equation);
  }
  if (impl_->depth > kMaxDepth) Fail("Program: sub-programs nest more than {} deep", kMaxDepth);
  impl_->txpr = std::move(txpr);
}

// Every recursion over sub-programs comes through here, so this one check covers them all.
const Txpr& Program::operator*() const {
  ExpectStack("a nested program");
  if (!impl_) Fail("Program: it is empty");
  return impl_->txpr;
}

bool HasEffects(const Primitive& primitive) {
  for (const Program& program : primitive.programs) {
    if (program && ProgramImpl::Of(program)->has_effects) return true;
  }
  return primitive.op == OpCode::kDebugPrint || primitive.op == OpCode::kCheckRange;
}

const void* Memoize(const Program& program, const std::string& key,
                    const std::function<std::shared_ptr<void>()>& make) {
  ProgramImpl& impl = *ProgramImpl::Of(program);
  std::unique_lock table_lock(impl.mutex);
  ProgramImpl::Entry& entry = impl.memo[key];
  table_lock.unlock();
  const std::lock_guard entry_lock(entry.mutex);
  if (!entry.value) {
    const FloatModeScope default_mode;
    entry.value = make();
  }
  return entry.value.get();
}

}  // namespace tenzr
