// SPDX-License-Identifier: Apache-2.0
// Writes down a function as words. Printing it would take ten times as long.

#include "backend/cpu/codegen/fingerprint.h"

#include <bit>
#include <cmath>
#include <memory_resource>

namespace tenzr::backend::cpu {

class Fingerprints::Writer {
 public:
  Writer(Fingerprints& all, LLVMValueRef function) : all_(all), function_(function) {}

  Fingerprint Run() && {
    const Target& target = all_.module_.target();
    for (const std::string& text : {target.triple, target.cpu, target.features}) AddText(text);
    AddType(LLVMGlobalGetValueType(function_));
    AddAttributes(LLVMAttributeFunctionIndex);
    for (unsigned i = 0; i < LLVMCountParams(function_); ++i) {
      AddObject(LLVMGetParam(function_, i));
      AddAttributes(i + 1);
    }
    for (auto block = LLVMGetFirstBasicBlock(function_); block != nullptr;
         block = LLVMGetNextBasicBlock(block)) {
      AddObject(LLVMBasicBlockAsValue(block));
      for (auto i = LLVMGetFirstInstruction(block); i != nullptr; i = LLVMGetNextInstruction(i))
        AddInstruction(i);
    }
    const std::string_view pieces[] = {
        {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(words_[0])}, texts_};
    return {DigestOf(pieces), instructions_};
  }

 private:
  void Add(uint64_t word) { words_.push_back(static_cast<uint32_t>(word)); }
  void AddLong(uint64_t word) {
    Add(word);
    Add(word >> 32);
  }
  void AddText(std::string_view text) {
    Add(text.size());
    texts_ += text;
  }
  // Objects are numbered as they are first met. Returns whether that is now.
  bool AddObject(const void* object) {
    const auto [entry, is_new] = numbers_.try_emplace(object, numbers_.size());
    Add(entry->second);
    return is_new;
  }
  template <class Handle>
  void AddPrinted(Handle object, char* (*print)(Handle)) {
    std::string& text = all_.texts_[object];
    if (text.empty()) text = TakeMessage(print(object));
    AddText(text);
  }
  void AddType(LLVMTypeRef type) {
    if (AddObject(type)) AddPrinted(type, LLVMPrintTypeToString);
  }

  void AddAttributes(LLVMAttributeIndex index) {
    std::vector<LLVMAttributeRef> attributes(LLVMGetAttributeCountAtIndex(function_, index));
    LLVMGetAttributesAtIndex(function_, index, attributes.data());
    Add(attributes.size());
    for (const LLVMAttributeRef attribute : attributes) {
      Add(LLVMGetEnumAttributeKind(attribute));
      AddLong(LLVMGetEnumAttributeValue(attribute));
    }
  }

  void AddOperand(LLVMValueRef value) {
    if (!AddObject(value)) return;
    const LLVMValueKind kind = LLVMGetValueKind(value);
    Add(kind);
    if (kind == LLVMInstructionValueKind || kind == LLVMBasicBlockValueKind) return;
    if (kind == LLVMGlobalVariableValueKind) {
      Add(LLVMGetAlignment(value));
      return AddOperand(LLVMGetInitializer(value));
    }
    if (kind != LLVMFunctionValueKind) return AddConstant(value, kind);
    size_t length = 0;
    const char* name = LLVMGetValueName2(value, &length);
    if (LLVMIsDeclaration(value) != 0) return AddText({name, length});
    const Fingerprint& callee = all_.Of(value);
    AddText({reinterpret_cast<const char*>(callee.digest.data()), callee.digest.size()});
    instructions_ += callee.instructions;
  }

  // Printing is exact for any constant, but slow.
  void AddConstant(LLVMValueRef value, LLVMValueKind kind) {
    const LLVMTypeRef type = LLVMTypeOf(value);
    AddType(type);
    if (kind == LLVMConstantAggregateZeroValueKind || kind == LLVMPoisonValueValueKind) return;
    if (kind == LLVMConstantDataVectorValueKind || kind == LLVMConstantVectorValueKind) {
      for (unsigned i = 0; i < LLVMGetVectorSize(type); ++i)
        AddOperand(LLVMGetAggregateElement(value, i));
      return;
    }
    const LLVMTypeKind form = LLVMGetTypeKind(type);
    if (kind == LLVMConstantIntValueKind && form == LLVMIntegerTypeKind &&
        LLVMGetIntTypeWidth(type) <= 64)
      return AddLong(LLVMConstIntGetZExtValue(value));
    if (kind == LLVMConstantFPValueKind && form != LLVMVectorTypeKind) {
      LLVMBool is_rounded = 0;
      const double real = LLVMConstRealGetDouble(value, &is_rounded);
      if (!std::isnan(real)) return AddLong(std::bit_cast<uint64_t>(real));
    }
    AddLong(UINT64_MAX);
    AddPrinted(value, LLVMPrintValueToString);
  }

  void AddInstruction(LLVMValueRef instruction) {
    ++instructions_;
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const int count = LLVMGetNumOperands(instruction);
    Add(opcode | LLVMHasMetadata(instruction) << 7 | count << 8);
    AddObject(instruction);
    AddType(LLVMTypeOf(instruction));
    for (int i = 0; i < count; ++i) AddOperand(LLVMGetOperand(instruction, i));
    AddDetails(instruction, opcode, count);
  }

  // What an instruction has besides its operands. One that is not listed cannot be trusted to have
  // nothing.
  void AddDetails(LLVMValueRef instruction, LLVMOpcode opcode, int count) {
    // The opcodes of branches differ between versions of LLVM.
    if (LLVMIsATerminatorInst(instruction) != nullptr && opcode != LLVMSwitch) return;
    // clang-format off
    switch (opcode) {
      case LLVMAlloca: return AddType(LLVMGetAllocatedType(instruction));
      case LLVMGetElementPtr: return AddType(LLVMGetGEPSourceElementType(instruction));
      case LLVMLoad: case LLVMStore: return Add(LLVMGetAlignment(instruction));
      case LLVMICmp: return Add(LLVMGetICmpPredicate(instruction));
      case LLVMFCmp: return Add(LLVMGetFCmpPredicate(instruction));
      case LLVMAdd: return Add(LLVMGetNSW(instruction));
      case LLVMShuffleVector:
        for (unsigned i = 0, n = LLVMGetNumMaskElements(instruction); i < n; ++i)
          Add(LLVMGetMaskValue(instruction, i));
        return;
      case LLVMPHI:
        for (int i = 0; i < count; ++i)
          AddObject(LLVMBasicBlockAsValue(LLVMGetIncomingBlock(instruction, i)));
        return;
      case LLVMCall: case LLVMSelect: case LLVMFreeze: case LLVMFence:
      case LLVMFNeg: case LLVMFAdd: case LLVMFSub: case LLVMFMul: case LLVMFDiv: case LLVMFRem:
      case LLVMSub: case LLVMMul: case LLVMUDiv: case LLVMSDiv: case LLVMURem: case LLVMSRem:
      case LLVMShl: case LLVMLShr: case LLVMAShr: case LLVMAnd: case LLVMOr: case LLVMXor:
      case LLVMTrunc: case LLVMZExt: case LLVMSExt: case LLVMFPToUI: case LLVMFPToSI:
      case LLVMUIToFP: case LLVMSIToFP: case LLVMFPTrunc: case LLVMFPExt: case LLVMPtrToInt:
      case LLVMIntToPtr: case LLVMBitCast: case LLVMExtractElement: case LLVMInsertElement:
        return;
      default: FailInLlvm("digest", TakeMessage(LLVMPrintValueToString(instruction)));
    }
    // clang-format on
  }

  Fingerprints& all_;
  LLVMValueRef function_;
  std::vector<uint32_t> words_;
  std::string texts_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<const void*, size_t> numbers_{1024, &memory_};
  int64_t instructions_ = 0;
};

const Fingerprints::Fingerprint& Fingerprints::Of(LLVMValueRef function) {
  if (const auto known = functions_.find(function); known != functions_.end()) return known->second;
  const Fingerprint fingerprint = Writer(*this, function).Run();
  return functions_[function] = fingerprint;
}

}  // namespace tenzr::backend::cpu
