// SPDX-License-Identifier: Apache-2.0
// Jit's cache and call path.

#include "tenzr/transforms/jit.h"

#include <cstring>
#include <forward_list>
#include <iostream>
#include <memory_resource>
#include <mutex>

#include "backend/interpreter/checks.h"
#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/capture_watch.h"
#include "frontend/staging.h"
#include "kernels/parallel.h"
#include "tenzr/frontend/named_axis.h"
#include "transforms/cache_limits.h"
#include "txpr/range_check.h"

namespace tenzr::detail {
namespace {

// A call's working lists live on the stack unless they outgrow this.
constexpr size_t kScratchBytes = 16 << 10;

using Words = std::pmr::vector<int64_t>;

// Everything about the arguments that a trace can depend on, as words; and their leaves.
class Signature final : public TreeVisitor {
 public:
  Signature(const void* types, std::span<const JitCache::Argument> arguments,
            std::pmr::memory_resource* memory)
      : words(memory), leaves(memory), ends(memory), arguments_(arguments) {
    words.reserve(128);
    leaves.reserve(32);
    ends.reserve(arguments.size());
    words.push_back(reinterpret_cast<int64_t>(types) << 1 |
                    (FloatByDefault() == DType::kFloat64 ? 1 : 0));
    for (const JitCache::Argument& argument : arguments) {
      argument_ = &argument;
      argument.tree.Walk(*this);
      ends.push_back({words.size(), leaves.size()});
    }
    for (const NamedAxis* axis = FindAxis(); axis != nullptr; axis = OuterAxis(*axis)) {
      AddBytes(axis->name());
      words.push_back(axis->size());
    }
  }

  void Leaf(const Array& leaf) override {
    if (IsNull(leaf))
      CheckedLeaves(Format("Jit: argument {}", ends.size()).c_str(), argument_->tree);
    const ArrayType& type = ArrayImpl::Of(leaf)->value.tensor.type;
    words.push_back(type.shape.Rank() << 8 | static_cast<int64_t>(type.dtype));
    for (const int64_t dim : type.shape.Dims()) words.push_back(dim);
    leaves.push_back(&leaf);
  }
  void PassingLeaf(const Array& leaf) override { Leaf(passing_.emplace_front(leaf)); }
  void Static(const Setting& setting) override { AddBytes(setting.bytes); }
  void AddBytes(std::string_view bytes) {
    Size(bytes.size());
    const size_t start = words.size();
    words.resize(start + (bytes.size() + 7) / 8);
    if (!bytes.empty()) std::memcpy(&words[start], bytes.data(), bytes.size());
  }
  void Size(size_t size) override { words.push_back(static_cast<int64_t>(size)); }
  void EnterKey(std::string_view key) override { AddBytes(key); }

  Arrays Leaves() const {
    Arrays arrays;
    for (const Array* leaf : leaves) arrays.push_back(*leaf);
    return arrays;
  }

  std::vector<std::string> LeafNames() const {
    std::vector<std::string> names;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      for (const std::string& path : Paths(arguments_[i].tree)) {
        names.push_back(path.empty() ? Format("argument {}", i)
                                     : Format("{} in argument {}", path, i));
      }
    }
    return names;
  }

  struct End {
    size_t words, leaves;
  };
  Words words;
  std::pmr::vector<const Array*> leaves;
  std::pmr::vector<End> ends;  // Of each argument.

 private:
  std::span<const JitCache::Argument> arguments_;
  const JitCache::Argument* argument_ = nullptr;
  std::forward_list<Array> passing_;
};

struct Entry {
  explicit Entry(const void* owner) : watch(owner) {}

  Words key;
  Staged staged;
  CaptureWatch watch;
  std::shared_ptr<const void> hollow_result;
  Ints donated;  // Inputs of the program.
  std::atomic<const backend::Executable*> executable = nullptr;
  int64_t last_used = 0;
  std::vector<std::string> input_names;  // Only with checks, for their reports.
};

// Those that lie dense on the host, which a compiler can read without a copy.
std::vector<Tensor> FixedValues(const Arrays& captured) {
  std::vector<Tensor> values;
  for (const Array& array : captured) {
    const auto& [tensor, device] = ArrayImpl::Of(array)->value;
    values.push_back(!device && tensor.IsDense() ? tensor : Tensor());
  }
  return values;
}

std::string_view Bytes(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t)};
}

}  // namespace

class JitCache::Impl {
 public:
  explicit Impl(JitOptions options) : options_(std::move(options)) {
    if (options_.threads < 0) Fail("Jit: threads must be 0 or more, got {}", options_.threads);
    if (options_.compile_after < 0)
      Fail("Jit: compile_after must be 0 or more, got {}", options_.compile_after);
  }

  std::shared_ptr<Entry> Find(const Signature& signature, Caller& caller) {
    if (std::shared_ptr<Entry> known = Cached(signature)) return known;
    // No lock is held here, since the function may call this Jit again.
    std::shared_ptr<Entry> entry = Trace(signature, caller);
    // A captured traced value is good for this call only.
    if (std::ranges::any_of(entry->staged.captured, &Array::IsSymbolic)) return entry;
    return Insert(signature, entry);
  }

  backend::ExecutableOptions OptionsFor(const Entry& entry) const {
    return {.donated = entry.donated,
            .threads = options_.threads,
            .math = options_.math,
            .captured = FixedValues(entry.staged.captured),
            .checks = options_.checks,
            .input_names = entry.input_names};
  }

  const backend::Executable& ExecutableOf(Entry& entry) const {
    if (entry.executable == nullptr) {
      entry.executable = &Compiled(entry.staged.program, options_.backend, OptionsFor(entry));
    }
    return *entry.executable;
  }

  const backend::Executable& ExecutableForCall(Entry& entry) const {
    if (entry.executable == nullptr && IsEarlyCall(entry.staged.program, options_.compile_after)) {
      return Compiled(entry.staged.program, "interpreter", OptionsFor(entry));
    }
    return ExecutableOf(entry);
  }

  const JitOptions& options() const { return options_; }

 private:
  // Null if the function has to be traced.
  std::shared_ptr<Entry> Cached(const Signature& signature) {
    const std::lock_guard lock(mutex_);
    if (!latest_ || Bytes(latest_->key) != Bytes(signature.words)) {
      const auto found = entries_.find(Bytes(signature.words));
      if (found == entries_.end()) return nullptr;
      latest_ = found->second;
      latest_->last_used = ++clock_;
    }
    const CaptureWatch::Change change = latest_->watch.change();
    if (change == CaptureWatch::Change::kNone) return latest_;
    // The function may hold a dangling reference, and so must not be run again.
    if (change == CaptureWatch::Change::kDestroyed) {
      Fail(
          "Jit: an array that the function captured by reference has been destroyed, or its "
          "container replaced; pass it as an argument, or capture it by value");
    }
    entries_.erase(Bytes(latest_->key));
    latest_ = nullptr;
    ++num_outdated_;
    return nullptr;
  }

  std::shared_ptr<Entry> Trace(const Signature& signature, Caller& caller) const {
    auto entry = std::make_shared<Entry>(this);
    entry->key = signature.words;
    for (const int64_t argument : options_.donate) {
      if (argument < 0 || argument >= std::ssize(signature.ends)) {
        Fail("Jit: cannot donate argument {} of {}", argument, signature.ends.size());
      }
    }
    // The arguments are no captures. So they are copied before the recording, and the copies go
    // before it ends.
    FlatFn f = caller.Function(entry->hollow_result);
    const Types types = TypesOf(signature.Leaves());
    {
      const CaptureWatch::Recording recording(&entry->watch);
      entry->staged = Stage(f, types);
      f = nullptr;
    }
    if (options_.checks || backend::interpreter::ChecksEnabled()) {
      entry->input_names =
          Join(std::vector<std::string>(entry->staged.captured.size(), "a captured array"),
               signature.LeafNames());
    }
    for (size_t argument = 0, leaf = 0; argument < signature.ends.size(); ++argument) {
      for (; leaf < signature.ends[argument].leaves; ++leaf) {
        if (Contains(options_.donate, argument))
          entry->donated.push_back(entry->staged.captured.size() + leaf);
      }
    }
    return entry;
  }

  std::shared_ptr<Entry> Insert(const Signature& signature, const std::shared_ptr<Entry>& entry) {
    const std::lock_guard lock(mutex_);
    const auto [position, is_new] = entries_.try_emplace(Bytes(entry->key), entry);
    std::shared_ptr<Entry> kept = position->second;
    kept->last_used = ++clock_;
    latest_ = kept;
    if (!is_new) return kept;
    if (++num_traces_ == kTracesBeforeWarning && options_.compile_after == 0) Warn(signature);
    previous_key_ = entry->key;
    if (entries_.size() > kMaxCachedPrograms) {
      entries_.erase(std::ranges::min_element(
          entries_, {}, [](const auto& item) { return item.second->last_used; }));
    }
    return kept;
  }

  void Warn(const Signature& signature) const {
    if (2 * num_outdated_ > num_traces_) {
      std::cerr << Format(
          "tenzr: warning: Jit has compiled one function {} times because an array that it "
          "captured by reference keeps changing; pass it as an argument\n",
          num_traces_);
      return;
    }
    // The first word stands for the C++ types and the default float, which belong to no one
    // argument.
    const Words& key = signature.words;
    const size_t differs =
        std::mismatch(key.begin() + 1, key.end(), previous_key_.begin() + 1, previous_key_.end())
            .first -
        key.begin();
    size_t argument = 0;
    while (argument + 1 < signature.ends.size() && signature.ends[argument].words <= differs)
      ++argument;
    std::cerr << Format(
        "tenzr: warning: Jit has compiled one function {} times because argument {} keeps "
        "changing; "
        "pass a changing number as an Array, and pad arrays to a few shapes\n",
        num_traces_, argument);
  }

  const JitOptions options_;
  std::mutex mutex_;
  std::unordered_map<std::string_view, std::shared_ptr<Entry>> entries_;
  std::shared_ptr<Entry> latest_;  // Most calls repeat the last signature, and need no hash.
  int64_t clock_ = 0;
  int64_t num_traces_ = 0;
  int64_t num_outdated_ = 0;  // The traces that a captured array's change has ended.
  Words previous_key_;
};

JitCache::JitCache(JitOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}

JitCache::~JitCache() = default;

void JitCache::Compile(const void* types, std::span<const Argument> arguments, Caller& caller) {
  impl_->ExecutableOf(
      *impl_->Find(Signature(types, arguments, std::pmr::new_delete_resource()), caller));
}

void JitCache::Profile(const void* types, std::span<const Argument> arguments, Caller& caller,
                       ProfileTable& table) {
  if (Tracer::Current() != nullptr) Fail("Profile: it cannot be called inside a transformation");
  const std::string& chosen = impl_->options().backend;
  const std::string name = chosen.empty() ? backend::DefaultName() : chosen;
  if (name != "cpu") Fail("Profile: it needs the cpu back end, but the function runs on {}", name);
  if (impl_->options().checks || backend::interpreter::ChecksEnabled()) {
    Fail("Profile: a function with checks is interpreted, and has no kernels; turn them off");
  }
  const Signature signature(types, arguments, std::pmr::new_delete_resource());
  const std::shared_ptr<Entry> entry = impl_->Find(signature, caller);
  const backend::Executable& executable = impl_->ExecutableOf(*entry);
  std::vector<backend::Value> inputs;
  for (const Array& array : Join(entry->staged.captured, signature.Leaves()))
    inputs.push_back(InputFor(executable, array));
  table = backend::ProfileProgram(*entry->staged.program, impl_->OptionsFor(*entry), executable,
                                  inputs);
}

void JitCache::Call(const void* types, std::span<const Argument> arguments, Caller& caller) {
  std::byte scratch[kScratchBytes];
  std::pmr::monotonic_buffer_resource memory(scratch, sizeof(scratch));
  const Signature signature(types, arguments, &memory);
  const std::shared_ptr<Entry> entry = impl_->Find(signature, caller);
  const auto& [program, captured] = entry->staged;

  if (Tracer::Current() != nullptr) {
    const JitOptions& options = impl_->options();
    const Primitive call{OpCode::kCall,
                         CallAttrs{options.backend, options.threads, options.math,
                                   options.compile_after, options.checks},
                         {program}};
    entry->watch.ShareWithRecording();
    const Arrays leaves = signature.Leaves();
    // An outer Jit must not watch this cache's own copies, which go when the entry does.
    const CaptureWatch::Recording unwatched(nullptr);
    return caller.Finish(entry->hollow_result.get(), Bind(call, Join(captured, leaves)));
  }

  const backend::Executable& executable = impl_->ExecutableForCall(*entry);
  const kernels::ThreadLimit limit(impl_->options().threads);  // For copies of the inputs too.
  std::pmr::vector<backend::Value> inputs(&memory);
  inputs.reserve(program->InBinders().size());
  for (const Array& array : captured) inputs.push_back(InputFor(executable, array));
  for (const Array* leaf : signature.leaves) inputs.push_back(InputFor(executable, *leaf));
  // Emptying the caller's handles leaves `inputs` as the only owner of what nobody else shares.
  for (const int64_t argument : impl_->options().donate) {
    if (arguments[argument].is_movable) Fill(arguments[argument].tree, {});
  }
  std::pmr::vector<backend::Value> outputs(program->OutBinders().size(), &memory);
  try {
    executable.Run(inputs, outputs);
  } catch (const RangeError&) {
    // No input has been overwritten yet, so the caller gets back what it donated.
    for (size_t i = 0; i < signature.leaves.size(); ++i) {
      if (!IsNull(*signature.leaves[i])) continue;
      const_cast<Array&>(*signature.leaves[i]) = ArrayOf(std::move(inputs[captured.size() + i]));
    }
    throw;
  }

  std::pmr::vector<Array> results(&memory);
  results.reserve(outputs.size());
  for (backend::Value& output : outputs) results.push_back(ArrayOf(std::move(output)));
  caller.Finish(entry->hollow_result.get(), results);
}

}  // namespace tenzr::detail
