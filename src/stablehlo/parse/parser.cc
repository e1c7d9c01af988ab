// SPDX-License-Identifier: Apache-2.0
// A recursive-descent parser for modules, functions, regions and operations.

#include "stablehlo/parse/parser.h"

#include "common/lists.h"
#include "common/resources.h"
#include "stablehlo/parse/types.h"
#include "stablehlo/parse/value_names.h"

namespace tenzr::stablehlo {
namespace {

using Kind = Token::Kind;

constexpr const char* kCapturedMark = "jax.const";

struct Argument {
  std::string_view name;
  DeclaredType type;
  bool is_captured = false;
};
using Arguments = std::vector<Argument>;

bool IsReturn(std::string_view name) {
  return name == "return" || name == "func.return" || name == "stablehlo.return";
}

class Parser {
 public:
  Parser(std::string_view text, void (*check_op)(std::string_view))
      : lexer_(text), check_op_(check_op) {}

  Module File() {
    while (!lexer_.At(Kind::kEnd)) {
      if (lexer_.At(Kind::kHash)) {
        Alias();
      } else if (lexer_.Accept("{-#")) {
        Metadata();
      } else if (!TakeModule() && !TakeFunction()) {
        lexer_.Unexpected("a module or a function");
      }
    }
    return std::move(module_);
  }

 private:
  // The file and its module.

  void SkipLine() {
    do {
      lexer_.SkipItem();
    } while (!lexer_.Peek().starts_line && !lexer_.At(Kind::kEnd) && !lexer_.At("}"));
  }

  void Alias() {
    const std::string_view name = lexer_.Next().text;
    lexer_.Expect("=");
    const Token first = lexer_.Peek();
    SkipLine();
    (first.text == "loc" ? module_.locations : aliases_)[name] = lexer_.Since(first);
  }

  void Metadata() {
    Dictionary sections;
    sections.Parse(lexer_, "#-}");
    Dictionary blobs = sections.Nested("dialect_resources").Nested("builtin");
    for (const auto& [name, blob] : blobs.entries()) module_.resources[name] = blob;
  }

  bool TakeModule() {
    Dictionary ignored;
    const bool is_generic = lexer_.Accept("\"builtin.module\"");
    if (is_generic) {
      OpenGenericHolder(ignored);
    } else if (lexer_.Accept("module") || lexer_.Accept("builtin.module")) {
      if (lexer_.At(Kind::kSymbol)) lexer_.Next();
      if (lexer_.Accept("attributes")) TakeAttributes(ignored);
    } else {
      return false;
    }
    lexer_.Expect("{");
    while (!lexer_.Accept("}")) {
      if (Unquoted(lexer_.Peek().text) == "sdy.mesh") {
        SkipLine();
      } else if (!TakeFunction()) {
        lexer_.Unexpected("a function or '}'");
      }
    }
    if (is_generic) CloseGenericHolder(ignored);
    SkipLocation();
    return true;
  }

  // A module or function in generic form is `"name"() <{...}> (REGION) {...} : () -> ()`.
  void OpenGenericHolder(Dictionary& attributes) {
    for (const char* token : {"(", ")"}) lexer_.Expect(token);
    TakeProperties(attributes);
    lexer_.Expect("(");
  }

  void CloseGenericHolder(Dictionary& attributes) {
    lexer_.Expect(")");
    TakeAttributes(attributes);
    for (const char* token : {":", "(", ")", "->", "(", ")"}) lexer_.Expect(token);
  }

  // Functions.

  bool TakeFunction() {
    if (Unquoted(lexer_.Peek().text) != "func.func") return false;
    values_ = {};
    const Token keyword = lexer_.Next();
    Function function = keyword.kind == Kind::kString ? GenericFunction(keyword) : PrettyFunction();
    SkipLocation();
    function.num_values = values_.size();
    const std::string_view name = function.name;
    if (!module_.functions.emplace(name, std::move(function)).second) {
      FailAt(name, "the function @{} is defined twice", Excerpt(name));
    }
    return true;
  }

  Function GenericFunction(const Token& keyword) {
    Dictionary attributes;
    OpenGenericHolder(attributes);
    Function function{.body = ParseRegion({})};
    CloseGenericHolder(attributes);
    if (!attributes.Find("sym_name")) FailAt(keyword.text, "the function has no sym_name");
    function.name = Unquoted(attributes.Text("sym_name"));
    function.is_public = attributes.Find("sym_visibility").value_or("") != "\"private\"";
    for (const Dictionary& argument : attributes.NestedList("arg_attrs")) {
      function.num_captured += argument.Find(kCapturedMark) ? 1 : 0;
    }
    return function;
  }

  Function PrettyFunction() {
    Function function{.is_public = !lexer_.Accept("private")};
    lexer_.Accept("public");
    function.name = Unquoted(lexer_.Expect(Kind::kSymbol, "the function's @name"));
    const Arguments arguments = ParseArguments();
    function.num_captured = std::ranges::count(arguments, true, &Argument::is_captured);
    const DeclaredTypes results = lexer_.Accept("->") ? ResultTypes() : DeclaredTypes();
    Dictionary ignored;
    if (lexer_.Accept("attributes")) TakeAttributes(ignored);
    if (lexer_.At("{")) function.body = ParseRegion(arguments);
    if (!function.body.operations.empty()) ExpectOperands(function.body.operations.back(), results);
    return function;
  }

  // Small pieces.

  void SkipLocation() {
    if (lexer_.Accept("loc")) lexer_.SkipItem();
  }

  void TakeAttributes(Dictionary& attributes) {
    if (lexer_.Accept("{")) attributes.Parse(lexer_, "}");
  }

  void TakeProperties(Dictionary& attributes) {
    if (!lexer_.Accept("<")) return;
    TakeAttributes(attributes);
    lexer_.Expect(">");
  }

  Arguments ParseArguments() {
    Arguments arguments;
    lexer_.Expect("(");
    lexer_.List(")", [&] {
      std::string_view name = lexer_.Peek().text.substr(0, 0);  // A declaration has only types.
      if (lexer_.At(Kind::kValue)) {
        name = lexer_.Next().text;
        lexer_.Expect(":");
      }
      arguments.push_back({name, ParseType(lexer_)});
      Dictionary attributes;
      TakeAttributes(attributes);
      arguments.back().is_captured = attributes.Find(kCapturedMark).has_value();
      SkipLocation();
    });
    return arguments;
  }

  DeclaredTypes ResultTypes() {
    if (!lexer_.At("(")) return {ParseType(lexer_)};
    DeclaredTypes types;
    for (const Argument& result : ParseArguments()) types.push_back(result.type);
    return types;
  }

  DeclaredTypes BareTypes() {
    DeclaredTypes types;
    do {
      types.push_back(ParseType(lexer_));
    } while (lexer_.Accept(","));
    return types;
  }

  ValueId Operand() {
    const std::string_view name = lexer_.Expect(Kind::kValue, "an operand");
    if (!lexer_.At(Kind::kHash)) return values_.Find(name, 0);
    return values_.Find(name, Lexer(lexer_.Next().text.substr(1)).ExpectInteger());
  }

  void ExpectOperands(const Operation& op, const DeclaredTypes& declared) const {
    DeclaredTypes actual;
    for (const ValueId id : op.operands) actual.push_back(values_.TypeOf(id));
    if (actual != declared) FailAt(op.name, "{}: expected {}, got {}", op.name, declared, actual);
  }

  // Regions and operations.

  void Define(const Arguments& arguments, Region& region) {
    region.first_argument = values_.size();
    for (const auto& argument : arguments) {
      values_.Name(argument.name, values_.size(), 1);
      values_.Add(argument.type);
      region.argument_types.push_back(argument.type);
    }
  }

  Region ParseRegion(Arguments arguments) {
    if (++depth_ > kMaxNesting) {
      FailAt(lexer_.Peek().text, "regions nest more than {} deep", kMaxNesting);
    }
    ExpectStack("reading a region");
    const size_t scope = values_.OpenScope();
    lexer_.Expect("{");
    if (lexer_.At(Kind::kLabel)) {
      lexer_.Next();
      if (lexer_.At("(")) arguments = ParseArguments();
      lexer_.Expect(":");
    }
    Region region;
    Define(arguments, region);
    if (!lexer_.At("}")) {
      do {
        region.operations.push_back(ParseOperation());
      } while (!IsReturn(region.operations.back().name));
    }
    lexer_.Expect("}");
    values_.CloseScope(scope);
    --depth_;
    return region;
  }

  Operation ParseOperation() {
    std::vector<std::pair<std::string_view, int64_t>> names;
    if (lexer_.At(Kind::kValue)) {
      lexer_.List("=", [&] {
        const std::string_view name = lexer_.Expect(Kind::kValue, "a result's %name");
        names.emplace_back(name, lexer_.Accept(":") ? lexer_.ExpectInteger() : 1);
      });
    }
    const bool is_generic = lexer_.At(Kind::kString);
    if (!is_generic && !lexer_.At(Kind::kWord)) lexer_.Unexpected("an operation or a return");
    Operation op{.name = Unquoted(lexer_.Next().text)};
    if (!IsReturn(op.name)) check_op_(op.name);
    is_generic ? Generic(op) : Pretty(op);
    const Token keyword = lexer_.Peek();
    SkipLocation();
    if (keyword.text == "loc") op.location = lexer_.Since(keyword);
    for (auto& [name, value] : op.attributes.entries()) {
      if (value.starts_with('#') && aliases_.contains(value)) value = aliases_[value];
    }
    op.first_result = values_.size();
    for (const DeclaredType& type : op.result_types) values_.Add(type);
    if (!names.empty()) NameResults(op, names);
    return op;
  }

  void NameResults(const Operation& op,
                   const std::vector<std::pair<std::string_view, int64_t>>& names) {
    const auto mismatch = [&] {
      FailAt(names[0].first, "the names do not match the {} results of {}", op.result_types.size(),
             op.name);
    };
    ValueId next = op.first_result;
    for (const auto& [name, count] : names) {
      if (count < 1 || count > values_.size() - next) mismatch();
      values_.Name(name, next, count);
      next += static_cast<ValueId>(count);
    }
    if (next != values_.size()) mismatch();
  }

  void FunctionType(Operation& op) {
    if (!lexer_.At("(")) lexer_.Unexpected("'('");
    ExpectOperands(op, ResultTypes());
    lexer_.Expect("->");
    op.result_types = ResultTypes();
  }

  void Generic(Operation& op) {
    lexer_.Expect("(");
    lexer_.List(")", [&] { op.operands.push_back(Operand()); });
    TakeProperties(op.attributes);
    if (lexer_.Accept("(")) lexer_.List(")", [&] { op.regions.push_back(ParseRegion({})); });
    TakeAttributes(op.attributes);
    lexer_.Expect(":");
    FunctionType(op);
  }

  // Pretty forms. Most are operands and attributes in some order, a colon, and types.

  void Pretty(Operation& op) {
    if (op.name == "stablehlo.while") return While(op);
    if (IsReturn(op.name) && !lexer_.At(Kind::kValue)) return;
    const bool is_barrier = op.name == "stablehlo.optimization_barrier";
    if (is_barrier && lexer_.Accept("(")) return lexer_.Expect(")");
    Items(op);
    if (op.name == "stablehlo.reduce") return Reduce(op);
    if (lexer_.At("(")) return FunctionType(op);
    const DeclaredTypes types = BareTypes();
    if (IsReturn(op.name)) return ExpectOperands(op, types);
    op.result_types = lexer_.Accept("->") ? ResultTypes()
                      : is_barrier        ? types
                                          : DeclaredTypes{types.back()};
  }

  // A brace opens either attributes or a region, whose block has a label.
  bool AtBlock() const {
    Lexer ahead = lexer_;
    return ahead.Accept("{") && ahead.At(Kind::kLabel);
  }

  // Up to and including the colon.
  void Items(Operation& op) {
    constexpr std::string_view kPositions = "0123456789";
    size_t position = 0;
    while (!lexer_.Accept(":")) {
      const Token first = lexer_.Peek();
      if (lexer_.At(Kind::kValue)) {
        op.operands.push_back(Operand());
        if (lexer_.Accept("init")) lexer_.Expect(":");
      } else if (AtBlock()) {
        op.regions.push_back(ParseRegion({}));
      } else if (lexer_.At("{")) {
        TakeAttributes(op.attributes);
      } else if (lexer_.At("=") || lexer_.At("}") || lexer_.At(Kind::kEnd)) {
        lexer_.Unexpected("':' and a type");
      } else if (!lexer_.Accept(",") && !lexer_.Accept("(") && !lexer_.Accept(")")) {
        const std::string_view item = Item();
        if (lexer_.Accept("=") || item == "applies") {
          op.attributes.Add(item, Item());
        } else {
          if (position == kPositions.size()) FailAt(first.text, "expected ':' and a type");
          op.attributes.Add(kPositions.substr(position++, 1), item);
        }
      }
    }
  }

  // A word, `dense<...>`, a bracketed list, or lists joined as in `[b, f]x[i, o]->[b, f]`.
  std::string_view Item() {
    const Token first = lexer_.Peek();
    lexer_.SkipItem();
    if (first.kind != Kind::kPunctuation && lexer_.At("<")) lexer_.SkipItem();
    while (lexer_.Accept("x") || lexer_.Accept("->")) lexer_.SkipItem();
    return lexer_.Since(first);
  }

  void While(Operation& op) {
    Arguments state;
    lexer_.Expect("(");
    lexer_.List(")", [&] {
      const std::string_view name = lexer_.Expect(Kind::kValue, "a loop variable");
      lexer_.Expect("=");
      op.operands.push_back(Operand());
      state.push_back({name, values_.TypeOf(op.operands.back())});
    });
    if (lexer_.Accept(":")) op.result_types = BareTypes();
    ExpectOperands(op, op.result_types);
    if (lexer_.Accept("attributes")) TakeAttributes(op.attributes);
    for (const char* keyword : {"cond", "do"}) {
      lexer_.Expect(keyword);
      op.regions.push_back(ParseRegion(state));
    }
  }

  // The pretty form pairs each array with its initial value, and likewise the region's arguments.
  void Reduce(Operation& op) {
    std::vector<ValueId> halves[2];
    for (size_t i = 0; i < op.operands.size(); ++i) halves[i % 2].push_back(op.operands[i]);
    op.operands = Join(halves[0], halves[1]);
    FunctionType(op);
    if (const auto applied = op.attributes.Find("applies")) {
      if (op.operands.size() != 2) FailAt(op.name, "'applies' takes one array and its init");
      check_op_(*applied);
      return op.regions.push_back(RegionApplying(*applied, values_.TypeOf(op.operands[1])));
    }
    lexer_.Expect("reducer");
    Arguments sides[2];
    while (lexer_.At("(")) {
      const Arguments pair = ParseArguments();
      for (size_t i = 0; i < pair.size(); ++i) sides[i % 2].push_back(pair[i]);
    }
    op.regions.push_back(ParseRegion(Join(sides[0], sides[1])));
  }

  Region RegionApplying(std::string_view name, DeclaredType type) {
    const ValueId first = values_.size();
    for (int i = 0; i < 3; ++i) values_.Add(type);
    return {first,
            {type, type},
            {{name, {first, first + 1}, first + 2, {type}}, {"stablehlo.return", {first + 2}}}};
  }

  Lexer lexer_;
  void (*check_op_)(std::string_view);
  Module module_;
  std::unordered_map<std::string_view, std::string_view> aliases_;
  ValueNames values_;
  int depth_ = 0;
};

}  // namespace

Module Parse(std::string_view text, void (*check_op)(std::string_view name)) {
  return Parser(text, check_op).File();
}

}  // namespace tenzr::stablehlo
