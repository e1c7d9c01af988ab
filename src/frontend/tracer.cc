// SPDX-License-Identifier: Apache-2.0
// The tracer stack, and the errors for values that leave it.

#include "frontend/tracer.h"

#include "common/format.h"
#include "common/resources.h"
#include "frontend/bind.h"
#include "frontend/capture_watch.h"
#include "tenzr/frontend/untraced.h"

namespace tenzr {
namespace {

thread_local Tracer* current_tracer = nullptr;

const Tracer& LiveTracerOf(const Array& traced) {
  const TraceState& state = *detail::ArrayImpl::Of(traced)->trace;
  const Tracer* tracer = state.tracer;
  if (tracer == nullptr) {
    Fail(
        "a traced {} was used after its trace ended; return it from the transformed function "
        "instead of storing it, in a static variable for one",
        traced.type());
  }
  if (state.thread != std::this_thread::get_id()) {
    Fail("a traced {} was used from another thread; a trace belongs to the thread that began it",
         traced.type());
  }
  return *tracer;
}

}  // namespace

Tracer* Tracer::Current() { return current_tracer; }

Tracer::Tracer(Tracer* parent)
    : parent_(parent),
      depth_(parent == nullptr ? 1 : parent->depth_ + 1),
      state_(std::make_shared<TraceState>()) {
  if (depth_ > Program::kMaxDepth) {
    Fail("transformations and control flow nest more than {} deep; write recursion as a loop",
         Program::kMaxDepth);
  }
  ExpectStack("tracing");
  state_->tracer = this;
  state_->thread = std::this_thread::get_id();
}

Tracer::~Tracer() { state_->tracer = nullptr; }

bool Tracer::OwnsAny(const Arrays& arrays) const {
  return std::ranges::any_of(arrays, [&](const Array& array) { return Owns(array); });
}

Arrays Tracer::Call(const std::function<Arrays(const Arrays&)>& f, const Arrays& inputs) {
  const TracerScope scope(this);
  Arrays results = f(inputs);
  for (const Array& result : results) CheckVisible(result, this);
  return results;
}

TracerScope::TracerScope(Tracer* tracer) : previous_(std::exchange(current_tracer, tracer)) {}

TracerScope::~TracerScope() { current_tracer = previous_; }

Arrays detail::Untraced(const std::function<Arrays()>& f) {
  const TracerScope scope(nullptr);
  const CaptureWatch::Recording unwatched(nullptr);
  return f();
}

bool IsStaging() {
  for (const Tracer* tracer = Tracer::Current(); tracer != nullptr; tracer = tracer->parent()) {
    if (tracer->RecordsAll()) return true;
  }
  return false;
}

const Array& KnownValue(const Array& array) {
  if (!array.IsSymbolic()) return array;
  const Array* inner = LiveTracerOf(array).ValueInParent(array);
  return inner != nullptr ? KnownValue(*inner) : array;
}

bool Truth(const Array& element, std::source_location place) {
  if (KnownValue(element).IsSymbolic()) {
    Array test = element;
    if (test.dtype() != DType::kBool)
      test = BindOne(OpCode::kConvert, {test}, ConvertAttrs{DType::kBool});
    if (test.shape().Rank() > 0) test = BindOne(OpCode::kReshape, {test}, ReshapeAttrs{Shape()});
    for (Tracer* tracer = Tracer::Current(); tracer != nullptr; tracer = tracer->parent()) {
      if (const std::optional<bool> answer = tracer->Decide(KnownValue(test), place))
        return *answer;
    }
  }
  return element.Item<bool>();
}

bool detail::MayBranch() {
  for (const Tracer* tracer = Tracer::Current(); tracer != nullptr; tracer = tracer->parent()) {
    if (tracer->HidesValues()) return true;
  }
  return false;
}

void FailOnStrayValue(const Array& traced) {
  LiveTracerOf(traced);
  // Only a rule runs with a live tracer of this thread set aside.
  Fail(
      "a custom rule captured a traced {} and cannot be differentiated or mapped for it; pass the "
      "value as an argument",
      traced.type());
}

void CheckVisible(const Array& array, const Tracer* tracer) {
  if (!array.IsSymbolic()) return;
  for (; tracer != nullptr; tracer = tracer->parent()) {
    if (tracer->Owns(array)) return;
  }
  FailOnStrayValue(array);
}

}  // namespace tenzr
