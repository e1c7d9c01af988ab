// SPDX-License-Identifier: Apache-2.0
// The short way for Numbers under a Grad that nothing else transforms.

#pragma once

// An op on arrays goes through two tracers, a kernel and a transposition, which takes microseconds.
// An op on Numbers instead computes a double, and notes its slopes here. Where Numbers become an
// array again, all that they came from is one linear map, whose transpose walks back through those
// notes. Only a first derivative can be had in this way, so no other transformation has a tape.
//
// Every slope here is finite. An op with any other must be done on arrays, which know the zeros
// that it must not spoil.

#include <span>

#include "frontend/tracer.h"

namespace tenzr {

class ScalarTape {
 public:
  using Index = int32_t;
  static constexpr Index kConstant = -1;

  // For the values of the current tracer, until the end of the scope.
  ScalarTape();
  ScalarTape(const ScalarTape&) = delete;
  ScalarTape& operator=(const ScalarTape&) = delete;
  ~ScalarTape();

  // The tape that can take the array, or null.
  static ScalarTape* For(const Array& array);
  // Null if it has ended, or is another thread's. WithId throws then.
  static ScalarTape* Find(uint32_t id);
  static ScalarTape& WithId(uint32_t id);
  // A value of a trace that has ended.
  static Array EndedValue(const ArrayType& type);
  uint32_t id() const { return id_; }

  // The index of the first element. The others follow.
  Index AddSource(const Array& array);
  Index Add(Index a, double slope_for_a, Index b, double slope_for_b) {
    entries_.push_back({{a, b}, {slope_for_a, slope_for_b}});
    return static_cast<Index>(entries_.size() - 1);
  }

  // `values`, with the derivatives of these entries.
  Array Gather(const Array& values, std::span<const Index> indices);

 private:
  // An element of a source has kSource and then the source's position as its operands.
  static constexpr Index kSource = -2;
  struct Entry {
    std::array<Index, 2> operands;
    std::array<double, 2> slopes;
  };
  struct Source {
    Array array;
    Index first;
  };
  struct Map;

  Map MapTo(std::span<const Index> indices, Arrays& operands);

  uint32_t id_;
  Tracer* tracer_ = Tracer::Current();
  ScalarTape* outer_;
  std::vector<Entry> entries_;
  std::vector<Source> sources_;
  std::vector<Index> places_;  // By entry, while a map is being made.
};

}  // namespace tenzr
