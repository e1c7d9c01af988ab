// SPDX-License-Identifier: Apache-2.0
// Writes down all that decides a compilation, with no address, and takes its digest.
//
// The key is of the program as given, so that a hit skips the passes as well as LLVM.

#include "backend/cpu/cache/key.h"

#include <set>

#include "backend/cpu/constants/derived.h"
#include "common/lists.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansion.h"

namespace tenzr::backend::cpu {
namespace {

class KeyWriter {
 public:
  // Structured bindings, so that a new field does not compile until it is added here.
  void Add(const Options& options) {
    const auto& [target, math, precision, donated, real_time, is_subroutine, is_chunk, general,
                 blocks, profiles, verifies] = options;
    const auto& [triple, cpu, features, vector_bytes, vector_registers, has_fma, has_masks,
                 converts_float16, has_doubles, is_microcontroller, second_cache_bytes,
                 last_cache_bytes, threads, is_standalone, is_source, tile_rows, emulated] = target;
    for (const std::string& text : {CompilerIdentity(), triple, cpu, features}) AddText(text);
    AddList(Ints{vector_bytes,
                 vector_registers,
                 has_fma,
                 has_masks,
                 converts_float16,
                 has_doubles,
                 is_microcontroller,
                 second_cache_bytes,
                 last_cache_bytes,
                 threads,
                 is_standalone,
                 is_source,
                 tile_rows,
                 static_cast<int64_t>(emulated),
                 static_cast<int64_t>(math),
                 static_cast<int64_t>(precision),
                 real_time,
                 is_subroutine,
                 is_chunk,
                 static_cast<int64_t>(general),
                 static_cast<int64_t>(blocks)});
    AddList(donated);
  }

  void Add(const Txpr& txpr) {
    // A sub-program that several equations share may become a subroutine.
    if (!IsNew(&txpr)) return;
    AddNumber(std::ssize(txpr.Variables()));
    for (const ArrayType& type : txpr.Variables()) {
      AddNumber(static_cast<int64_t>(type.dtype));
      AddList(type.shape.Dims());
    }
    AddList(txpr.InBinders());
    AddList(txpr.OutBinders());
    AddNumber(std::ssize(txpr.Equations()));
    for (const Equation& equation : txpr.Equations()) Add(txpr, equation);
  }

  CacheKey Finish() && {
    const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), 8 * words_.size());
    key_.digest = HexOf(DigestOf({&bytes, 1}));
    return std::move(key_);
  }

 private:
  void AddNumber(int64_t number) { words_.push_back(number); }
  template <class List>
  void AddList(const List& list) {
    AddNumber(std::ssize(list));
    words_.insert(words_.end(), list.begin(), list.end());
  }
  void AddText(std::string_view text) {
    AddNumber(std::ssize(text));
    const size_t start = words_.size();
    words_.resize(start + (text.size() + 7) / 8);
    text.copy(reinterpret_cast<char*>(words_.data() + start), text.size());
  }

  // Objects are numbered as they are first met, which records what is shared without an address.
  bool IsNew(const void* object) {
    const auto [entry, is_new] = numbers_.try_emplace(object, std::ssize(numbers_));
    AddNumber(entry->second);
    return is_new;
  }

  void AddConstant(const detail::Tensor& value) {
    IsNew(value.data());
    AddNumber(value.buffer.IsOwned() ? 1 : 0);  // Compile copies the others.
    if (!hashed_.emplace(value.data(), value.type.NumBytes()).second) return;
    AddText(DigestOfContents(value.buffer, value.type.NumBytes()));
    key_.constants.push_back(value.buffer);
  }

  void Add(const Txpr& txpr, const Equation& equation) {
    AddNumber(static_cast<int64_t>(equation.op));
    AddList(equation.inputs);
    AddList(equation.outputs);
    if (equation.op == OpCode::kConstant) return AddConstant(equation.As<ConstantAttrs>().value);
    AddText(equation.attributes.empty() ? "" : equation.attributes.ToString());
    AddNumber(std::ssize(equation.programs));
    for (const Program& program : equation.programs) Add(*program);
    if (equation.op == OpCode::kMap)
      Add(*expansions_.emplace_back(
          ElementProgramOf(equation, txpr.TypesOf(equation.inputs))->program));
    if (equation.op != OpCode::kUserOp && equation.op != OpCode::kDebugPrint) return;
    key_.host_ops.push_back({equation, txpr.TypesOf(Join(equation.inputs, equation.outputs))});
    if (equation.op == OpCode::kDebugPrint) return;
    // A Compute step is called, and may differ from run to run. An expansion is compiled.
    const OpDef& def = *equation.As<UserOpAttrs>().def;
    IsNew(&def);
    const bool is_compiled = def.expansion && (def.expand || !def.compute);
    AddNumber(is_compiled ? 1 : 0);
    if (is_compiled)
      Add(*expansions_.emplace_back(ProgramFor(equation, txpr.TypesOf(equation.inputs))));
  }

  CacheKey key_;
  Ints words_;
  std::unordered_map<const void*, int64_t> numbers_;
  std::set<std::pair<const std::byte*, int64_t>> hashed_;
  std::vector<Program> expansions_;
};

}  // namespace

CacheKey KeyOf(const Txpr& txpr, const Options& options) {
  KeyWriter writer;
  writer.Add(options);
  writer.Add(txpr);
  return std::move(writer).Finish();
}

}  // namespace tenzr::backend::cpu
