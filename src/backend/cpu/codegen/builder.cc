// SPDX-License-Identifier: Apache-2.0
// Shorthand for writing one LLVM function.

#include "backend/cpu/codegen/builder.h"

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "tenzr/common/buffer.h"

namespace tenzr::backend::cpu {
namespace {

bool IsVector(Type type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }
Type ElementOf(Type type) { return IsVector(type) ? LLVMGetElementType(type) : type; }
int64_t LanesOfType(Type type) { return IsVector(type) ? LLVMGetVectorSize(type) : kScalar; }

// Whether it is a shuffle that repeats the first lane of a vector of its own type.
bool IsSplat(Val value) {
  if (LLVMIsAShuffleVectorInst(value) == nullptr) return false;
  for (unsigned lane = 0; lane < LLVMGetNumMaskElements(value); ++lane) {
    if (LLVMGetMaskValue(value, lane) != 0) return false;
  }
  return LLVMTypeOf(LLVMGetOperand(value, 0)) == LLVMTypeOf(value);
}

Type SignatureOf(const Vals& args, Type result) {
  std::vector<Type> types;
  for (const Val arg : args) types.push_back(LLVMTypeOf(arg));
  return LLVMFunctionType(result, types.data(), types.size(), 0);
}

void AddAttribute(Val function, std::string_view name,
                  LLVMAttributeIndex index = LLVMAttributeFunctionIndex, uint64_t value = 0) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMAddAttributeAtIndex(
      function, index,
      LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)), kind, value));
}

void MarkPure(Val function) {
  for (const char* name : {"nounwind", "willreturn", "memory"}) AddAttribute(function, name);
}

}  // namespace

Ir::Ir(const Module& module, const std::string& name, size_t pointers, size_t integers, Sizes sizes)
    : Ir(module, name,
         Join(std::vector(pointers, LLVMPointerTypeInContext(module.context(), 0)),
              std::vector(integers, LLVMInt64TypeInContext(module.context()))),
         LLVMVoidTypeInContext(module.context()), sizes) {}

Ir::Ir(const Module& module, const std::string& name, std::vector<Type> parameters, Type result,
       Sizes sizes)
    : module_(module),
      builder_(LLVMCreateBuilderInContext(module.context()), LLVMDisposeBuilder),
      sizes_(sizes) {
  if (IsGeneral()) parameters.push_back(PointerType());
  function_ = LLVMAddFunction(module.get(), name.c_str(),
                              LLVMFunctionType(result, parameters.data(), parameters.size(), 0));
  LLVMSetLinkage(function_, LLVMInternalLinkage);
  if (IsGeneral()) record_ = &module.records().Add(function_);
  AddAttribute(function_, "nounwind");
  const auto is_wide = [](Type type) {
    return IsVector(type) ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64);
  };
  // C could not pass it.
  if (target().is_source && (is_wide(result) || std::ranges::any_of(parameters, is_wide)))
    AddAttribute(function_, "alwaysinline");
  // The first block holds only allocations, and loads from the table.
  MoveTo(NewBlock());
  const LLVMBasicBlockRef start = NewBlock();
  Jump(start);
  MoveTo(start);
}

Val Ir::UnaliasedParameter(size_t position, int64_t bytes) {
  AddAttribute(function_, "noalias", position + 1);
  if (bytes > 0) AddAttribute(function_, "dereferenceable", position + 1, bytes);
  return Parameter(position);
}

void Ir::DeclarePure() { MarkPure(function_); }

void Ir::DeclareCold() {
  if (target().is_source) return;
  for (const char* name : {"noinline", "optnone"}) AddAttribute(function_, name);
}

Type Ir::VectorOf(Type element, int64_t lanes) {
  return lanes == kScalar ? element : LLVMVectorType(element, lanes);
}

int64_t Ir::LanesOf(Val value) { return LanesOfType(LLVMTypeOf(value)); }

Type Ir::IntType(int64_t bits, int64_t lanes) const {
  return VectorOf(LLVMIntTypeInContext(module_.context(), bits), lanes);
}

Type Ir::TypeOf(DType dtype, int64_t lanes) const {
  return dtype == DType::kBool ? IntType(1, lanes) : StoredType(dtype, lanes);
}

Type Ir::StoredType(DType dtype, int64_t lanes) const {
  if (dtype == DType::kFloat32) return VectorOf(LLVMFloatTypeInContext(module_.context()), lanes);
  if (dtype == DType::kFloat64) return VectorOf(LLVMDoubleTypeInContext(module_.context()), lanes);
  return IntType(8 * SizeOf(dtype), lanes);
}

Val Ir::Int(Type type, int64_t value) {
  const unsigned bits = LLVMGetIntTypeWidth(ElementOf(type));
  const uint64_t mask = bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
  return Splat(LLVMConstInt(ElementOf(type), value & mask, 0), LanesOfType(type));
}

Val Ir::Real(Type type, double value) {
  return Splat(LLVMConstReal(ElementOf(type), value), LanesOfType(type));
}

Val Ir::FromBits(DType dtype, int64_t bits) {
  return Bitcast(Int(IntType(dtype == DType::kBool ? 1 : 8 * SizeOf(dtype)), bits), TypeOf(dtype));
}

Val Ir::ConstantData(std::span<const std::byte> bytes, int64_t alignment) {
  const Val data = LLVMConstStringInContext2(
      module_.context(), reinterpret_cast<const char*>(bytes.data()), bytes.size(), 1);
  const Val global = LLVMAddGlobal(module_.get(), LLVMTypeOf(data), "data");
  LLVMSetInitializer(global, data);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, alignment);
  return global;
}

Val Ir::Resize(Val integer, int64_t bits, bool is_signed) {
  return LLVMBuildIntCast2(builder(), integer, IntType(bits, LanesOf(integer)), is_signed, "");
}

Val Ir::Splat(Val scalar, int64_t lanes) {
  if (lanes == kScalar) return scalar;
  if (LLVMIsConstant(scalar) != 0) return LLVMConstVector(Vals(lanes, scalar).data(), lanes);
  const Val empty = LLVMGetPoison(VectorOf(LLVMTypeOf(scalar), lanes));
  return Shuffle(LLVMBuildInsertElement(builder(), empty, scalar, Index(0), ""), empty,
                 Ints(lanes, 0));
}

Val Ir::FromLanes(const Vals& scalars) {
  Val vector = LLVMGetPoison(VectorOf(LLVMTypeOf(scalars[0]), std::ssize(scalars)));
  for (int64_t i = 0; i < std::ssize(scalars); ++i) {
    vector = LLVMBuildInsertElement(builder(), vector, scalars[i], Index(i), "");
  }
  return vector;
}

Val Ir::Shuffle(Val a, Val b, const Ints& positions) {
  Vals mask;
  for (const int64_t position : positions) mask.push_back(Int(IntType(32), position));
  return LLVMBuildShuffleVector(builder(), a, b, LLVMConstVector(mask.data(), mask.size()), "");
}

Val Ir::Interleave(Vals parts) {
  const int64_t count = std::ssize(parts);
  const int64_t lanes = LanesOf(parts[0]);
  Ints positions = Range(count * lanes);
  // A splat is read from the one lane that it repeats. With AVX-512, LLVM 19 crashes on four splats
  // that are interleaved at two widths.
  std::vector<bool> is_splat;
  for (Val& part : parts) {
    is_splat.push_back(IsSplat(part));
    if (is_splat.back()) part = LLVMGetOperand(part, 0);
  }
  for (int64_t& position : positions)
    position = position % count * lanes + (is_splat[position % count] ? 0 : position / count);
  parts.resize(4, LLVMGetPoison(LLVMTypeOf(parts[0])));
  const Val low = Shuffle(parts[0], parts[1], Range(2 * lanes));
  return Shuffle(low, Shuffle(parts[2], parts[3], Range(2 * lanes)), positions);
}

Val Ir::AtStart(const std::function<Val()>& make) {
  const LLVMBasicBlockRef current = LLVMGetInsertBlock(builder());
  LLVMPositionBuilderBefore(builder(), LLVMGetLastInstruction(LLVMGetEntryBasicBlock(function_)));
  const Val made = make();
  MoveTo(current);
  return made;
}

Val Ir::Allocate(Type type, int64_t count) {
  return AtStart([&] {
    const Val address =
        LLVMBuildAlloca(builder(), count == 1 ? type : LLVMArrayType2(type, count), "");
    // SROA in LLVM 22 joins short vectors before they are defined, if they were stored out of order
    // (llvm-project #189680). It joins none where there is any use but a load or a store.
    if (LLVM_VERSION_MAJOR == 22 && !target().is_source)
      Intrinsic("llvm.lifetime.start", {address});
    return address;
  });
}

Val Ir::WordAt(int64_t position, Type type) {
  return AtStart([&] {
    return LoadInvariant(type, Address(LLVMGetLastParam(function_), IntType(64), Index(position)));
  });
}

Val Ir::Lookup(int64_t value) {
  return IsGeneral() ? WordAt(record_->Add(value), IntType(64)) : Index(value);
}

Val Ir::Size(int64_t value) {
  return value >= -cost::kMaxConstantSize && value <= cost::kMaxConstantSize ? Index(value)
                                                                             : Lookup(value);
}

Val Ir::SizeLike(Val like, int64_t value) {
  const unsigned bits = LLVMGetIntTypeWidth(ElementOf(LLVMTypeOf(like)));
  return Splat(Resize(Size(value), bits, true), LanesOf(like));
}

Val Ir::AddressOf(const Record& record) { return WordAt(record_->AddLink(record), PointerType()); }

Val Ir::Address(Val base, Type element, Val offset) {
  return LLVMBuildGEP2(builder(), element, base, &offset, 1, "");
}

// Borrowed arrays promise little alignment, and unaligned instructions cost nothing extra. But a
// microcontroller would load such a float by way of its integer registers.
unsigned Ir::AlignmentOf(Type type) const {
  const LLVMTypeKind kind = LLVMGetTypeKind(ElementOf(type));
  const bool is_real = kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
  return target().is_microcontroller && is_real ? 4 : 1;
}

Val Ir::Load(Type type, Val address) {
  const Val load = LLVMBuildLoad2(builder(), type, address, "");
  LLVMSetAlignment(load, AlignmentOf(type));
  return load;
}

Val Ir::LoadInvariant(Type type, Val address) {
  const Val load = Load(type, address);
  const LLVMContextRef context = module_.context();
  LLVMSetMetadata(load, LLVMGetMDKindIDInContext(context, "invariant.load", 14),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, nullptr, 0)));
  return load;
}

void Ir::Store(Val value, Val address) {
  LLVMSetAlignment(LLVMBuildStore(builder(), value, address), AlignmentOf(LLVMTypeOf(value)));
}

Vals Ir::Unaligned(Vals args, int address) {
  // From LLVM 22 on, the alignment is an attribute of the address, and 1 when that is absent.
  if (LLVM_VERSION_MAJOR < 22) args.insert(args.begin() + address + 1, Int(IntType(32), 1));
  return args;
}

Val Ir::Load(Type type, Val address, Val mask) {
  if (mask == nullptr) return Load(type, address);
  return Intrinsic("llvm.masked.load", Unaligned({address, mask, LLVMConstNull(type)}, 0),
                   {type, PointerType()});
}

void Ir::Store(Val value, Val address, Val mask) {
  if (mask == nullptr) return Store(value, address);
  Intrinsic("llvm.masked.store", Unaligned({value, address, mask}, 1),
            {LLVMTypeOf(value), PointerType()});
}

Val Ir::MaskOf(Val count, int64_t lanes) {
  Vals numbers;
  for (int64_t lane = 0; lane < lanes; ++lane) numbers.push_back(Int(IntType(32), lane));
  return Compare(LLVMIntSLT, LLVMConstVector(numbers.data(), lanes),
                 Splat(Resize(count, 32, true), lanes));
}

Val Ir::FromStored(DType dtype, Val stored) {
  return dtype == DType::kBool ? Compare(LLVMIntNE, stored, IntLike(stored, 0)) : stored;
}

void Ir::StoreElements(DType dtype, Val value, Val address, Val mask) {
  Store(dtype == DType::kBool ? Resize(value, 8, false) : value, address, mask);
}

// A caller's result may start anywhere, and these instructions fault unless they are aligned.
void Ir::StoreNonTemporal(DType dtype, Val value, Val address) {
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  const auto plain = [&] { StoreElements(dtype, value, address); };
  const auto bypassing = [&] {
    plain();
    const Val store = LLVMGetLastInstruction(LLVMGetInsertBlock(builder()));
    const LLVMContextRef context = module_.context();
    LLVMMetadataRef one = LLVMValueAsMetadata(Int(IntType(32), 1));
    LLVMSetAlignment(store, kLine);
    LLVMSetMetadata(store, LLVMGetMDKindIDInContext(context, "nontemporal", 11),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &one, 1)));
  };
  const Val phase = WithInt(LLVMAnd, Cast(LLVMPtrToInt, address, IntType(64)), kLine - 1);
  If(Compare(LLVMIntEQ, phase, Index(0)), bypassing, plain);
}

void Ir::CopyBytes(Val to, Val from, int64_t bytes) {
  constexpr int64_t kMaxBytesInRegisters = 16 * cost::kTinyElements;
  LLVMBuildMemCpy(builder(), to, 1, from, 1,
                  bytes <= kMaxBytesInRegisters ? Index(bytes) : Lookup(bytes));
}

Val Ir::PointerList(const Vals& pointers) {
  if (pointer_list_ == nullptr || pointers.size() > pointer_list_size_) {
    pointer_list_size_ = std::max<size_t>(2 * pointers.size(), 8);
    pointer_list_ = Allocate(PointerType(), static_cast<int64_t>(pointer_list_size_));
  }
  for (int64_t i = 0; i < std::ssize(pointers); ++i) {
    Store(pointers[i], Address(pointer_list_, PointerType(), Index(i)));
  }
  return pointer_list_;
}

Val Ir::Intrinsic(std::string_view name, Vals args, std::vector<Type> overloads) {
  if (overloads.empty()) overloads = {LLVMTypeOf(args[0])};
  const Val callee =
      LLVMGetIntrinsicDeclaration(module_.get(), LLVMLookupIntrinsicID(name.data(), name.size()),
                                  overloads.data(), overloads.size());
  return Call(callee, std::move(args), LLVMGetReturnType(LLVMGlobalGetValueType(callee)));
}

Val Ir::OnBits(std::string_view name, Vals args, std::vector<Type> overloads) {
  const Val callee =
      LLVMGetIntrinsicDeclaration(module_.get(), LLVMLookupIntrinsicID(name.data(), name.size()),
                                  overloads.data(), overloads.size());
  for (size_t i = 0; i < args.size(); ++i)
    args[i] = Bitcast(args[i], LLVMTypeOf(LLVMGetParam(callee, i)));
  return Call(callee, std::move(args), LLVMGetReturnType(LLVMGlobalGetValueType(callee)));
}

Val Ir::Call(Val callee, Vals args, Type result) {
  if (result == nullptr) result = LLVMVoidTypeInContext(module_.context());
  if (const Record* record = module_.records().Of(callee))
    return CallRecord(AddressOf(*record), std::move(args), result);
  return LLVMBuildCall2(builder(), SignatureOf(args, result), callee, args.data(), args.size(), "");
}

Val Ir::CallRecord(Val record, Vals args, Type result) {
  args.push_back(record);
  return Call(LoadInvariant(PointerType(), record), std::move(args), result);
}

Val Ir::CallPure(const std::string& name, const Vals& args, Type result) {
  if (result == nullptr) result = LLVMTypeOf(args[0]);
  Val callee = LLVMGetNamedFunction(module_.get(), name.c_str());
  if (callee == nullptr) {
    callee = LLVMAddFunction(module_.get(), name.c_str(), SignatureOf(args, result));
    MarkPure(callee);  // Nothing reads the errno that it may set.
  }
  return Call(callee, args, result);
}

Val Ir::CallRuntime(const std::string& symbol, const Vals& args, Type result) {
  if (result == nullptr) result = LLVMVoidTypeInContext(module_.context());
  Val callee = LLVMGetNamedFunction(module_.get(), symbol.c_str());
  if (callee == nullptr) {
    callee = LLVMAddFunction(module_.get(), symbol.c_str(), SignatureOf(args, result));
    AddAttribute(callee, "nounwind");
    AddAttribute(callee, "nonlazybind");  // Straight through the table of addresses, with no stub.
  }
  return Call(callee, args, result);
}

void Ir::NameScope(std::string_view text) {
  if (target().is_source)
    CallRuntime(std::string(kScopeSymbol), {ConstantData(std::as_bytes(std::span(text)))});
}

LLVMBasicBlockRef Ir::NewBlock() {
  return LLVMAppendBasicBlockInContext(module_.context(), function_, "");
}

void Ir::If(Val test, const std::function<void()>& then, const std::function<void()>& otherwise) {
  const LLVMBasicBlockRef body = NewBlock();
  const LLVMBasicBlockRef other = otherwise ? NewBlock() : nullptr;
  const LLVMBasicBlockRef after = NewBlock();
  Branch(test, body, otherwise ? other : after);
  MoveTo(body);
  then();
  Jump(after);
  if (otherwise) {
    MoveTo(other);
    otherwise();
    Jump(after);
  }
  MoveTo(after);
}

Val Ir::Choose(Val test, const std::function<Val()>& likely,
               const std::function<Val()>& otherwise) {
  LLVMBasicBlockRef sides[] = {NewBlock(), NewBlock()};
  const LLVMBasicBlockRef after = NewBlock();
  const LLVMContextRef context = module_.context();
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context, "branch_weights", 14),
                               LLVMValueAsMetadata(Int(IntType(32), 1000)),
                               LLVMValueAsMetadata(Int(IntType(32), 1))};
  LLVMSetMetadata(LLVMBuildCondBr(builder(), test, sides[0], sides[1]),
                  LLVMGetMDKindIDInContext(context, "prof", 4),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights, 3)));
  Val values[2];
  for (const int side : {0, 1}) {
    MoveTo(sides[side]);
    values[side] = side == 0 ? likely() : otherwise();
    sides[side] = LLVMGetInsertBlock(builder());
    Jump(after);
  }
  MoveTo(after);
  const Val chosen = LLVMBuildPhi(builder(), LLVMTypeOf(values[0]), "");
  LLVMAddIncoming(chosen, values, sides, 2);
  return chosen;
}

void Ir::ReturnIf(Val test, Val value) {
  const LLVMBasicBlockRef leave = NewBlock();
  const LLVMBasicBlockRef stay = NewBlock();
  Branch(test, leave, stay);
  MoveTo(leave);
  Return(value);
  MoveTo(stay);
}

void Ir::While(const std::function<Val()>& test, const std::function<void()>& body) {
  const LLVMBasicBlockRef head = NewBlock();
  Jump(head);
  MoveTo(head);
  const Val goes_on = test();
  const LLVMBasicBlockRef inside = NewBlock();
  const LLVMBasicBlockRef after = NewBlock();
  Branch(goes_on, inside, after);
  MoveTo(inside);
  body();
  Jump(head);
  MoveTo(after);
}

void Ir::For(Val begin, Val end, Val step, const std::function<void(Val)>& body) {
  if (LLVMIsConstant(begin) != 0 && LLVMIsConstant(end) != 0) {
    const int64_t length = LLVMConstIntGetSExtValue(end) - LLVMConstIntGetSExtValue(begin);
    if (length <= 0) return;
    if (LLVMIsConstant(step) != 0 && length <= LLVMConstIntGetSExtValue(step)) return body(begin);
  }
  const LLVMBasicBlockRef head = NewBlock();
  const LLVMBasicBlockRef after = NewBlock();
  LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(builder()), nullptr};
  Branch(Compare(LLVMIntSLT, begin, end), head, after);
  MoveTo(head);
  const Val counter = LLVMBuildPhi(builder(), IntType(64), "");
  body(counter);
  Val counts[] = {begin, LLVMBuildNSWAdd(builder(), counter, step, "")};
  from[1] = LLVMGetInsertBlock(builder());
  LLVMAddIncoming(counter, counts, from, 2);
  Branch(Compare(LLVMIntSLT, counts[1], end), head, after);
  MoveTo(after);
}

}  // namespace tenzr::backend::cpu
