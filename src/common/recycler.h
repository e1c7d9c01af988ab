// SPDX-License-Identifier: Apache-2.0
// Keeps the small blocks that a thread frees, for its next allocations of the same size.

#pragma once

// Tracing and planning make and drop short lists by the hundred thousand, and the C library's
// allocator took a third of their time. The blocks still come from operator new and go back to it,
// so any of them may outlive the Recycler, or be freed by other code.

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace tenzr {

// It serves its thread while it lives, unless another does already.
class Recycler {
 public:
  Recycler() {
    if (current_ != nullptr || kIsSanitized) return;
    lists_ = std::make_unique<Lists>();
    current_ = lists_.get();
    ++count_;
  }
  ~Recycler() {
    if (!lists_) return;
    --count_;
    current_ = nullptr;
    for (Block* block : lists_->by_size) {
      while (block != nullptr) ::operator delete(std::exchange(block, block->next));
    }
    while (lists_->num_tiny > 0) ::operator delete(lists_->tiny[--lists_->num_tiny]);
  }
  Recycler(const Recycler&) = delete;
  Recycler& operator=(const Recycler&) = delete;

  // Null if there is none.
  static void* Take(size_t bytes) {
    Lists* lists = ListsFor(bytes);
    if (lists == nullptr) return nullptr;
    if (bytes == kTinyBytes) return lists->num_tiny > 0 ? lists->tiny[--lists->num_tiny] : nullptr;
    Block*& first = lists->by_size[bytes];
    return first != nullptr ? std::exchange(first, first->next) : nullptr;
  }
  // Returns whether it was taken.
  static bool Give(void* memory, size_t bytes) {
    Lists* lists = memory != nullptr ? ListsFor(bytes) : nullptr;
    if (lists == nullptr || (bytes == kTinyBytes && lists->num_tiny == lists->tiny.size()))
      return false;
    if (bytes == kTinyBytes) {
      lists->tiny[lists->num_tiny++] = memory;
    } else {
      lists->by_size[bytes] = new (memory) Block{lists->by_size[bytes]};
    }
    return true;
  }

 private:
  struct Block {
    Block* next;
  };
  // The commonest block, a list of one variable, has no room for a link.
  static constexpr size_t kTinyBytes = 4, kMaxBytes = 512;
  struct Lists {
    std::array<Block*, kMaxBytes + 1> by_size;
    std::array<void*, 4096> tiny;
    size_t num_tiny;
  };
#ifdef TENZR_SANITIZED
  static constexpr bool kIsSanitized = true;  // It must see each block freed.
#else
  static constexpr bool kIsSanitized = false;
#endif

  static Lists* ListsFor(size_t bytes) {
    const bool is_kept = bytes == kTinyBytes || (bytes >= sizeof(Block) && bytes <= kMaxBytes);
    return is_kept && count_.load(std::memory_order_relaxed) > 0 ? current_ : nullptr;
  }

  static inline std::atomic<int> count_ = 0;  // It spares most calls the thread's own variable.
  static inline thread_local Lists* current_ = nullptr;
  std::unique_ptr<Lists> lists_;
};

}  // namespace tenzr
