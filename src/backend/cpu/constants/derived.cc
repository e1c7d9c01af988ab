// SPDX-License-Identifier: Apache-2.0
// The keys of derived constants, and their values on demand.

#include "backend/cpu/constants/derived.h"

#include <mutex>

#include "backend/backend.h"
#include "backend/cpu/codegen/codegen.h"
#include "backend/interpreter/interpreter.h"
#include "common/format.h"
#include "common/weak_table.h"
#include "kernels/parallel.h"
#include "kernels/strided.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using detail::Tensor;
using Values = WeakTable<detail::Buffer>;

// Up to this size, work is done at once, and a source is known by its contents. Each trace makes
// such arrays anew, as the scales of a batch norm.
constexpr int64_t kMaxSmallBytes = 16 << 10;
// Reading a constant recurses through its sources.
constexpr int kMaxDepth = 32;

std::string Digested(std::string_view text) { return HexOf(DigestOf({&text, 1})); }

// Only one compilation has it, but the first to read it may be the threads of a kernel.
class Derived : public detail::Deferred {
 public:
  Derived(std::string key, int depth, std::function<detail::Buffer()> make)
      : key_(std::move(key)), depth_(depth), make_(std::move(make)) {}

  static const Derived* In(const detail::Buffer& buffer) {
    return static_cast<const Derived*>(buffer.deferred());
  }

  const std::string& key() const { return key_; }
  int depth() const { return value_ ? 0 : depth_; }
  bool is_shared() const { return is_shared_; }

  const Values::Pointer& value() const {
    std::call_once(once_, [&] {
      value_ = Values::Find(key_);
      is_shared_ = value_ != nullptr;
      if (!value_) value_ = Values::Insert(key_, std::make_shared<detail::Buffer>(make_()));
      make_ = nullptr;  // That lets go of the sources.
    });
    return value_;
  }
  std::byte* Data() const override { return value()->data(); }

 private:
  std::string key_;
  int depth_;
  mutable std::function<detail::Buffer()> make_;
  mutable std::once_flag once_;
  mutable Values::Pointer value_;
  mutable bool is_shared_ = false;
};

// Less than the type's for a broadcast.
int64_t StoredBytes(const Tensor& x) {
  if (x.IsDense() || x.size() == 0) return x.type.NumBytes();
  int64_t last = 0;
  for (size_t i = 0; i < x.strides.size(); ++i) last += (x.dims()[i] - 1) * x.strides[i];
  return (last + 1) * SizeOf(x.type.dtype);
}

bool IsSmallAndPresent(const Tensor& x) {
  return x.buffer.deferred() == nullptr && x.type.NumBytes() <= kMaxSmallBytes;
}

// With a cache on disk, a key also names a file, and so must hold in other processes.
std::string NameOf(const Tensor& x) {
  const Derived* derived = Derived::In(x.buffer);
  const bool by_contents = StoredBytes(x) <= kMaxSmallBytes || !CacheDirectory().empty();
  return Format("{} {} {}", x.type, x.strides,
                derived != nullptr ? derived->key()
                : by_contents      ? DigestOfContents(x.buffer, StoredBytes(x))
                                   : std::to_string(x.buffer.Identity()));
}

Tensor Later(const ArrayType& type, std::string work, const kernels::Tensors& sources,
             const std::function<detail::Buffer()>& make) {
  int depth = 0;
  for (const Tensor& source : sources) {
    work += " of " + NameOf(source);
    if (const Derived* derived = Derived::In(source.buffer))
      depth = std::max(depth, derived->depth() + 1);
  }
  // The sources come first, so that each can have all the threads.
  const auto derived = std::make_shared<Derived>(Digested(work + CompilerIdentity()), depth, [=] {
    for (const Tensor& source : sources) static_cast<void>(source.data());
    return make();
  });
  if (depth > kMaxDepth) derived->value();
  return {type, detail::Buffer::Defer(derived)};
}

HeldConstant Holding(const Values::Pointer& value, int64_t bytes, const std::string& key,
                     bool is_shared) {
  return {detail::Buffer::Wrap(value->data(), value), bytes, key, is_shared};
}

}  // namespace

kernels::Tensors ComputeLater(const Primitive& primitive, kernels::Tensors operands,
                              const Types& results) {
  const OpCode op = primitive.op;
  const bool is_view =
      op == OpCode::kBroadcast || (op == OpCode::kReshape && operands[0].IsDense());
  const bool is_small =
      std::ranges::all_of(operands, IsSmallAndPresent) && results[0].NumBytes() <= kMaxSmallBytes;
  if (is_view || is_small || results.size() != 1)
    return interpreter::Compute(primitive, std::move(operands), results);
  std::string work = Format("{} {} ", InfoOf(op).name, results[0]);
  detail::AppendKey(primitive.attributes, work);
  // The last bits of a sum depend on how it is divided.
  if (!HasTrait(op, kElementwise | kRearranging)) work += Format(" {}", kernels::MaxThreads());
  return {Later(results[0], work, operands, [primitive, operands, results] {
    // An op that changes nothing may give its operand, whose memory may be borrowed.
    return kernels::Writable(interpreter::Compute(primitive, operands, results)[0]).buffer;
  })};
}

Tensor CopyLater(const Tensor& source, int64_t first, const Ints& dims, const Ints& strides) {
  const DType dtype = source.type.dtype;
  return Later({dims, dtype}, Format("copy {} {} {}", first, dims, strides), {source}, [=] {
    return kernels::Copy({source.data() + first * SizeOf(dtype), dtype, dims, strides}).buffer;
  });
}

Tensor DenseLater(Tensor source) {
  if (source.IsDense() || IsSmallAndPresent(source)) return kernels::Dense(std::move(source));
  return CopyLater(source, 0, source.dims(), source.strides);
}

HeldConstant HeldConstant::Of(const detail::Buffer& buffer, int64_t bytes) {
  const Derived* derived = Derived::In(buffer);
  if (derived == nullptr) return {buffer, bytes};
  const Values::Pointer& value = derived->value();
  return Holding(value, bytes, derived->key(), derived->is_shared());
}

std::optional<HeldConstant> HeldConstant::Of(
    const std::string& key, int64_t bytes,
    const std::function<std::optional<detail::Buffer>()>& read) {
  if (const Values::Pointer held = Values::Find(key)) return Holding(held, bytes, key, true);
  const std::optional<detail::Buffer> stored = read();
  if (!stored) return std::nullopt;
  return Holding(Values::Insert(key, std::make_shared<detail::Buffer>(*stored)), bytes, key, false);
}

std::string DigestOfContents(const detail::Buffer& buffer, int64_t bytes) {
  const std::string_view contents(reinterpret_cast<const char*>(buffer.data()), bytes);
  if (bytes <= kMaxSmallBytes) return Digested(contents);
  using Digests = WeakTable<std::string>;
  const std::string key = Format("{} {}", buffer.Identity(), bytes);
  if (const Digests::Pointer known = Digests::Find(key)) return *known;
  return *Digests::Keep(Digests::Insert(key, std::make_shared<std::string>(Digested(contents))));
}

}  // namespace tenzr::backend::cpu
