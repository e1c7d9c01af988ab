// SPDX-License-Identifier: Apache-2.0
// The tracer that writes primitives down as a Txpr instead of running them.
#pragma once

#include <map>
#include <memory_resource>
#include <unordered_map>

#include "frontend/tracer.h"
#include "tenzr/frontend/flat.h"

namespace tenzr {

using detail::FlatFn;

// Anything larger may be weights, which must not turn into literals.
inline constexpr int64_t kMaxLiteralElements = 16;

// A traced function. The program takes `captured`, then the function's own inputs.
struct Staged {
  Program program;
  Arrays captured;
};

namespace paths {
class Explorer;
}

class StagingTracer : public Tracer {
 public:
  // What becomes of an array that the function uses but was not given.
  enum class Captures : uint8_t {
    kAsInputs,  // An extra input, unless it is tiny and not traced.
    kKept,      // An equation that holds it.
  };

  explicit StagingTracer(Captures captures = Captures::kAsInputs, Tracer* parent = Current())
      : Tracer(parent), captures_(captures) {}

  Arrays Process(const Primitive& primitive, Arrays operands) override {
    return Record(primitive, operands);
  }

  bool RecordsAll() const override { return true; }
  std::optional<bool> Decide(const Array& test, std::source_location place) override;

  // The program of `f`, with the paths of its C++ branches joined.
  static Staged OfAllPaths(const FlatFn& f, const Types& types, Captures captures, Tracer* parent);

  Array AddInput(const ArrayType& type);
  Arrays Record(const Primitive& primitive, const Arrays& operands);
  // Runs `f` on new inputs under this tracer.
  Arrays Run(const FlatFn& f, const Types& types);
  // Ends the program. Its inputs are the captured arrays, then those from AddInput.
  Txpr Finish(const Arrays& results);
  Staged FinishStaged(const Arrays& results) { return {Finish(results), std::move(captured_)}; }

 protected:
  // The variable for an array that is not this tracer's, on its first use.
  virtual VarId Capture(const Array& array);
  VarId VarOf(const Array& array);

 private:
  VarId LiteralOf(const Array& scalar);

  Captures captures_;
  std::unique_ptr<paths::Explorer>* explorer_ = nullptr;  // It is made at the first branch.
  ScopePath outer_scope_ = ScopePath::Current();
  Txpr txpr_;
  VarIds inputs_;
  Arrays captured_;
  std::pmr::monotonic_buffer_resource memory_;
  // Holds each array too, so that its address is not reused.
  std::pmr::unordered_map<const detail::ArrayImpl*, std::pair<Array, VarId>> foreign_{&memory_};
  // Bare numbers are much of a typical trace, so each is written once, by its type and bits; and
  // its latest broadcast is used again.
  std::map<std::pair<DType, std::array<std::byte, 16>>, VarId> literals_;
  std::unordered_map<VarId, VarId> splats_;
};

Staged Stage(const FlatFn& f, const Types& types);

// For a function that uses no traced value but its inputs, such as one derived from a program.
Program StageClosed(const FlatFn& f, const Types& types);

// The programs, changed so that each takes the captured values of all, which are returned.
Arrays ShareCaptured(const std::vector<Staged>& staged, std::vector<Program>& programs);

}  // namespace tenzr
