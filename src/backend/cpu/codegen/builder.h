// SPDX-License-Identifier: Apache-2.0
// Shorthand for writing one LLVM function.
#pragma once

#include <llvm-c/Core.h>

#include <functional>
#include <span>
#include <vector>

#include "backend/cpu/codegen/module.h"
#include "tenzr/common/shape.h"

namespace tenzr::backend::cpu {

using Val = LLVMValueRef;
using Vals = std::vector<Val>;
using Type = LLVMTypeRef;

inline constexpr std::string_view kScopeSymbol = "tenzr.scope";

// The lanes of a value that is not a vector.
inline constexpr int64_t kScalar = 0;

// A function whose sizes are in the table is *general*. It takes the address of its record as one
// more parameter, and is compiled once for all the plans that have it.
enum class Sizes : uint8_t { kConstant, kInTable };

class Ir {
 public:
  // Starts a function that takes `pointers` pointers and then `integers` i64, and returns nothing.
  Ir(const Module& module, const std::string& name, size_t pointers, size_t integers,
     Sizes sizes = Sizes::kConstant);
  Ir(const Module& module, const std::string& name, std::vector<Type> parameters, Type result,
     Sizes sizes = Sizes::kConstant);

  // A general function may have parts that are not.
  Sizes sizes() const { return sizes_; }
  void SetSizes(Sizes sizes) { sizes_ = sizes; }
  bool IsGeneral() const { return sizes_ == Sizes::kInTable; }
  const Module& module() const { return module_; }
  const Target& target() const { return module_.target(); }
  Val function() const { return function_; }
  Val Parameter(size_t position) const { return LLVMGetParam(function_, position); }
  // The same, with a promise that nothing written through one pointer is touched through another,
  // and that so many bytes can be read there.
  Val UnaliasedParameter(size_t position, int64_t bytes);
  // Promises that the function only computes its result, so that equal calls become one.
  void DeclarePure();
  // Has LLVM skip all that it can for this function.
  void DeclareCold();

  // Booleans are i1. The 16-bit floats and complex numbers are integers of their size.
  Type TypeOf(DType dtype, int64_t lanes = kScalar) const;
  Type IntType(int64_t bits, int64_t lanes = kScalar) const;
  Type PointerType() const { return LLVMPointerTypeInContext(module_.context(), 0); }
  static Type VectorOf(Type element, int64_t lanes);
  static int64_t LanesOf(Val value);

  // Constants, in every lane.
  Val Int(Type type, int64_t value);
  Val Real(Type type, double value);
  Val IntLike(Val like, int64_t value) { return Int(LLVMTypeOf(like), value); }
  Val RealLike(Val like, double value) { return Real(LLVMTypeOf(like), value); }
  Val Index(int64_t value) { return Int(IntType(64), value); }
  // A number that changes with the shapes. In general code the first is always read from the table,
  // and the second unless it is tiny.
  Val Lookup(int64_t value);
  Val Size(int64_t value);
  Val SizeLike(Val like, int64_t value);
  Val AddressOf(const Record& record);
  Val FromBits(DType dtype, int64_t bits);
  // The address of a read-only copy of these bytes.
  Val ConstantData(std::span<const std::byte> bytes, int64_t alignment = alignof(int64_t));

  Val Binary(LLVMOpcode op, Val a, Val b) { return LLVMBuildBinOp(builder(), op, a, b, ""); }
  // With a constant of the same type on the right.
  Val WithInt(LLVMOpcode op, Val a, int64_t b) { return Binary(op, a, IntLike(a, b)); }
  Val WithReal(LLVMOpcode op, Val a, double b) { return Binary(op, a, RealLike(a, b)); }
  Val Compare(LLVMIntPredicate how, Val a, Val b) {
    return LLVMBuildICmp(builder(), how, a, b, "");
  }
  Val Compare(LLVMRealPredicate how, Val a, Val b) {
    return LLVMBuildFCmp(builder(), how, a, b, "");
  }
  Val Select(Val test, Val a, Val b) { return LLVMBuildSelect(builder(), test, a, b, ""); }
  Val All(Val tests) {
    return LanesOf(tests) == kScalar ? tests : Intrinsic("llvm.vector.reduce.and", {tests});
  }
  Val Clamp(Val integer, Val low, Val high) {
    return Intrinsic("llvm.smin", {Intrinsic("llvm.smax", {integer, low}), high});
  }
  // The same value, but LLVM's loop analyses cannot see how it was computed.
  Val Opaque(Val value) { return LLVMBuildFreeze(builder(), value, ""); }
  Val Negate(Val real) { return LLVMBuildFNeg(builder(), real, ""); }
  Val Cast(LLVMOpcode op, Val x, Type to) { return LLVMBuildCast(builder(), op, x, to, ""); }
  Val Bitcast(Val x, Type to) { return Cast(LLVMBitCast, x, to); }
  Val Resize(Val integer, int64_t bits, bool is_signed);

  Val Splat(Val scalar, int64_t lanes);
  Val Lane(Val vector, int64_t lane) {
    return LLVMBuildExtractElement(builder(), vector, Index(lane), "");
  }
  Val FromLanes(const Vals& scalars);
  // Positions count through `a` and then `b`.
  Val Shuffle(Val a, Val b, const Ints& positions);
  // Lane 0 of each of two to four vectors, then lane 1 of each, and so on.
  Val Interleave(Vals parts);

  // In the function's frame.
  Val Allocate(Type type, int64_t count = 1);
  Val Address(Val base, Type element, Val offset);
  Val Load(Type type, Val address);
  // Of memory that does not change while the function runs, which spares LLVM ordering it.
  Val LoadInvariant(Type type, Val address);
  void Store(Val value, Val address);
  // Of the lanes in which `mask` holds, or of all if it is null. The others load zeros.
  Val Load(Type type, Val address, Val mask);
  void Store(Val value, Val address, Val mask);
  // Of the first `count` of so many lanes.
  Val MaskOf(Val count, int64_t lanes);
  // Elements as they lie in memory, where a boolean takes a byte.
  Type StoredType(DType dtype, int64_t lanes = kScalar) const;
  Val FromStored(DType dtype, Val stored);
  void StoreElements(DType dtype, Val value, Val address, Val mask = nullptr);
  // To whole cache lines, without reading or keeping them, if the address starts one. Other threads
  // see them after a Fence.
  void StoreNonTemporal(DType dtype, Val value, Val address);
  void Fence() { LLVMBuildFence(builder(), LLVMAtomicOrderingSequentiallyConsistent, 0, ""); }
  void CopyBytes(Val to, Val from, int64_t bytes);
  // An array of these pointers, valid until the next one is made.
  Val PointerList(const Vals& pointers);

  // `overloads` defaults to the type of the first argument.
  Val Intrinsic(std::string_view name, Vals args, std::vector<Type> overloads = {});
  // An intrinsic, with the arguments' bits taken as the types that it declares.
  Val OnBits(std::string_view name, Vals args, std::vector<Type> overloads);
  // A general callee is found through the table.
  Val Call(Val callee, Vals args, Type result = nullptr);
  // The function whose record is at this address.
  Val CallRecord(Val record, Vals args, Type result);
  // A function of reals, of this module or else of the C library. By default it gives one too.
  Val CallPure(const std::string& name, const Vals& args, Type result = nullptr);
  // A function of the runtime, by its symbol.
  Val CallRuntime(const std::string& symbol, const Vals& args, Type result = nullptr);
  // In C source, what follows stands under a comment with this text. Other targets drop it.
  void NameScope(std::string_view text);

  LLVMBasicBlockRef NewBlock();
  void MoveTo(LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(builder(), block); }
  void Jump(LLVMBasicBlockRef to) { LLVMBuildBr(builder(), to); }
  void Branch(Val test, LLVMBasicBlockRef yes, LLVMBasicBlockRef no) {
    LLVMBuildCondBr(builder(), test, yes, no);
  }
  void Return(Val value = nullptr) { LLVMBuildRet(builder(), value); }
  void ReturnIf(Val test, Val value);
  void If(Val test, const std::function<void()>& then,
          const std::function<void()>& otherwise = nullptr);
  Val Choose(Val test, const std::function<Val()>& likely, const std::function<Val()>& otherwise);
  void While(const std::function<Val()>& test, const std::function<void()>& body);
  void For(Val begin, Val end, Val step, const std::function<void(Val)>& body);
  void For(Val begin, Val end, int64_t step, const std::function<void(Val)>& body) {
    For(begin, end, Index(step), body);
  }

 private:
  LLVMBuilderRef builder() const { return builder_.get(); }
  unsigned AlignmentOf(Type type) const;
  // The arguments of a masked load or store whose address, args[address], has any alignment.
  Vals Unaligned(Vals args, int address);
  // What `make` writes goes into the first block, where every loop finds it invariant.
  Val AtStart(const std::function<Val()>& make);
  Val WordAt(int64_t position, Type type);

  const Module& module_;
  Owned<LLVMBuilderRef> builder_;
  Val function_;
  Sizes sizes_;
  Record* record_ = nullptr;
  Val pointer_list_ = nullptr;
  size_t pointer_list_size_ = 0;
};

// A value that loops can change. LLVM keeps it in a register.
class Variable {
 public:
  Variable(Ir& ir, Val start) : ir_(ir), type_(LLVMTypeOf(start)), address_(ir.Allocate(type_)) {
    Set(start);
  }

  Val Get() const { return ir_.Load(type_, address_); }
  void Set(Val value) const { ir_.Store(value, address_); }

 private:
  Ir& ir_;
  Type type_;
  Val address_;
};

}  // namespace tenzr::backend::cpu
