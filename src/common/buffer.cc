// SPDX-License-Identifier: Apache-2.0
// The host allocator: aligned blocks, with large ones kept for reuse.

#include "tenzr/common/buffer.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <mutex>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "common/format.h"
#include "common/out_of_memory.h"
#include "common/resources.h"

namespace tenzr {
namespace {

// By default the pool holds at most one part in so many of the memory that the process may use.
constexpr int64_t kPoolShare = 16;

std::atomic<int64_t> live_bytes{0};
std::atomic<int64_t> peak_bytes{0};

int64_t PoolBytes() {
  const std::optional<double> megabytes = NumberSetting("TENZR_HOST_CACHE_MB", 0, 1 << 30);
  return megabytes ? static_cast<int64_t>(*megabytes * (1 << 20))
                   : std::min<int64_t>(512 << 20, MemoryLimit() / kPoolShare);
}

// malloc gives large blocks back to the system, and faulting their pages in again costs more than
// most kernels that fill them.
class BlockPool {
 public:
  static constexpr int64_t kMinBytes = 64 << 10;

  static BlockPool& Instance() {
    static BlockPool* const kPool = [] {
      auto* pool = new BlockPool;  // Never destroyed: static arrays may outlive it.
      pthread_atfork([] { Instance().mutex_.lock(); }, [] { Instance().mutex_.unlock(); },
                     [] { Instance().mutex_.unlock(); });
      exists_ = true;
      return pool;
    }();
    return *kPool;
  }

  // Making the pool allocates, so what is done when memory has run out must ask this first.
  static bool Exists() { return exists_; }

  // The smallest block that is large enough, and at most twice that. It sets `capacity` to the
  // block's. If there is none, the new block will serve in place of those of over half its size, so
  // they are freed. Thus arrays of ever-changing sizes share a few blocks.
  void* Take(int64_t& capacity) {
    const std::lock_guard lock(mutex_);
    size_t best = idle_.size();
    for (size_t i = idle_.size(); i-- > 0;) {
      const int64_t own = idle_[i].capacity;
      if (own >= capacity && own / 2 <= capacity &&
          (best == idle_.size() || own < idle_[best].capacity))
        best = i;
    }
    if (best < idle_.size()) {
      capacity = idle_[best].capacity;
      return Remove(best);
    }
    for (size_t i = idle_.size(); i-- > 0;) {
      if (idle_[i].capacity < capacity && idle_[i].capacity > capacity / 2) std::free(Remove(i));
    }
    // An array that grows a little with each call then fits again. Untouched pages cost nothing.
    const auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(capacity) / kSizesInOctave);
    if (capacity <= max_bytes_) capacity = (capacity + step - 1) / step * step;
    return nullptr;
  }

  void Give(void* memory, int64_t capacity) {
    const std::lock_guard lock(mutex_);
    if (capacity > max_bytes_) return std::free(memory);
    idle_.push_back({memory, capacity});
    idle_bytes_ += capacity;
    while (idle_bytes_ > max_bytes_ || idle_.size() > kMaxBlocks) std::free(Remove(0));
  }

  void ShrinkTo(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    while (idle_bytes_ > bytes) std::free(Remove(0));
  }

  // After the system has refused to let the arrays reach `bytes`. Otherwise the pool would keep all
  // that is freed next, and the rest of the process would still find no memory.
  void LearnLimit(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    max_bytes_ = std::min(max_bytes_, bytes / kPoolShare);
  }

 private:
  // Giving a block back must not allocate, since destructors do it when memory has run out.
  BlockPool() { idle_.reserve(kMaxBlocks + 1); }

  static constexpr size_t kMaxBlocks = 256, kSizesInOctave = 8;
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

  static inline std::atomic<bool> exists_ = false;
  std::mutex mutex_;
  std::vector<Idle> idle_;  // Oldest first.
  int64_t idle_bytes_ = 0;
  int64_t max_bytes_ = PoolBytes();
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

// `live` is what arrays will hold with this block. It may raise `capacity`.
void* Obtain(int64_t& capacity, size_t overhead, int64_t live) {
  if (capacity >= BlockPool::kMinBytes) {
    if (void* memory = BlockPool::Instance().Take(capacity)) return memory;
    BlockPool::Instance().ShrinkTo(MemoryLimit() - live);
  }
  const size_t total = overhead + capacity;
  if (void* memory = std::malloc(total)) return WithHugePages(memory, total);
  BlockPool::Instance().LearnLimit(live);
  TrimHostMemory();
  return std::malloc(total);
}

}  // namespace

MemoryUse HostMemoryUse() { return {live_bytes.load(), peak_bytes.load()}; }

void ResetPeakMemory() { peak_bytes = live_bytes.load(); }

void TrimHostMemory() {
  if (BlockPool::Exists()) BlockPool::Instance().ShrinkTo(0);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

namespace detail {

Buffer Buffer::Allocate(int64_t bytes) {
  // The system would promise more than it has, and kill the process when the pages are touched.
  const int64_t held = live_bytes.load(std::memory_order_relaxed);
  // malloc would put large blocks of equal size a line or two apart within their pages. A loop's
  // loads from one would then seem to the processor to depend on its last stores to the next.
  const int64_t alignment = bytes >= BlockPool::kMinBytes ? 1024 : kAlignment;
  void* memory = nullptr;
  int64_t capacity = bytes;
  if (bytes >= 0 && bytes <= MemoryLimit() - held) {
    memory = Obtain(capacity, sizeof(Block) + alignment, held + bytes);
  }
  if (memory == nullptr) {
    FailWithoutMemory(Format(
        "out of memory: cannot allocate {} bytes; arrays hold {} of the {} that this process may "
        "use",
        bytes, held, MemoryLimit()));
  }
  const int64_t live = live_bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (live > peak_bytes.load(std::memory_order_relaxed)) peak_bytes = live;
  std::byte* data = static_cast<std::byte*>(memory) + sizeof(Block);
  data += -reinterpret_cast<uintptr_t>(data) & (alignment - 1);
  return Buffer(new (memory) Block{1, data, capacity, bytes, nullptr});
}

Buffer Buffer::Wrap(const void* data, std::shared_ptr<const void> owner) {
  return Buffer(new Block{1, static_cast<std::byte*>(const_cast<void*>(data)), kWrapped, 0,
                          std::move(owner)});
}

Buffer Buffer::Defer(std::shared_ptr<const Deferred> contents) {
  return Buffer(new Block{1, nullptr, kDeferred, 0, std::move(contents)});
}

int64_t Buffer::Identity() const {
  static std::atomic<int64_t> last = 0;
  int64_t none = 0;
  if (block_->identity == none) block_->identity.compare_exchange_strong(none, ++last);
  return block_->identity;
}

void Buffer::Release(Block* block) {
  if (block->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const int64_t capacity = block->capacity;
  if (capacity < 0) {
    delete block;
    return;
  }
  live_bytes.fetch_sub(block->bytes, std::memory_order_relaxed);
  block->~Block();
  if (capacity >= BlockPool::kMinBytes) {
    BlockPool::Instance().Give(block, capacity);
  } else {
    std::free(block);
  }
}

}  // namespace detail
}  // namespace tenzr
