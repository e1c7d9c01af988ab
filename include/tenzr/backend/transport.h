// SPDX-License-Identifier: Apache-2.0
// What the compiler needs from a library that passes messages between processes.
#pragma once

#include <memory>
#include <optional>

#include "tenzr/common/shape.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// The name of the back end whose collectives go through the transport.
inline constexpr char kProcessBackend[] = "mpi";

// One process's end. Every process makes the same calls in the same order.
class Transport {
 public:
  virtual int Rank() const = 0;
  virtual int Size() const = 0;

  // Throws, in every process, unless all have come here with the same `fingerprint`.
  virtual void Agree(uint64_t fingerprint) = 0;

  // These exchange within the one of `groups` that holds this process. `part` is the type of what
  // one member gets from another; the sums take 32- and 64-bit real types.
  using Groups = std::vector<Ints>;
  virtual void Sum(const Groups& groups, const ArrayType& part, const void* in, void* out) = 0;
  virtual void SumAndScatter(const Groups& groups, const ArrayType& part, const void* in,
                             void* out) = 0;
  virtual void Gather(const Groups& groups, const ArrayType& part, const void* in, void* out) = 0;
  virtual void Exchange(const Groups& groups, const ArrayType& part, const void* in, void* out) = 0;

  // Sends and receives at once. Without a source, `out` is left as it is.
  virtual void Pass(std::optional<int> source, std::optional<int> target, const ArrayType& part,
                    const void* in, void* out) = 0;

 protected:
  ~Transport() = default;
};

// It must outlive every program compiled with it.
void SetTransport(Transport& transport);

}  // namespace tenzr::detail

#pragma GCC visibility pop
