// SPDX-License-Identifier: Apache-2.0
// Spells LLVM's instructions in C, with no undefined behaviour and nothing for a compiler to warn
// of.

#include "backend/cpu/codegen/c_terms.h"

#include <charconv>
#include <cmath>
#include <map>

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

Type LaneType(Type type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

int64_t WidthOf(Type scalar) {
  const LLVMTypeKind kind = LLVMGetTypeKind(scalar);
  return kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(scalar)
         : kind == LLVMFloatTypeKind ? 32
                                     : 64;
}

bool IsReal(Type scalar) {
  return LLVMGetTypeKind(scalar) == LLVMFloatTypeKind ||
         LLVMGetTypeKind(scalar) == LLVMDoubleTypeKind;
}

// A complex128 is an integer of 128 bits, which is only ever moved. It takes two terms.
int64_t PartsOf(Type type) { return WidthOf(LaneType(type)) == 128 ? 2 : 1; }
Type TermType(Type type) {
  return PartsOf(type) == 2 ? LLVMInt64TypeInContext(LLVMGetTypeContext(type)) : LaneType(type);
}
int64_t NumTerms(Type type) {
  return PartsOf(type) * (type == LaneType(type) ? 1 : LLVMGetVectorSize(type));
}

Type IntegerLike(Type scalar) {
  return LLVMIntTypeInContext(LLVMGetTypeContext(scalar), WidthOf(scalar));
}

std::string NameOf(Val value) {
  size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

[[noreturn]] void FailToPrint(Val value) {
  Fail("C source cannot hold {}; choose another target",
       TakeMessage(LLVMPrintValueToString(value)));
}

std::string RealText(Val constant) {
  LLVMBool loses = 0;
  const double value = LLVMConstRealGetDouble(constant, &loses);
  const bool is_single = WidthOf(LLVMTypeOf(constant)) == 32;
  if (!std::isfinite(value)) {
    const Val bits = LLVMConstBitCast(constant, IntegerLike(LLVMTypeOf(constant)));
    return Format("real{}_({}u)", is_single ? 32 : 64, uint64_t{LLVMConstIntGetZExtValue(bits)});
  }
  char digits[32];
  char* end = is_single ? std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr
                        : std::to_chars(digits, std::end(digits), value).ptr;
  std::string text(digits, end);
  text += Format("{}{}", text.find_first_of(".e") == std::string::npos ? ".0" : "",
                 is_single ? "f" : "");
  return std::signbit(value) ? "(" + text + ")" : text;
}

// Operand `position`, as a signed number.
std::string Signed(int position, int64_t bits) {
  return bits == 1 ? Format("-(int)${}", position) : Format("(int{}_t)${}", bits, position);
}

// Arithmetic on a narrow type gives an int.
std::string Wrapped(const std::string& pattern, int64_t bits) {
  return bits == 1   ? Format("({}) & 1", pattern)
         : bits < 32 ? Format("(uint{}_t)({})", bits, pattern)
                     : pattern;
}

std::string RealComparison(LLVMRealPredicate how) {
  // By the predicate's number, whose bits say: equal, greater, less, unordered.
  constexpr const char* kOrdered[] = {"0",
                                      "$0 == $1",
                                      "$0 > $1",
                                      "$0 >= $1",
                                      "$0 < $1",
                                      "$0 <= $1",
                                      "$0 < $1 || $0 > $1",
                                      "$0 == $0 && $1 == $1"};
  return how == LLVMRealUNE ? "$0 != $1"
         : how < 8          ? kOrdered[how]
                            : Format("!({})", kOrdered[15 - how]);
}

std::string IntegerComparison(LLVMIntPredicate how, Type type) {
  constexpr const char* kSigns[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
  const char* sign = kSigns[how - LLVMIntEQ];
  if (how < LLVMIntSGT) return Format("$0 {} $1", sign);
  return Format("{} {} {}", Signed(0, WidthOf(type)), sign, Signed(1, WidthOf(type)));
}

// For one lane. Empty if it is none of these.
std::string IntrinsicPattern(std::string_view name, Type type) {
  const int64_t bits = WidthOf(type);
  const std::string a = Signed(0, bits), b = Signed(1, bits), f = bits == 32 ? "f" : "";
  if (name == "fmuladd") return "$0 * $1 + $2";
  if (name == "fma") return "fma" + f + "($0, $1, $2)";
  if (name == "copysign") return "copysign" + f + "($0, $1)";
  if (IsReal(type)) return Format("{}{}($0)", name, f);
  const std::map<std::string_view, std::string> patterns = {
      {"umin", "$0 < $1 ? $0 : $1"},
      {"umax", "$0 > $1 ? $0 : $1"},
      {"smin", Format("{} < {} ? $0 : $1", a, b)},
      {"smax", Format("{} > {} ? $0 : $1", a, b)},
      {"abs", Format("{} < 0 ? ({})(0u - $0) : $0", a, CTypeOf(type))},
      {"ctpop", Format("({})count_ones_($0)", CTypeOf(type))},
      {"ctlz", Format("({})({}u - bit_length_($0))", CTypeOf(type), bits)},
      {"cttz", Format("({0})count_ones_(({0})(~$0 & ($0 - 1u)))", CTypeOf(type))}};
  return patterns.contains(name) ? patterns.at(name) : "";
}

}  // namespace

const std::string& CNames::Of(Val global) {
  const auto [entry, is_new] = names.try_emplace(global, NameOf(global));
  if (!is_new || LLVMIsDeclaration(global) != 0) return entry->second;
  if (LLVMIsAGlobalVariable(global) != nullptr) data.push_back(global);
  std::string& name = entry->second;
  std::erase_if(name, [](char c) { return !(c >= 'a' && c <= 'z') && c != '_'; });
  return name += Format("_{}_", names.size());
}

std::string CTypeOf(Type scalar) {
  if (LLVMGetTypeKind(scalar) == LLVMVoidTypeKind) return "";
  if (LLVMGetTypeKind(scalar) == LLVMPointerTypeKind) return "char*";
  if (IsReal(scalar)) return WidthOf(scalar) == 32 ? "float" : "double";
  return WidthOf(scalar) == 1
             ? "int"
             : Format("uint{}_t", std::max<uint64_t>(std::bit_ceil<uint64_t>(WidthOf(scalar)), 8));
}

CTerms::CTerms(Val function, const Lines& parameters, CNames& names) : names_(names) {
  for (unsigned i = 0; i < LLVMCountParams(function); ++i)
    lanes_[LLVMGetParam(function, i)] = {Add(Term::kAtom, "", parameters[i])};
  for (const BasicBlock block : InReversePostOrder(function)) {
    block_ = block;
    for (Val i = LLVMGetFirstInstruction(block); i != LLVMGetBasicBlockTerminator(block);
         i = LLVMGetNextInstruction(i)) {
      Ids lanes = Translate(i, LLVMGetInstructionOpcode(i));
      lanes_[i] = std::move(lanes);
    }
  }
  FindUses(function);
}

CTerms::Id CTerms::Add(Term::Kind kind, std::string type, std::string pattern, Ids operands) {
  const auto id = static_cast<Id>(terms_.size());
  // A constant expression may be met in any block.
  if (kind == Term::kPure && block_ == nullptr) kind = Term::kAtom;
  terms_.push_back(
      {kind, std::move(type), std::move(pattern), std::move(operands), block_, scope_});
  if (kind > Term::kPhi) by_block_[block_].push_back(id);
  return id;
}

CTerms::Id CTerms::Pure(Type type, std::string pattern, Ids operands) {
  return Add(Term::kPure, CTypeOf(type), std::move(pattern), std::move(operands));
}

const CTerms::Ids& CTerms::LanesOf(Val value) {
  if (const auto found = lanes_.find(value); found != lanes_.end()) return found->second;
  const BasicBlock block = std::exchange(block_, nullptr);
  Ids lanes = Constant(value);
  block_ = block;
  return lanes_[value] = std::move(lanes);
}

CTerms::Ids CTerms::Constant(Val value) {
  const Type type = LLVMTypeOf(value);
  const auto atom = [&](std::string text) { return Add(Term::kAtom, "", std::move(text)); };
  if (LLVMIsAConstantExpr(value) != nullptr) return Translate(value, LLVMGetConstOpcode(value));
  if (LLVMIsAGlobalVariable(value) != nullptr) return {atom(Format("(char*){}", names_.Of(value)))};
  if (LLVMIsUndef(value) != 0) return LanesOf(LLVMConstNull(type));
  if (type != LaneType(type)) {
    Ids lanes;
    for (unsigned i = 0; i < LLVMGetVectorSize(type); ++i)
      lanes = Join(lanes, LanesOf(LLVMGetAggregateElement(value, i)));
    return lanes;
  }
  if (IsReal(type)) return {atom(RealText(value))};
  if (LLVMIsAConstantPointerNull(value) != nullptr) return {atom("(char*)0")};
  if (LLVMIsAConstantInt(value) == nullptr) FailToPrint(value);
  if (PartsOf(type) == 2) {
    const std::string text = TakeMessage(LLVMPrintValueToString(value));  // As in "i128 -5".
    unsigned __int128 bits = 0;
    for (const char c : text.substr(text.find_first_of("0123456789", 4)))
      bits = 10 * bits + (c - '0');
    if (text.find('-') != std::string::npos) bits = -bits;
    return {atom(Format("UINT64_C({})", static_cast<uint64_t>(bits))),
            atom(Format("UINT64_C({})", static_cast<uint64_t>(bits >> 64)))};
  }
  const uint64_t bits = LLVMConstIntGetZExtValue(value);
  if (WidthOf(type) < 32) return {atom(std::to_string(bits))};
  return {atom(Format(WidthOf(type) == 64 && bits > UINT32_MAX ? "UINT64_C({})" : "{}u", bits))};
}

CTerms::Id CTerms::Arithmetic(Val value, LLVMOpcode op, const Ids& operands) {
  const Type type = TermType(LLVMTypeOf(value)),
             from = TermType(LLVMTypeOf(LLVMGetOperand(value, 0)));
  const int64_t bits = WidthOf(type);
  const std::string own = CTypeOf(type), a = Signed(0, WidthOf(from)), b = Signed(1, WidthOf(from));
  // A short constant must be as wide as the type, and a count that is too large gives a result
  // that a select then drops.
  const bool has_constant_first = terms_[operands[0]].kind == Term::kAtom;
  const std::string shifted =
      has_constant_first || bits < 32 ? Format("(uint{}_t)$0", std::max<int64_t>(bits, 32)) : "$0";
  const std::string count =
      terms_[operands.back()].kind == Term::kAtom ? "$1" : Format("($1 & {})", bits - 1);
  const auto pattern = [&]() -> std::string {
    // clang-format off
    switch (op) {
      case LLVMFNeg: return "-$0";
      case LLVMFAdd: return "$0 + $1";
      case LLVMFSub: return "$0 - $1";
      case LLVMFMul: return "$0 * $1";
      case LLVMFDiv: return "$0 / $1";
      case LLVMAdd: return Wrapped("$0 + $1", bits);
      case LLVMSub: return Wrapped("$0 - $1", bits);
      case LLVMMul: return Wrapped(bits < 32 ? "1u * $0 * $1" : "$0 * $1", bits);
      case LLVMUDiv: return "$0 / $1";
      case LLVMURem: return "$0 % $1";
      case LLVMSDiv: return Format("({})({} / {})", own, a, b);
      case LLVMSRem: return Format("({})({} % {})", own, a, b);
      case LLVMShl: return Wrapped(shifted + " << " + count, bits);
      case LLVMLShr: return Wrapped(shifted + " >> " + count, bits);
      case LLVMAShr: return Format("({})({} >> {})", own, a, count);
      case LLVMAnd: return "$0 & $1";
      case LLVMOr: return "$0 | $1";
      case LLVMXor: return "$0 ^ $1";
      case LLVMICmp: return IntegerComparison(LLVMGetICmpPredicate(value), from);
      case LLVMFCmp: return RealComparison(LLVMGetFCmpPredicate(value));
      // Where the operands are short constants, the result must still have the whole width.
      case LLVMSelect: return bits == 64 && !IsReal(type) && terms_[operands[1]].kind == Term::kAtom ? Format("$0 ? ({})$1 : $2", own) : "$0 ? $1 : $2";
      case LLVMTrunc: return bits == 1 ? "(int)($0 & 1)" : Format("({})$0", own);
      case LLVMSExt: case LLVMSIToFP: return Format("({}){}", own, a);
      case LLVMFPToSI: return Format("({})(int{}_t)$0", own, bits);
      case LLVMPtrToInt: return Format("({})(uintptr_t)$0", own);
      case LLVMZExt: case LLVMUIToFP: case LLVMFPToUI: case LLVMFPExt: case LLVMFPTrunc: return Format("({})$0", own);
      default: FailToPrint(value);
    }
    // clang-format on
  };
  if (PartsOf(LLVMTypeOf(value)) + PartsOf(LLVMTypeOf(LLVMGetOperand(value, 0))) > 2 &&
      op != LLVMSelect)
    FailToPrint(value);
  return Pure(type, pattern(), operands);
}

CTerms::Ids CTerms::Reinterpreted(const Ids& lanes, Type from, Type to) {
  const Type source = TermType(from), target = TermType(to), integer = IntegerLike(target);
  if (source == target) return lanes;
  const int64_t narrow = WidthOf(source), wide = WidthOf(target);
  Ids bits = lanes, result;
  for (Id& lane : bits) {
    if (IsReal(source)) lane = Pure(IntegerLike(source), Format("bits{}_($0)", narrow), {lane});
  }
  for (int64_t start = 0; start < NumTerms(to) * wide; start += wide) {
    Id lane = bits[start / narrow];
    if (wide < narrow)
      lane = Pure(
          integer,
          Format("({})(($0 >> {}){})", CTypeOf(integer), start % narrow, wide == 1 ? " & 1" : ""),
          {lane});
    for (int64_t shift = narrow; shift < wide; shift += narrow)
      lane = Pure(integer, Format("({0})($0 | ({0})$1 << {1})", CTypeOf(integer), shift),
                  {lane, bits[(start + shift) / narrow]});
    result.push_back(IsReal(target) ? Pure(target, Format("real{}_($0)", wide), {lane}) : lane);
  }
  return result;
}

// Floats have their natural alignment. An integer may stand for several narrower elements.
CTerms::Ids CTerms::Loaded(Type type, Id address) {
  const Type part = TermType(type);
  const bool is_pointer = LLVMGetTypeKind(part) == LLVMPointerTypeKind;
  Ids lanes;
  for (int64_t i = 0; i < NumTerms(type); ++i) {
    const std::string place = i == 0 ? "$0" : Format("$0 + {}", i * WidthOf(part) / 8);
    const std::string how =
        is_pointer ? "pointer_at_" : Format(IsReal(part) ? "F{}_" : "load{}_", WidthOf(part));
    lanes.push_back(Add(Term::kLoad, CTypeOf(part), Format("{}({})", how, place), {address}));
  }
  return lanes;
}

void CTerms::Store(Val value, Id address) {
  const Type part = TermType(LLVMTypeOf(value));
  const Ids lanes = LanesOf(value);
  for (int64_t i = 0; i < std::ssize(lanes); ++i) {
    const std::string place = i == 0 ? "$0" : Format("$0 + {}", i * WidthOf(part) / 8);
    const std::string pattern =
        LLVMGetTypeKind(part) == LLVMPointerTypeKind
            ? Format("set_pointer_({}, $1)", place)
            : Format(IsReal(part) ? "F{}_({}) = $1" : "store{}_({}, $1)", WidthOf(part), place);
    Add(Term::kEffect, "", pattern, {address, lanes[i]});
  }
}

CTerms::Ids CTerms::Called(Val call) {
  const Val callee = LLVMGetCalledValue(call);
  const Type type = LLVMTypeOf(call);
  const std::string name = NameOf(callee);
  if (name == kScopeSymbol) {
    const Val text = LLVMGetInitializer(LLVMGetOperand(call, 0));
    size_t length = 0;
    const char* bytes = LLVMIsNull(text) != 0 ? "" : LLVMGetAsString(text, &length);
    scope_ = std::string(bytes, length);
    return {};
  }
  if (name.starts_with("llvm.prefetch") || name.starts_with("llvm.lifetime") ||
      name.starts_with("llvm.experimental.noalias"))
    return {};
  std::vector<Ids> args;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i)
    args.push_back(LanesOf(LLVMGetOperand(call, i)));
  if (name.starts_with("llvm.memcpy"))
    return {
        Add(Term::kEffect, "", "memcpy($0, $1, (size_t)$2)", {args[0][0], args[1][0], args[2][0]})};
  if (name.starts_with("llvm.vector.reduce.")) {
    Id total = args[0][0];
    for (const Id lane : Part(args[0], 1))
      total = Pure(type, name.find(".and.") != std::string::npos ? "$0 & $1" : "$0 | $1",
                   {total, lane});
    return {total};
  }
  const bool is_intrinsic = name.starts_with("llvm.");
  std::string pattern;
  if (is_intrinsic) {
    pattern = IntrinsicPattern(name.substr(5, name.find('.', 5) - 5), LaneType(type));
    if (pattern.empty()) FailToPrint(call);
  } else {
    for (size_t i = 0; i < args.size(); ++i) pattern += Format("{}${}", i > 0 ? ", " : "", i);
    pattern = Format("{}({})", names_.Of(callee), pattern);
    if (LLVMIsDeclaration(callee) == 0) callees_.push_back(callee);
  }
  Ids lanes;
  for (int64_t lane = 0; lane < NumTerms(type); ++lane) {
    Ids operands;
    for (const Ids& arg : args) operands.push_back(arg[arg.size() > 1 ? lane : 0]);
    lanes.push_back(Add(LLVMIsDeclaration(callee) != 0 ? Term::kPure : Term::kEffect,
                        CTypeOf(LaneType(type)), pattern, operands));
  }
  return lanes;
}

CTerms::Ids CTerms::Translate(Val value, LLVMOpcode op) {
  const Type type = LLVMTypeOf(value);
  const auto operand = [&](unsigned i) { return LanesOf(LLVMGetOperand(value, i)); };
  const auto position = [&](unsigned i) {
    if (LLVMIsAConstantInt(LLVMGetOperand(value, i)) == nullptr) FailToPrint(value);
    return static_cast<int64_t>(LLVMConstIntGetZExtValue(LLVMGetOperand(value, i))) * PartsOf(type);
  };
  const auto bytes = [&](Type of) {
    return static_cast<int64_t>(LLVMABISizeOfType(names_.layout, of));
  };
  Ids lanes;
  switch (op) {
    case LLVMPHI:
      for (int64_t lane = 0; lane < NumTerms(type); ++lane)
        phis_[lanes.emplace_back(Add(Term::kPhi, CTypeOf(TermType(type)), ""))] = {value, lane};
      return lanes;
    case LLVMAlloca:
      terms_[lanes.emplace_back(Add(Term::kArray, "", ""))].length =
          bytes(LLVMGetAllocatedType(value)) / 8 + 1;
      return lanes;
    case LLVMLoad:
      return Loaded(type, operand(0)[0]);
    case LLVMStore:
      Store(LLVMGetOperand(value, 0), operand(1)[0]);
      return {};
    case LLVMCall:
      return Called(value);
    case LLVMFence:
      return {};
    case LLVMFreeze:
      return operand(0);
    case LLVMBitCast:
      return Reinterpreted(operand(0), LLVMTypeOf(LLVMGetOperand(value, 0)), type);
    case LLVMExtractElement:
      return Part(operand(0), position(1), position(1) + PartsOf(type));
    case LLVMInsertElement:
      lanes = operand(0);
      std::ranges::copy(operand(1), lanes.begin() + position(2));
      return lanes;
    case LLVMShuffleVector: {
      const Ids both = Join(operand(0), operand(1));
      for (unsigned i = 0; i < LLVMGetNumMaskElements(value); ++i) {
        const int64_t first = std::max(LLVMGetMaskValue(value, i), 0) * PartsOf(type);
        lanes = Join(std::move(lanes), Part(both, first, first + PartsOf(type)));
      }
      return lanes;
    }
    case LLVMGetElementPtr: {
      if (LLVMGetNumOperands(value) != 2) FailToPrint(value);
      const Val index = LLVMGetOperand(value, 1);
      const int64_t size = bytes(LLVMGetGEPSourceElementType(value));
      if (LLVMIsAConstantInt(index) != nullptr)
        return {Pure(type, Format("$0 + {}", size * int64_t{LLVMConstIntGetSExtValue(index)}),
                     operand(0))};
      const std::string offset = Signed(1, WidthOf(LLVMTypeOf(index)));
      return {Pure(type, size == 1 ? "$0 + " + offset : Format("$0 + {} * {}", size, offset),
                   Join(operand(0), operand(1)))};
    }
    default:
      break;
  }
  std::vector<Ids> all;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i) all.push_back(operand(i));
  for (int64_t lane = 0; lane < NumTerms(type); ++lane) {
    Ids operands;
    for (const Ids& one : all) operands.push_back(one[lane * std::ssize(one) / NumTerms(type)]);
    lanes.push_back(Arithmetic(value, op, operands));
  }
  return lanes;
}

}  // namespace tenzr::backend::cpu
