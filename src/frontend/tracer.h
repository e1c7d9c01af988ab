// SPDX-License-Identifier: Apache-2.0
// Tracers: the per-thread stack of transformations that give primitives their meaning.
#pragma once

#include <atomic>
#include <source_location>
#include <thread>

#include "frontend/array_impl.h"

namespace tenzr {

class Tracer;

// What a traced value knows of its tracer. It outlives the tracer, to diagnose values that escape.
struct TraceState {
  std::atomic<const Tracer*> tracer;
  std::thread::id thread;
};

// Bind hands each primitive to the innermost tracer. That unwraps its own values, treats all others
// as constants, and binds whatever it needs in its parent. Below the outermost, kernels run.
class Tracer {
 public:
  // The innermost tracer of this thread, or null.
  static Tracer* Current();

  explicit Tracer(Tracer* parent = Current());
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer();

  // Called with the parent current.
  virtual Arrays Process(const Primitive& primitive, Arrays operands) = 0;
  // What one of this tracer's values equals in the parent, or null if that is not one array.
  virtual const Array* ValueInParent(const Array& /*traced*/) const { return nullptr; }

  // Whether it writes every primitive into a program, and runs none.
  virtual bool RecordsAll() const { return false; }
  // Chooses the side of a C++ branch on a bool[] whose value is not known, or leaves that to the
  // parent. `test` is what KnownValue gives.
  virtual std::optional<bool> Decide(const Array& /*test*/, std::source_location /*place*/) {
    return std::nullopt;
  }
  // Whether its values stand for many, or for ones that are yet to be given.
  virtual bool HidesValues() const { return RecordsAll(); }

  Tracer* parent() const { return parent_; }
  bool Owns(const Array& array) const {
    return !IsNull(array) && detail::ArrayImpl::Of(array)->trace == state_;
  }
  bool OwnsAny(const Arrays& arrays) const;
  // f(inputs) with this tracer current. Throws if it returns a value of a trace that is not active.
  Arrays Call(const std::function<Arrays(const Arrays&)>& f, const Arrays& inputs);

 protected:
  // A value of this tracer that carries `payload`.
  template <class Payload>
  Array MakeValue(const ArrayType& type, Payload payload) const {
    auto impl = std::make_shared<Traced<Payload>>(type, std::move(payload));
    impl->trace = state_;
    return detail::ArrayImpl::Wrap(std::move(impl));
  }
  template <class Payload>
  static const Payload& PayloadOf(const Array& owned) {
    return static_cast<const Traced<Payload>*>(detail::ArrayImpl::Of(owned))->payload;
  }

 private:
  template <class Payload>
  struct Traced : detail::ArrayImpl {
    Traced(const ArrayType& type, Payload extra)
        : ArrayImpl(backend::Value{{type}}), payload(std::move(extra)) {}
    Payload payload;
  };

  Tracer* parent_;
  int depth_;
  std::shared_ptr<TraceState> state_;
};

// Makes a tracer, or none, current until the end of the scope.
class TracerScope {
 public:
  explicit TracerScope(Tracer* tracer);
  TracerScope(const TracerScope&) = delete;
  TracerScope& operator=(const TracerScope&) = delete;
  ~TracerScope();

 private:
  Tracer* previous_;
};

// Whether a primitive that is bound now ends up in a program.
bool IsStaging();

// Looks through the tracers that carry values. The result is still traced if one does not.
const Array& KnownValue(const Array& array);

// Whether the one element is not zero, on the path that is being traced.
bool Truth(const Array& element, std::source_location place = {});

// Throws if `array` is traced by anything but `tracer` and its ancestors.
void CheckVisible(const Array& array, const Tracer* tracer);

}  // namespace tenzr
