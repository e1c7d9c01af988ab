// SPDX-License-Identifier: Apache-2.0
// Writes expansions as programs, and remembers them.

#include "txpr/expansion.h"

#include <mutex>
#include <unordered_map>

#include "common/float_mode.h"
#include "common/format.h"
#include "common/lists.h"
#include "txpr/expansions/expansions.h"

namespace tenzr {
namespace {

// Writing an expansion takes longer than running a small one.
template <class T, class Make>
T Remembered(const Primitive& primitive, const Types& operands, const Make& make) {
  constexpr size_t kMaxRemembered = 1024;
  static std::mutex mutex;
  // An entry holds the primitive, so that the addresses in its key are not reused.
  static auto* const kKnown = new std::unordered_map<std::string, std::pair<Primitive, T>>;
  Ints words = {static_cast<int64_t>(primitive.op), std::ssize(operands)};
  for (const auto& [shape, dtype] : operands)
    words = Join(std::move(words), Ints{static_cast<int64_t>(dtype), shape.Rank()}, shape.Dims());
  for (const Program& region : primitive.programs)
    words.push_back(reinterpret_cast<int64_t>(&*region));
  std::string key(reinterpret_cast<const char*>(words.data()), 8 * words.size());
  detail::AppendKey(primitive.attributes, key);
  std::unique_lock lock(mutex);
  if (const auto found = kKnown->find(key); found != kKnown->end()) return found->second.second;
  lock.unlock();  // A user's step may call back into the library.
  const FloatModeScope default_mode;
  T made = make();
  lock.lock();
  if (kKnown->size() == kMaxRemembered) kKnown->clear();
  return kKnown->try_emplace(key, primitive, std::move(made)).first->second.second;
}

void Measure(const Txpr& txpr, int64_t times, ElementProgram& element) {
  constexpr int64_t kUsualSteps = 8, kCostOfFunction = 16;
  for (const Equation& equation : txpr.Equations()) {
    const bool loops = equation.op == OpCode::kWhile;
    element.has_loop = element.has_loop || loops;
    if (IsElementwise(equation.op))
      element.cost += times * (HasTrait(equation.op, kCostly) ? kCostOfFunction : 1);
    for (const Program& inner : equation.programs)
      Measure(*inner, loops ? kUsualSteps : times, element);
  }
}

}  // namespace

Txpr Expanded(Expansion* expansion, const Primitive& primitive, const Types& operands) {
  using expansions::Values;
  const Types types = InferTypes(primitive, operands);
  return expansions::Written(operands, [&](const Values& in) {
    Values results = expansion(primitive, in, types);
    for (size_t i = 0; i < types.size(); ++i)
      results[i] = results[i].Reshaped(types[i].shape.Dims()).As(types[i].dtype);
    return results;
  });
}

Expansion* ExpansionFor(const Primitive& primitive, const Types& operands) {
  using enum OpCode;
  const OpCode op = primitive.op;
  Expansion* const own = InfoOf(op).expansion;
  if (own == nullptr || op == kUserOp || op == kRngBitGenerator) return own;
  const auto is_empty = [](const ArrayType& type) { return type.shape.NumElements() == 0; };
  if (std::ranges::all_of(InferTypes(primitive, operands), is_empty)) return expansions::Zeros;
  if (IsElementwise(op)) return expansions::ByElement;
  // A scatter's indices are empty if their vectors have no components, and are then never read.
  const bool has_empty =
      op == kScatter ? is_empty(operands.back()) : std::ranges::any_of(operands, is_empty);
  const bool takes_empty = HasTrait(op, kFactorization) || op == kReduce || op == kReduceWindow;
  return has_empty && !takes_empty ? expansions::WithEmptyOperand : own;
}

Program ProgramFor(const Primitive& primitive, const Types& operands) {
  return Remembered<Program>(primitive, operands, [&] {
    return Expanded(ExpansionFor(primitive, operands), primitive, operands);
  });
}

std::shared_ptr<const ElementProgram> ElementProgramOf(const Primitive& primitive, Types operands) {
  for (ArrayType& type : operands) type.shape = {};
  return Remembered<std::shared_ptr<const ElementProgram>>(primitive, operands, [&] {
    const Program program = Expanded(expansions::ByElement, primitive, operands);
    ElementProgram element = {
        Format("{}_{:x}", NameOf(primitive), std::hash<std::string>()(program->ToString())),
        program};
    Measure(*program, 1, element);
    return std::make_shared<const ElementProgram>(std::move(element));
  });
}

}  // namespace tenzr
