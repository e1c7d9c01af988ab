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
#include "common/recycler.h"
#include "frontend/bind.h"
#include "frontend/capture_watch.h"
#include "frontend/shape_from_data.h"
#include "frontend/staging.h"
#include "kernels/parallel.h"
#include "tenzr/frontend/named_axis.h"
#include "tenzr/transforms/parts.h"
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
  Program program;  // Guarded by the cache's mutex, since an old entry that is compiled drops it.
  Arrays captured;
  size_t num_results = 0;
  CaptureWatch watch;
  std::shared_ptr<const void> hollow_result;
  Ints donated;  // Inputs of the program.
  std::mutex compiling;
  std::unique_ptr<backend::Executable> owned;
  std::atomic<const backend::Executable*> executable = nullptr;
  int64_t last_used = 0;
  std::vector<std::string> input_names;  // Only with checks, for their reports.
  int64_t bytes = 0;                     // Of the constants that were computed for it.
  bool is_in_parts = false;              // If so, it has no program.
  bool may_be_cheap = false;             // Whether its shapes are not those of the one before.
  size_t changed_argument = 0;
};

thread_local Parts* current_parts = nullptr;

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
  explicit Impl(JitOptions options) : options_(std::move(options)), parts_{options_} {
    parts_.options.donate = {};
    if (options_.threads < 0) Fail("Jit: threads must be 0 or more, got {}", options_.threads);
    if (options_.compile_after < 0)
      Fail("Jit: compile_after must be 0 or more, got {}", options_.compile_after);
  }

  // If `program` is given, it is set to the entry's, which is traced again if need be.
  std::shared_ptr<Entry> Find(const Signature& signature, Caller& caller,
                              Program* program = nullptr) {
    if (std::shared_ptr<Entry> known = Cached(signature, program)) return known;
    // No lock is held here, since the function may call this Jit again.
    std::shared_ptr<Entry> entry = Trace(signature, caller);
    if (program != nullptr) *program = entry->program;
    // A captured traced value is good for this call only.
    if (std::ranges::any_of(entry->captured, &Array::IsSymbolic)) return entry;
    const std::shared_ptr<Entry> kept = Insert(signature, entry);
    return program != nullptr ? entry : kept;
  }

  backend::ExecutableOptions OptionsFor(const Entry& entry) const {
    return {.donated = entry.donated,
            .threads = options_.threads,
            .math = options_.math,
            .precision = options_.precision,
            .captured = FixedValues(entry.captured),
            .checks = options_.checks,
            .input_names = entry.input_names};
  }

  const backend::Executable& ExecutableOf(Entry& entry) {
    if (entry.executable != nullptr) return *entry.executable;
    const std::lock_guard alone(entry.compiling);
    if (entry.executable != nullptr) return *entry.executable;
    entry.owned = CompileAnew(*entry.program, options_.backend, OptionsFor(entry));
    const auto [bytes, is_dear] = entry.owned->CostOfKeeping();
    const std::lock_guard lock(mutex_);
    entry.executable = entry.owned.get();
    entry.bytes = bytes;
    if (entry.may_be_cheap && is_dear) NoteDear(entry);
    Trim();
    return *entry.owned;
  }

  // `program` may come to own it.
  const backend::Executable& ExecutableForCall(Entry& entry, Program& program) {
    if (entry.executable == nullptr && options_.compile_after > 0) {
      program = (static_cast<void>(std::lock_guard(mutex_)), entry.program);
      if (program && IsEarlyCall(program, options_.compile_after))
        return Compiled(program, "interpreter", OptionsFor(entry));
    }
    return ExecutableOf(entry);
  }

  void RunInParts(const Signature& signature, Caller& caller) {
    const struct Scope {
      ~Scope() { current_parts = outer; }
      Parts* outer;
    } scope = {std::exchange(current_parts, &parts_)};
    std::shared_ptr<const void> hollow_result;
    const Arrays results = caller.Function(hollow_result)(signature.Leaves());
    caller.Finish(hollow_result.get(), results);
  }

  const JitOptions& options() const { return options_; }

 private:
  // If a captured array has been assigned, signatures that may never come again would keep its old
  // elements. The latest one tells whether it is worth looking.
  void DropOutdatedOthers(const Signature& signature) {
    const auto is_outdated = [](const Entry& entry) {
      const CaptureWatch::Change change = entry.watch.change();
      return change != CaptureWatch::Change::kNone && change != CaptureWatch::Change::kDestroyed;
    };
    if (!latest_ || !is_outdated(*latest_)) return;
    latest_ = nullptr;
    std::erase_if(entries_, [&](const auto& each) {
      return each.first != Bytes(signature.words) && is_outdated(*each.second);
    });
  }

  // Null if the function has to be traced.
  std::shared_ptr<Entry> Cached(const Signature& signature, Program* program) {
    const std::lock_guard lock(mutex_);
    if (!latest_ || Bytes(latest_->key) != Bytes(signature.words)) {
      DropOutdatedOthers(signature);
      const auto found = entries_.find(Bytes(signature.words));
      if (found == entries_.end()) return nullptr;
      latest_ = found->second;
      latest_->last_used = ++clock_;
    }
    const CaptureWatch::Change change = latest_->watch.change();
    if (program != nullptr) *program = latest_->program;
    if (change == CaptureWatch::Change::kNone && (program == nullptr || *program)) return latest_;
    // The function may hold a dangling reference, and so must not be run again.
    if (change == CaptureWatch::Change::kDestroyed) {
      Fail(
          "Jit: an array that the function captured by reference has been destroyed, or its "
          "container replaced; pass it as an argument, or capture it by value");
    }
    entries_.erase(Bytes(latest_->key));
    latest_ = nullptr;
    if (change != CaptureWatch::Change::kNone) ++num_outdated_;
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
    try {
      const Recycler recycler;
      const CaptureWatch::Recording recording(&entry->watch);
      auto [program, captured] = Stage(f, types);
      entry->num_results = program->OutBinders().size();
      entry->program = std::move(program);
      entry->captured = std::move(captured);
      f = nullptr;
    } catch (const ShapeFromData&) {
      if (Tracer::Current() != nullptr) throw;
      entry = std::make_shared<Entry>(this);
      entry->key = signature.words;
      entry->is_in_parts = true;
      return entry;
    }
    if (options_.checks || backend::interpreter::ChecksEnabled()) {
      entry->input_names =
          Join(std::vector<std::string>(entry->captured.size(), "a captured array"),
               signature.LeafNames());
    }
    for (size_t argument = 0, leaf = 0; argument < signature.ends.size(); ++argument) {
      for (; leaf < signature.ends[argument].leaves; ++leaf) {
        if (Contains(options_.donate, argument))
          entry->donated.push_back(entry->captured.size() + leaf);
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
    const Types types = TypesOf(signature.Leaves());
    entry->may_be_cheap = types != previous_types_;
    entry->changed_argument = ChangedArgument(signature);
    if (!entry->may_be_cheap) NoteDear(*entry);
    previous_key_ = entry->key;
    previous_types_ = types;
    Trim();
    return kept;
  }

  // Drops the entries that were used longest ago. A program is far larger than its executable, and
  // is wanted again only if the function is transformed, so of those only the latest stay.
  void Trim() {
    if (entries_.size() <= kMinCachedPrograms) return;
    std::vector<Entry*> newest_first;
    for (const auto& [key, entry] : entries_) newest_first.push_back(entry.get());
    std::ranges::sort(newest_first, std::greater(), &Entry::last_used);
    int64_t bytes = 0;
    for (size_t age = 0; age < newest_first.size(); ++age) {
      Entry& entry = *newest_first[age];
      bytes += entry.bytes;
      if (age < kMinCachedPrograms) continue;
      if (entry.executable != nullptr) entry.program = {};
      if (age >= kMaxCachedPrograms || bytes > kMaxCachedBytes)
        entries_.erase(entries_.find(Bytes(entry.key)));
    }
  }

  size_t ChangedArgument(const Signature& signature) const {
    if (previous_key_.empty()) return 0;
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
    return argument;
  }

  // A new shape that found its code at hand is no cause for a warning.
  void NoteDear(const Entry& entry) {
    if (++num_dear_ != kTracesBeforeWarning || options_.compile_after > 0) return;
    std::cerr
        << Format("tenzr: warning: Jit has compiled one function {} times because ", num_dear_)
        << (2 * num_outdated_ > num_dear_
                ? "an array that it captured by reference keeps changing; pass it as an argument\n"
                : Format("argument {} keeps changing; pass a changing number as an Array, and pad "
                         "arrays to a few shapes\n",
                         entry.changed_argument));
  }

  const JitOptions options_;
  Parts parts_;
  std::mutex mutex_;
  std::unordered_map<std::string_view, std::shared_ptr<Entry>> entries_;
  std::shared_ptr<Entry> latest_;  // Most calls repeat the last signature, and need no hash.
  int64_t clock_ = 0;
  int64_t num_dear_ = 0;
  int64_t num_outdated_ = 0;  // The traces that a captured array's change has ended.
  Words previous_key_;
  Types previous_types_;
};

Parts* Parts::Current() { return Tracer::Current() == nullptr ? current_parts : nullptr; }

JitCache::JitCache(JitOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}

JitCache::~JitCache() = default;

void JitCache::Compile(const void* types, std::span<const Argument> arguments, Caller& caller) {
  const std::shared_ptr<Entry> entry =
      impl_->Find(Signature(types, arguments, std::pmr::new_delete_resource()), caller);
  if (!entry->is_in_parts) impl_->ExecutableOf(*entry);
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
  Program program;
  const std::shared_ptr<Entry> entry = impl_->Find(signature, caller, &program);
  if (entry->is_in_parts)
    Fail("Profile: a shape depends on data, so the function is no one program");
  const backend::Executable& executable = impl_->ExecutableOf(*entry);
  std::vector<backend::Value> inputs;
  for (const Array& array : Join(entry->captured, signature.Leaves()))
    inputs.push_back(InputFor(executable, array));
  table = backend::ProfileProgram(*program, impl_->OptionsFor(*entry), executable, inputs);
}

void JitCache::Call(const void* types, std::span<const Argument> arguments, Caller& caller) {
  std::byte scratch[kScratchBytes];
  std::pmr::monotonic_buffer_resource memory(scratch, sizeof(scratch));
  const Signature signature(types, arguments, &memory);
  Program program;
  const std::shared_ptr<Entry> entry =
      impl_->Find(signature, caller, Tracer::Current() != nullptr ? &program : nullptr);
  if (entry->is_in_parts) return impl_->RunInParts(signature, caller);
  const Arrays& captured = entry->captured;

  if (Tracer::Current() != nullptr) {
    const JitOptions& options = impl_->options();
    const Primitive call{OpCode::kCall,
                         CallAttrs{options.backend, options.threads, options.math,
                                   options.compile_after, options.checks, options.precision},
                         {program}};
    entry->watch.ShareWithRecording();
    const Arrays leaves = signature.Leaves();
    // An outer Jit must not watch this cache's own copies, which go when the entry does.
    const CaptureWatch::Recording unwatched(nullptr);
    return caller.Finish(entry->hollow_result.get(), Bind(call, Join(captured, leaves)));
  }

  const backend::Executable& executable = impl_->ExecutableForCall(*entry, program);
  const kernels::ThreadLimit limit(impl_->options().threads);  // For copies of the inputs too.
  std::pmr::vector<backend::Value> inputs(&memory);
  inputs.reserve(captured.size() + signature.leaves.size());
  for (const Array& array : captured) inputs.push_back(InputFor(executable, array));
  for (const Array* leaf : signature.leaves) inputs.push_back(InputFor(executable, *leaf));
  // Emptying the caller's handles leaves `inputs` as the only owner of what nobody else shares.
  for (const int64_t argument : impl_->options().donate) {
    if (arguments[argument].is_movable) Fill(arguments[argument].tree, {});
  }
  std::pmr::vector<backend::Value> outputs(entry->num_results, &memory);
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
