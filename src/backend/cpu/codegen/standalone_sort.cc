// SPDX-License-Identifier: Apache-2.0
// A library's own stable sort of rows.
//
// Each key becomes an unsigned integer that orders as the key should. If few positions are wanted,
// as of a short row or by TopK, each key is inserted among the best so far. Otherwise the row is
// sorted by one digit at a time, from the least significant.

#include "backend/cpu/codegen/standalone.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t kMaxInsertedKeys = 48;
// From this length, wider digits repay their larger tables of counts.
constexpr int64_t kMinLengthForWideDigits = 4096;

class SortEmitter {
 public:
  SortEmitter(Ir& ir, const SortRows& sort)
      : ir_(ir),
        sort_(sort),
        key_bits_(8 * SizeOf(sort.dtype)),
        word_bits_(8 * sort.WordBytes()),
        word_(ir.IntType(word_bits_)),
        entry_(Ir::VectorOf(word_, 2)) {}

  void EmitRow(Val row) {
    keys_ = ir_.Address(ir_.Parameter(0), ir_.StoredType(sort_.dtype),
                        ir_.WithInt(LLVMMul, row, sort_.length));
    positions_ =
        ir_.Address(ir_.Parameter(1), ir_.IntType(64), ir_.WithInt(LLVMMul, row, sort_.count));
    sort_.count <= kMaxInsertedKeys ? ByInsertion() : ByDigits();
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

  void WritePositions(Val entries) {
    Times(sort_.count, [&](Val i) {
      const Val position = ir_.Load(word_, ir_.Address(EntryAt(entries, i), word_, ir_.Index(1)));
      ir_.Store(ir_.Resize(position, 64, false), ir_.Address(positions_, ir_.IntType(64), i));
    });
  }

  // An entry with the least key stands before the list, and the one after it takes what falls out.
  void ByInsertion() {
    const Val entries = EntryAt(ir_.Parameter(2), ir_.Index(1));
    ir_.Store(ir_.Int(word_, 0), ir_.Parameter(2));
    Times(sort_.length, [&](Val i) {
      const Val key = KeyAt(i);
      const Variable place(ir_, ir_.Intrinsic("llvm.smin", {i, ir_.Index(sort_.count)}));
      const auto before = [&] { return ir_.WithInt(LLVMSub, place.Get(), 1); };
      ir_.While([&] { return ir_.Compare(LLVMIntUGT, KeyIn(entries, before()), key); },
                [&] {
                  const Val moved = ir_.Load(entry_, EntryAt(entries, before()));
                  ir_.Store(moved, EntryAt(entries, place.Get()));
                  place.Set(before());
                });
      Put(key, i, EntryAt(entries, place.Get()));
    });
    WritePositions(entries);
  }

  void ByDigits() {
    const int64_t width = sort_.length >= kMinLengthForWideDigits && key_bits_ >= 32 ? 11 : 8;
    const int64_t digits = int64_t{1} << width, passes = (key_bits_ + width - 1) / width;
    const Val starts = ir_.Allocate(word_, digits);
    const auto count = [&](Val key, Val pass) {
      const Val shift = ir_.Resize(ir_.WithInt(LLVMMul, pass, width), word_bits_, false);
      const Val digit = ir_.WithInt(LLVMAnd, ir_.Binary(LLVMLShr, key, shift), digits - 1);
      const Val address = ir_.Address(starts, word_, ir_.Resize(digit, 64, false));
      const Val old = ir_.Load(word_, address);
      ir_.Store(ir_.WithInt(LLVMAdd, old, 1), address);
      return ir_.Resize(old, 64, false);
    };
    const auto half = [&](Val parity) {
      return EntryAt(ir_.Parameter(2),
                     ir_.WithInt(LLVMMul, ir_.WithInt(LLVMAnd, parity, 1), sort_.length));
    };
    Times(sort_.length, [&](Val i) { Put(KeyAt(i), i, EntryAt(ir_.Parameter(2), i)); });
    Times(passes, [&](Val pass) {
      const Val from = half(pass), to = half(ir_.WithInt(LLVMAdd, pass, 1));
      Times(digits, [&](Val d) { ir_.Store(ir_.Int(word_, 0), ir_.Address(starts, word_, d)); });
      Times(sort_.length, [&](Val i) { count(KeyIn(from, i), pass); });
      const Variable total(ir_, ir_.Int(word_, 0));
      Times(digits, [&](Val d) {
        const Val address = ir_.Address(starts, word_, d), own = ir_.Load(word_, address);
        ir_.Store(total.Get(), address);
        total.Set(ir_.Binary(LLVMAdd, total.Get(), own));
      });
      Times(sort_.length, [&](Val i) {
        const Val entry = ir_.Load(entry_, EntryAt(from, i));
        ir_.Store(entry, EntryAt(to, count(KeyIn(from, i), pass)));
      });
    });
    WritePositions(half(ir_.Index(passes)));
  }

  Ir& ir_;
  const SortRows& sort_;
  int64_t key_bits_, word_bits_;
  Type word_, entry_;
  Val keys_ = nullptr, positions_ = nullptr;  // Of the current row.
};

}  // namespace

Val SortFunction(const Module& module, const SortRows& sort) {
  const std::string name = Format("sort_{}x{}_{}_{}_{}", sort.rows, sort.length, sort.count,
                                  sort.dtype, sort.descending ? "down" : "up");
  if (const Val known = LLVMGetNamedFunction(module.get(), name.c_str())) return known;
  Ir ir(module, name, 3, 0);
  SortEmitter emitter(ir, sort);
  ir.For(ir.Index(0), ir.Index(sort.rows), 1, [&](Val row) { emitter.EmitRow(row); });
  ir.Return();
  return ir.function();
}

}  // namespace tenzr::backend::cpu
