// SPDX-License-Identifier: Apache-2.0
// Proves that the rows of a mapped loop do not affect one another.
//
// Such a loop does mix its rows. It holds a *vote*, any(running), on whether to go on, and the rows
// that are done may borrow the values of one that is not. But each step ends in
// select(running, next, state), so a row that is done never changes again, and further steps are
// idle for it. A mapped branch is skipped or run by a vote in the same way.
//
// The proof goes once through the program, and finds for each variable the *masks* under which its
// rows are independent. select(running, x, borrowed) is so where `running` holds, and so is all
// that is computed from it, until select(running, next, state) takes that mask off again.

#include <set>
#include <unordered_map>

#include "common/format.h"
#include "common/lists.h"
#include "passes/axis_classes.h"
#include "txpr/op_table.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// Values that are sure to be equal have one number. That is how a test is recognised in the body.
using Number = int64_t;
constexpr Number kNoNumber = -1;
constexpr Number kNowhere = -2;  // The mask that holds for no row.

struct Fact {
  Number number = kNoNumber;
  Number source = number;  // What it is a broadcast of, if it has one value for each row.
  std::set<Number> masks = {};
  // If it is a select: where `choice` is false, it is the value `otherwise`.
  Number choice = kNoNumber, otherwise = kNoNumber;
  // If it is a vote: on what, and that value's masks.
  Number ballot = kNoNumber;
  std::set<Number> ballot_masks = {};

  bool IsMixed() const { return masks.contains(kNowhere); }
  bool Keeps(const Fact& old, Number unless) const {
    return number == old.number || (choice == unless && otherwise == old.number);
  }
};
using Facts = std::vector<Fact>;

std::set<Number> MasksOf(const Facts& facts) {
  std::set<Number> all;
  for (const Fact& fact : facts) all.insert(fact.masks.begin(), fact.masks.end());
  return all;
}

class Prover {
 public:
  bool Proves(const Rows& rows, const Txpr& txpr, const Equation& equation) {
    Facts in(equation.inputs.size());
    for (Fact& fact : in) fact = Fresh({});
    return MasksOf(Apply(rows, txpr, equation, in)).empty() && !has_failed_;
  }

 private:
  Fact Fresh(std::set<Number> masks) { return {.number = next_++, .masks = std::move(masks)}; }
  void Require(bool holds) { has_failed_ = has_failed_ || !holds; }

  Facts Run(const Rows& outer, const Equation& holder, size_t program, const Facts& in) {
    const Txpr& txpr = *holder.programs[program];
    const Rows rows = outer.Within(holder, program);
    Facts facts(txpr.Variables().size());
    const auto facts_of = [&](const VarIds& vars) {
      return Pick(facts, Ints(vars.begin(), vars.end()));
    };
    for (size_t i = 0; i < in.size(); ++i) facts[txpr.InBinders()[i]] = in[i];
    for (const Equation& equation : txpr.Equations()) {
      if (has_failed_) break;
      Facts results = Apply(rows, txpr, equation, facts_of(equation.inputs));
      for (size_t i = 0; i < results.size(); ++i)
        facts[equation.outputs[i]] = std::move(results[i]);
    }
    return facts_of(txpr.OutBinders());
  }

  Facts Apply(const Rows& rows, const Txpr& txpr, const Equation& equation, const Facts& in) {
    if (HasInnerClasses(equation))
      return equation.op == kWhile ? Loop(rows, equation, in) : Branches(rows, equation, in);
    Facts results;
    for (size_t i = 0; i < equation.outputs.size(); ++i) results.push_back(Fresh(MasksOf(in)));
    if (results.size() == 1 && equation.programs.empty())
      results[0].number = results[0].source = NumberOf(txpr, equation, in);
    const OpCode op = equation.op;
    // Whether the first operand is the same throughout each row.
    const auto has_one_value = [&] {
      return in[0].source != in[0].number || Product(rows.DimsOf(txpr, equation.inputs[0])) == 1;
    };
    if (!rows.AreKeptApartBy(txpr, equation)) {
      Mix(rows, txpr, equation, in, results);
    } else if (op == kSelect && rows.AreIn(equation.outputs) && has_one_value()) {
      Select(in, results[0]);
    } else if ((op == kBroadcast || op == kReshape) && has_one_value()) {
      results[0].source = in[0].source;
    } else if (op == kConvert && in[0].ballot != kNoNumber &&
               IsInteger(txpr.DtypeOf(equation.outputs[0]))) {
      results[0] = in[0];
    }
    return results;
  }

  Number NumberOf(const Txpr& txpr, const Equation& equation, const Facts& in) {
    std::string key = Format("{} {}", NameOf(equation), txpr.TypeOf(equation.outputs[0]));
    for (const Fact& fact : in) key += Format(" {}", fact.number);
    detail::AppendKey(equation.attributes, key += ';');
    return numbers_.try_emplace(std::move(key), next_++).first->second;
  }

  static void Select(const Facts& in, Fact& result) {
    result.choice = in[0].source;
    result.otherwise = in[2].number;
    result.masks = in[1].masks;
    result.masks.erase(result.choice);
    result.masks.merge(MasksOf({in[0], in[2].IsMixed() ? Fact{.masks = {result.choice}} : in[2]}));
  }

  // Only a vote and the choice of a row to borrow from are sure to suit any number of rows.
  void Mix(const Rows& rows, const Txpr& txpr, const Equation& equation, const Facts& in,
           Facts& results) {
    for (Fact& result : results) result.masks = {kNowhere};
    const OpCode op = equation.op;
    if (op == kDynamicSlice) {
      const int64_t axis = rows.AxisOf(equation.inputs[0]);
      return Require(axis >= 0 && txpr.ShapeOf(equation.outputs[0]).Dim(axis) == 1 &&
                     in[1 + axis].IsMixed());
    }
    Require((op == kArgMax || op == kReduce) && equation.programs.empty() &&
            txpr.TypeOf(equation.inputs[0]) == ArrayType{{rows.count}, DType::kBool});
    if (has_failed_ || op == kArgMax) return;
    const Combiner combiner = equation.As<ReduceAttrs>().combiner;
    if (combiner != Combiner::kMax && combiner != Combiner::kAdd) return;
    results[0].ballot = in[0].source;
    results[0].ballot_masks = in[0].masks;
  }

  // The state is taken to have the masks of all the operands, and a step must add none.
  Facts Loop(const Rows& rows, const Equation& loop, const Facts& in) {
    const std::set<Number> masks = MasksOf(in);
    Require(!masks.contains(kNowhere));
    const auto new_state = [&] {
      Facts state;
      for (const VarId var : loop.outputs)
        state.push_back(Fresh(rows.AreIn({var}) ? masks : std::set<Number>()));
      return state;
    };
    const Facts state = new_state();
    const Facts operands = Join(Part(in, 0, loop.As<WhileAttrs>().num_captured), state);
    const Fact test = Run(rows, loop, 0, operands)[0];
    const Facts next = Run(rows, loop, 1, operands);
    const bool has_vote = test.ballot != kNoNumber;
    Require(has_vote ? std::ranges::includes(masks, test.ballot_masks) : test.masks.empty());
    for (size_t i = 0; i < state.size(); ++i) {
      Require(std::ranges::includes(state[i].masks, next[i].masks) &&
              (!has_vote || next[i].Keeps(state[i], test.ballot)));
    }
    return new_state();
  }

  Facts Branches(const Rows& rows, const Equation& choice, const Facts& in) {
    const Fact& index = in[0];
    const Facts first = Run(rows, choice, 0, Part(in, 1));
    if (index.ballot != kNoNumber && choice.programs.size() == 2) {
      const Facts taken = Run(rows, choice, 1, Part(in, 1));
      for (size_t i = 0; i < taken.size(); ++i) Require(taken[i].Keeps(first[i], index.ballot));
      return taken;
    }
    Require(index.masks.empty());
    Facts results;
    for (const Fact& fact : first) results.push_back(Fresh(fact.masks));
    for (size_t branch = 1; branch < choice.programs.size(); ++branch) {
      Facts other = Run(rows, choice, branch, Part(in, 1));
      for (size_t i = 0; i < other.size(); ++i) results[i].masks.merge(other[i].masks);
    }
    return results;
  }

  std::unordered_map<std::string, Number> numbers_;
  Number next_ = 0;
  bool has_failed_ = false;
};

}  // namespace

bool AreIndependent(const Rows& rows, const Txpr& txpr, const Equation& equation) {
  return rows.AreKeptApartBy(txpr, equation) ||
         (HasInnerClasses(equation) && Prover().Proves(rows, txpr, equation));
}

}  // namespace tenzr::passes
