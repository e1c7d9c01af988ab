// SPDX-License-Identifier: Apache-2.0
// Shared host memory and its allocator.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#pragma GCC visibility push(default)

namespace tenzr {

// Bytes that arrays hold on the host, now and at most since the last ResetPeakMemory().
struct MemoryUse {
  int64_t live_bytes = 0;
  int64_t peak_bytes = 0;
};
MemoryUse HostMemoryUse();
void ResetPeakMemory();

// Returns to the system the large blocks that are kept for reuse, and the free pages of the heap.
void TrimHostMemory();

namespace detail {

// Contents that are made only if they are read.
class Deferred {
 public:
  virtual ~Deferred() = default;
  virtual std::byte* Data() const = 0;
};

// A counted reference to host memory.
class Buffer {
 public:
  static constexpr int64_t kAlignment = 64;

  Buffer() = default;
  // Uninitialised and aligned. Throws Error if the machine cannot hold it.
  static Buffer Allocate(int64_t bytes);
  // Read-only memory of someone else, kept alive by `owner` if there is one.
  static Buffer Wrap(const void* data, std::shared_ptr<const void> owner);
  // Read-only too.
  static Buffer Defer(std::shared_ptr<const Deferred> contents);

  Buffer(const Buffer& other) : block_(other.block_) {
    if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_ != nullptr) Release(block_);
  }

  explicit operator bool() const { return block_ != nullptr; }
  std::byte* data() const {
    return block_->capacity == kDeferred ? deferred()->Data() : block_->data;
  }
  // Null unless this came from Defer.
  const Deferred* deferred() const {
    return block_->capacity == kDeferred ? static_cast<const Deferred*>(block_->owner.get())
                                         : nullptr;
  }
  // Whether this did not come from Wrap.
  bool IsOwned() const { return block_->capacity != kWrapped; }
  // Whether it may be overwritten: allocated, and seen through no other reference. If so, its
  // identity ends.
  bool IsExclusive() const {
    if (block_->capacity < 0 || block_->references.load(std::memory_order_acquire) != 1)
      return false;
    block_->identity.store(0, std::memory_order_relaxed);
    return true;
  }
  // A number for the present contents. Unlike an address, it is never used again.
  int64_t Identity() const;

 private:
  static constexpr int64_t kWrapped = -1, kDeferred = -2;
  struct Block {
    std::atomic<int64_t> references;
    std::byte* data;
    int64_t capacity;  // In bytes, or one of the two above.
    int64_t bytes;
    std::shared_ptr<const void> owner;
    std::atomic<int64_t> identity = 0;
  };
  explicit Buffer(Block* block) : block_(block) {}
  static void Release(Block* block);

  Block* block_ = nullptr;
};

}  // namespace detail
}  // namespace tenzr

#pragma GCC visibility pop
