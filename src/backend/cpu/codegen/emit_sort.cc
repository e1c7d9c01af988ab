// SPDX-License-Identifier: Apache-2.0
// The stable sort of rows.
//
// Each key becomes an unsigned integer that orders as the key should. If few positions are wanted,
// as by TopK, each key is inserted among the best so far. In a short row, vectors count the keys
// that come before each. A long row is sorted by its leading digits, from the least significant of
// those, which leaves few keys out of order for insertion to settle. If a small share
// of a long row is wanted, only the keys under a bound are sorted.

#include <bit>

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class SortEmitter {
 public:
  SortEmitter(Ir& ir, const SortRows& sort)
      : ir_(ir),
        sort_(sort),
        key_bits_(8 * SizeOf(sort.dtype)),
        word_bits_(8 * sort.WordBytes()),
        lanes_(std::max<int64_t>(ir.target().vector_bytes / sort.WordBytes(), 2)),
        word_(ir.IntType(word_bits_)),
        entry_(Ir::VectorOf(word_, 2)) {}

  void EmitRow(Val task, Val row) {
    const auto part = [&](int64_t buffer, Type element, Val index, int64_t size) {
      const Val start = ir_.Load(
          ir_.PointerType(), ir_.Address(ir_.Parameter(0), ir_.PointerType(), ir_.Index(buffer)));
      return ir_.Address(start, element, ir_.WithInt(LLVMMul, index, size));
    };
    keys_ = part(0, ir_.StoredType(sort_.dtype), row, sort_.length);
    const Val positions = part(1, ir_.IntType(64), row, sort_.count);
    Val entries = ListAfter(part(2, ir_.IntType(8), task, sort_.ScratchBytes() / sort_.tasks));
    if (sort_.length <= cost::kMaxInsertedLength || cost::AreFewKeys(sort_.count, sort_.length)) {
      Times(sort_.length, [&](Val i) {
        Insert(KeyAt(i), i, entries, ir_.Intrinsic("llvm.smin", {i, ir_.Index(sort_.count)}));
      });
    } else if (sort_.length <= cost::kMaxRankedVectors * lanes_) {
      ByRank(entries);
    } else {
      entries = ByDigits(entries);
    }
    Times(sort_.count, [&](Val i) {
      ir_.Store(PositionIn(entries, i), ir_.Address(positions, ir_.IntType(64), i));
    });
  }

 private:
  // NaN comes last, and -0 with 0.
  Val KeyAt(Val i) {
    const Type type = ir_.StoredType(sort_.dtype);
    Val key = ir_.Load(type, ir_.Address(keys_, type, i));
    const auto top = static_cast<int64_t>(uint64_t{1} << (key_bits_ - 1));
    if (IsFloating(sort_.dtype)) {
      const Val bits = ir_.Bitcast(ir_.WithReal(LLVMFAdd, key, 0), ir_.IntType(key_bits_));
      const Val flips = ir_.WithInt(LLVMOr, ir_.WithInt(LLVMAShr, bits, key_bits_ - 1), top);
      const Val is_nan = ir_.Compare(LLVMRealUNO, key, key);
      key = ir_.Select(is_nan, ir_.IntLike(bits, -1), ir_.Binary(LLVMXor, bits, flips));
    } else if (IsSignedInteger(sort_.dtype)) {
      key = ir_.WithInt(LLVMXor, key, top);
    }
    return ir_.Resize(ir_.WithInt(LLVMXor, key, sort_.descending ? -1 : 0), word_bits_, false);
  }

  // An entry is a key and then its position.
  Val EntryAt(Val entries, Val i) { return ir_.Address(entries, entry_, i); }
  Val KeyIn(Val entries, Val i) { return ir_.Load(word_, EntryAt(entries, i)); }
  void Put(Val key, Val position, Val entry) {
    ir_.Store(key, entry);
    ir_.Store(ir_.Resize(position, word_bits_, false), ir_.Address(entry, word_, ir_.Index(1)));
  }
  void Times(int64_t count, const std::function<void(Val)>& body) {
    ir_.For(ir_.Index(0), ir_.Index(count), 1, body);
  }
  void ForEachEntry(const std::function<void(Val)>& body) {
    ir_.For(ir_.Index(0), num_entries_, 1, body);
  }

  Val PositionIn(Val entries, Val i) {
    return Wide(ir_.Load(word_, ir_.Address(EntryAt(entries, i), word_, ir_.Index(1))));
  }
  Val Wide(Val word) { return ir_.Resize(word, 64, false); }
  Val Before(Val i) { return ir_.WithInt(LLVMSub, i, 1); }

  // An entry with the least key stands before each list, where it stops an insertion.
  Val ListAfter(Val entry) {
    ir_.Store(ir_.Int(word_, 0), entry);
    return EntryAt(entry, ir_.Index(1));
  }

  // Moves up the larger entries before `end`, to make room for this one. Returns how many it moved.
  Val Insert(Val key, Val position, Val entries, Val end) {
    const Variable place(ir_, end);
    ir_.While([&] { return ir_.Compare(LLVMIntUGT, KeyIn(entries, Before(place.Get())), key); },
              [&] {
                const Val to = place.Get();
                ir_.Store(ir_.Load(entry_, EntryAt(entries, Before(to))), EntryAt(entries, to));
                place.Set(Before(to));
              });
    Put(key, position, EntryAt(entries, place.Get()));
    return ir_.Binary(LLVMSub, end, place.Get());
  }

  void ByRank(Val entries) {
    const int64_t padded = (sort_.length + lanes_ - 1) / lanes_ * lanes_;
    const Val keys = ir_.Allocate(word_, padded), ranks = ir_.Allocate(word_, padded);
    const Type vector = Ir::VectorOf(word_, lanes_);
    const auto at = [&](Val words, Val i) { return ir_.Address(words, word_, i); };
    const auto spread = [&](Val x) { return ir_.Splat(ir_.Resize(x, word_bits_, false), lanes_); };
    ir_.Store(LLVMConstNull(vector), at(keys, ir_.Index(padded - lanes_)));
    Times(sort_.length, [&](Val i) { ir_.Store(KeyAt(i), at(keys, i)); });
    Vals steps;
    for (const int64_t lane : Range(lanes_)) steps.push_back(ir_.Int(word_, lane));
    ir_.For(ir_.Index(0), ir_.Index(padded), lanes_, [&](Val first) {
      const Val own = ir_.Load(vector, at(keys, first)),
                places = ir_.Binary(LLVMAdd, spread(first), ir_.FromLanes(steps));
      const Variable rank(ir_, LLVMConstNull(vector));
      Times(sort_.length, [&](Val j) {
        const Val other = spread(ir_.Load(word_, at(keys, j)));
        const Val follows =
            ir_.Select(ir_.Compare(LLVMIntSGT, places, spread(j)),
                       ir_.Compare(LLVMIntUGE, own, other), ir_.Compare(LLVMIntUGT, own, other));
        rank.Set(ir_.Binary(LLVMAdd, rank.Get(), ir_.Resize(follows, word_bits_, false)));
      });
      ir_.Store(rank.Get(), at(ranks, first));
    });
    Times(sort_.length, [&](Val i) {
      Put(ir_.Int(word_, 0), i, EntryAt(entries, Wide(ir_.Load(word_, at(ranks, i)))));
    });
  }

  // By the digit of `width` bits from bit `shift`.
  void ByDigit(Val from, Val to, Val shift, int64_t width) {
    const int64_t digits = int64_t{1} << width;
    const Val starts = ir_.Allocate(word_, digits);
    const auto count = [&](Val i) {
      const Val digit =
          ir_.WithInt(LLVMAnd, ir_.Binary(LLVMLShr, Wide(KeyIn(from, i)), shift), digits - 1);
      const Val address = ir_.Address(starts, word_, digit), old = ir_.Load(word_, address);
      ir_.Store(ir_.WithInt(LLVMAdd, old, 1), address);
      return Wide(old);
    };
    const Type zeros = Ir::VectorOf(word_, lanes_);
    ir_.For(ir_.Index(0), ir_.Index(digits), lanes_,
            [&](Val d) { ir_.Store(LLVMConstNull(zeros), ir_.Address(starts, word_, d)); });
    ForEachEntry(count);
    const Variable total(ir_, ir_.Int(word_, 0));
    Times(digits, [&](Val d) {
      const Val address = ir_.Address(starts, word_, d), own = ir_.Load(word_, address);
      ir_.Store(total.Get(), address);
      total.Set(ir_.Binary(LLVMAdd, total.Get(), own));
    });
    ForEachEntry([&](Val i) {
      const Val entry = ir_.Load(entry_, EntryAt(from, i));
      ir_.Store(entry, EntryAt(to, count(i)));
    });
  }

  // Sorts entries that are nearly in order. Returns whether it gave up, as they were not.
  Val Settle(Val entries) {
    const Variable next(ir_, ir_.Index(1)), moves(ir_, ir_.Index(0));
    const auto gives_up = [&] {
      return ir_.Compare(LLVMIntSGT, moves.Get(),
                         ir_.WithInt(LLVMMul, num_entries_, cost::kMaxMovesPerKey));
    };
    ir_.While([&] { return ir_.Compare(LLVMIntSLT, next.Get(), num_entries_); },
              [&] {
                const Val i = next.Get(), key = KeyIn(entries, i);
                next.Set(ir_.WithInt(LLVMAdd, i, 1));
                ir_.If(ir_.Compare(LLVMIntUGT, KeyIn(entries, Before(i)), key), [&] {
                  moves.Set(ir_.Binary(LLVMAdd, moves.Get(),
                                       Insert(key, PositionIn(entries, i), entries, i)));
                  next.Set(ir_.Select(gives_up(), num_entries_, next.Get()));
                });
              });
    return gives_up();
  }

  // A key that none of the wanted ones passes. The row is dealt into as many groups as there are
  // wanted keys, and this is the largest of the groups' least keys.
  Val Bound(Val scratch) {
    const auto least = [&](Val group) { return ir_.Address(scratch, word_, group); };
    Times(sort_.count, [&](Val group) { ir_.Store(KeyAt(group), least(group)); });
    ir_.For(ir_.Index(sort_.count), ir_.Index(sort_.length / sort_.count * sort_.count),
            sort_.count, [&](Val first) {
              Times(sort_.count, [&](Val group) {
                const Val key = KeyAt(ir_.Binary(LLVMAdd, first, group));
                ir_.Store(ir_.Intrinsic("llvm.umin", {key, ir_.Load(word_, least(group))}),
                          least(group));
              });
            });
    const Variable bound(ir_, ir_.Int(word_, 0));
    Times(sort_.count, [&](Val group) {
      bound.Set(ir_.Intrinsic("llvm.umax", {bound.Get(), ir_.Load(word_, least(group))}));
    });
    return bound.Get();
  }

  // Lists the keys that may be wanted. Returns the bits in which the row's keys differ.
  Val ListEntries(Val entries) {
    const Val bound = cost::IsSmallShare(sort_.count, sort_.length) ? Bound(entries) : nullptr;
    const Variable differing(ir_, ir_.Int(word_, 0)), kept(ir_, ir_.Index(0));
    const Val first = KeyAt(ir_.Index(0));
    Times(sort_.length, [&](Val i) {
      const Val key = KeyAt(i);
      Put(key, i, EntryAt(entries, bound != nullptr ? kept.Get() : i));
      differing.Set(ir_.Binary(LLVMOr, differing.Get(), ir_.Binary(LLVMXor, key, first)));
      if (bound != nullptr)
        kept.Set(ir_.Binary(LLVMAdd, kept.Get(), Wide(ir_.Compare(LLVMIntULE, key, bound))));
    });
    num_entries_ = bound != nullptr ? kept.Get() : ir_.Index(sort_.length);
    return differing.Get();
  }

  // Returns the list that ends up sorted.
  Val ByDigits(Val entries) {
    const int64_t count_bits = std::bit_width<uint64_t>(sort_.length - 1),
                  wanted = count_bits + cost::kExtraSortedBits;
    const int64_t width = std::min(count_bits, cost::kMaxDigitBits);
    const Variable from(ir_, entries),
        to(ir_, ListAfter(EntryAt(entries, ir_.Index(sort_.length))));
    const Val differing = ListEntries(entries), no_poison = ir_.Int(ir_.IntType(1), 0);
    const Val top = ir_.Binary(LLVMSub, ir_.Index(word_bits_),
                               Wide(ir_.Intrinsic("llvm.ctlz", {differing, no_poison})));
    const Val bottom = Wide(ir_.Intrinsic("llvm.cttz", {differing, no_poison}));
    const Variable low(
        ir_,
        ir_.Intrinsic("llvm.smax",
                      {bottom, ir_.WithInt(LLVMSub, top, (wanted + width - 1) / width * width)}));
    const Variable is_unsorted(ir_, ir_.Int(ir_.IntType(1), 1));
    ir_.While([&] { return is_unsorted.Get(); },
              [&] {
                ir_.For(low.Get(), top, width, [&](Val shift) {
                  const Val source = from.Get(), target = to.Get();
                  ByDigit(source, target, shift, width);
                  from.Set(target);
                  to.Set(source);
                });
                is_unsorted.Set(Settle(from.Get()));
                low.Set(bottom);
              });
    return from.Get();
  }

  Ir& ir_;
  const SortRows& sort_;
  int64_t key_bits_, word_bits_, lanes_;
  Type word_, entry_;
  Val keys_ = nullptr, num_entries_ = nullptr;  // Of the current row.
};

}  // namespace

Val SortFunction(const Module& module, const SortRows& sort, Sizes sizes) {
  const std::string name =
      Format("sort_{}x{}_{}_{}_{}{}", sort.rows, sort.length, sort.count, sort.dtype,
             sort.descending ? "down" : "up", sizes == Sizes::kInTable ? "_general" : "");
  if (const Val known = LLVMGetNamedFunction(module.get(), name.c_str())) return known;
  Ir ir(module, name, 1, 2, sizes);
  SortEmitter emitter(ir, sort);
  ForEachTask(ir, sort.rows, sort.tasks, [&](Val task, Val first, Val last) {
    ir.For(first, last, 1, [&](Val row) { emitter.EmitRow(task, row); });
  });
  ir.Return();
  return ir.function();
}

}  // namespace tenzr::backend::cpu
