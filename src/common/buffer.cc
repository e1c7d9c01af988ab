// SPDX-License-Identifier: Apache-2.0
// The host allocator: aligned blocks, with large ones kept for reuse.

#include "tenzr/common/buffer.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <vector>

#include "common/format.h"

namespace tenzr {
namespace {

std::atomic<int64_t> live_bytes{0};
std::atomic<int64_t> peak_bytes{0};

int64_t PhysicalBytes() {
  static const int64_t kBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return kBytes;
}

// malloc gives large blocks back to the system, and faulting their pages in again costs more than
// most kernels that fill them.
class BlockPool {
 public:
  static constexpr int64_t kMinBytes = 64 << 10;

  static BlockPool& Instance() {
    static BlockPool* const kPool = [] {
      pthread_atfork([] { Instance().mutex_.lock(); }, [] { Instance().mutex_.unlock(); },
                     [] { Instance().mutex_.unlock(); });
      return new BlockPool;  // Never destroyed: static arrays may outlive it.
    }();
    return *kPool;
  }

  void* Take(int64_t capacity) {
    const std::lock_guard lock(mutex_);
    for (size_t i = idle_.size(); i-- > 0;) {
      if (idle_[i].capacity == capacity) return Remove(i);
    }
    return nullptr;
  }

  void Give(void* memory, int64_t capacity) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({memory, capacity});
    idle_bytes_ += capacity;
    while (idle_bytes_ > max_bytes_ || idle_.size() > kMaxBlocks) std::free(Remove(0));
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) std::free(Remove(idle_.size() - 1));
  }

 private:
  static constexpr size_t kMaxBlocks = 256;
  struct Idle {
    void* memory;
    int64_t capacity;
  };

  void* Remove(size_t position) {
    const Idle block = idle_[position];
    idle_.erase(idle_.begin() + static_cast<ptrdiff_t>(position));
    idle_bytes_ -= block.capacity;
    return block.memory;
  }

  std::mutex mutex_;
  std::vector<Idle> idle_;  // Oldest first.
  int64_t idle_bytes_ = 0;
  const int64_t max_bytes_ = std::min<int64_t>(512 << 20, PhysicalBytes() / 16);
};

// Huge pages make a large block quicker to fault in and to walk with a long stride.
void* WithHugePages(void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= (4 << 20)) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
    madvise(static_cast<std::byte*>(memory) + skipped, bytes - skipped, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void* Obtain(int64_t capacity, size_t total) {
  if (capacity >= BlockPool::kMinBytes) {
    if (void* memory = BlockPool::Instance().Take(capacity)) return memory;
  }
  if (void* memory = std::malloc(total)) return WithHugePages(memory, total);
  BlockPool::Instance().Clear();
  return std::malloc(total);
}

}  // namespace

MemoryUse HostMemoryUse() { return {live_bytes.load(), peak_bytes.load()}; }

void ResetPeakMemory() { peak_bytes = live_bytes.load(); }

namespace detail {

Buffer Buffer::Allocate(int64_t bytes) {
  // The system would promise more than it has, and kill the process when the pages are touched.
  const int64_t held = live_bytes.load(std::memory_order_relaxed);
  void* memory = nullptr;
  if (bytes >= 0 && bytes <= PhysicalBytes() - held) {
    memory = Obtain(bytes, sizeof(Block) + kAlignment + bytes);
  }
  if (memory == nullptr) {
    Fail("out of memory: cannot allocate {} bytes; arrays hold {} of this machine's {}", bytes,
         held, PhysicalBytes());
  }
  const int64_t live = live_bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (live > peak_bytes.load(std::memory_order_relaxed)) peak_bytes = live;
  std::byte* data = static_cast<std::byte*>(memory) + sizeof(Block);
  data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
  return Buffer(new (memory) Block{1, data, bytes, nullptr});
}

Buffer Buffer::Wrap(const void* data, std::shared_ptr<const void> owner) {
  return Buffer(
      new Block{1, static_cast<std::byte*>(const_cast<void*>(data)), -1, std::move(owner)});
}

void Buffer::Release(Block* block) {
  if (block->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const int64_t capacity = block->capacity;
  if (capacity < 0) {
    delete block;
    return;
  }
  block->~Block();
  live_bytes.fetch_sub(capacity, std::memory_order_relaxed);
  if (capacity >= BlockPool::kMinBytes) {
    BlockPool::Instance().Give(block, capacity);
  } else {
    std::free(block);
  }
}

}  // namespace detail
}  // namespace tenzr
