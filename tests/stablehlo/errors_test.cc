// SPDX-License-Identifier: Apache-2.0
// Text that cannot be imported is refused with its place and cause.

#include "stablehlo/helpers.h"

namespace tenzr {
namespace {

using testing::HasSubstr;

constexpr char kVector[] = "tensor<2xf32>";

std::string ImportError(const std::string& text) {
  return ErrorOf([&] { FromStablehlo(text); });
}

std::string BodyError(std::string_view body) {
  return ImportError(Main("%x: tensor<2xf32>", kVector, body));
}

std::string Repeat(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

// @main calls @f0, and each @fN calls the next `fan_out` times.
std::string CallChain(int length, int fan_out) {
  std::string text = "func.func @main() { call @f0() : () -> ()\n return }\n";
  for (int i = 0; i < length; ++i) {
    text += Format("func.func @f{}() {{ {} return }}\n", i,
                   Repeat(Format("call @f{}() : () -> ()\n", i + 1), fan_out));
  }
  return text + Format("func.func @f{}() {{ return }}", length);
}

TEST(ImportErrors, GiveLineAndColumn) {
  EXPECT_EQ(BodyError("  %r = stablehlo.add %x, %y : tensor<2xf32>"),
            "FromStablehlo:2:26: %y is not defined");
  EXPECT_EQ(BodyError("\r\n%r = stablehlo.abs %x : tensor<2f32>"),
            "FromStablehlo:3:33: expected 'x' after a size");
}

TEST(ImportErrors, NameTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"%x = stablehlo.abs %x : tensor<2xf32>", "%x is defined twice"},
      {"%r = stablehlo.abs %x#1 : tensor<2xf32>", "%x has no result 1"},
      {"%r:2 = stablehlo.abs %x : tensor<2xf32>", "do not match the 1 results"},
      {"%r = stablehlo.abs %x\n%s = stablehlo.abs %x : tensor<2xf32>", "%s is not defined"},
      {"%r = stablehlo.abs %x : tensor<*xf32>", "unknown ranks are not supported; export"},
      {"%r = stablehlo.abs %x : tensor<2xf8E4M3FN>", "element type f8E4M3FN is not supported"},
      {"%r = stablehlo.abs %x : tuple<>", "tuple values are not supported"},
      {"%r = stablehlo.abs %x : tensor<99999999999999999999xf32>", "size overflows"},
      {"%r = stablehlo.abs %x : tensor<4000000000x4000000000xf32>", "overflows the limit"},
      {"%r = stablehlo.abs %x : (tensor<3xf32>) -> tensor<2xf32>", "(f32[3]), got (f32[2])"},
      {"%r = stablehlo.abs %x : tensor<3xf32>", "expected (f32[2]), got (f32[3])"},
      {"%r = stablehlo.is_finite %x : tensor<2xf32>", "declares (f32[2]) for values of (bool[2])"},
      {"%r = stablehlo.not %x : tensor<2xf32>", "stablehlo.not: not: expected bool"},
      {"%r = stablehlo.reverse %x : tensor<2xf32>", "the attribute dimensions is missing"},
      {"%r = stablehlo.compare UP, %x, %x : tensor<2xf32>", "such as EQ, got 'UP'"},
      {"%r = stablehlo.abs %x {a = [1} : tensor<2xf32>", "expected ']', got '}'"},
      {"%r = stablehlo.abs %x {a = \"b} : tensor<2xf32>", "no closing quote"},
      {"%r = stablehlo.abs %x \xFF", "unexpected byte 0xFF"},
      {"%r = my.op %x", "the op my.op is not supported; write it with other ops"},
      {"%r = \"stablehlo.partition_id\"()",
       "partition_id is not supported; export the function for"},
      {"%r = stablehlo.custom_call @cb(%x) : (tensor<2xf32>) -> tensor<2xf32>", "@cb is not"},
      {"%r = call @g(%x) : (tensor<2xf32>) -> tensor<2xf32>", "the function @g is not defined"},
      {"%r = call @main(%x) : (tensor<2xf32>) -> tensor<2xf32>", "@main calls itself"},
  };
  for (const auto& [body, message] : cases) EXPECT_THAT(BodyError(body), HasSubstr(message));
}

TEST(ImportErrors, NameWhatAnOpLacks) {
  // Each follows "%r = ", and is followed by the type of a function from %x to %r.
  const std::pair<std::string, const char*> cases[] = {
      {"stablehlo.abs %x, a, b, c, d, e, f, g, h, i, j, k", "expected ':' and a type"},
      {"\"func.call\"(%x)", "func.call names no function"},
      {"\"stablehlo.if\"(%x)", "stablehlo.if: the predicate must be bool[]"},
      {"\"stablehlo.while\"(%x)", "stablehlo.while: expected 2 regions, got 0"},
      {"\"stablehlo.while\"(%x) ({}, {})", "a region or function is empty"},
      {"\"chlo.mulhi\"(%x)", "expected at least 2 operands, got 1"},
      {"stablehlo.reduce_precision %x, format = half", "expected a format such as e5m10"},
      {"\"stablehlo.reverse\"(%x) {dimensions = dense<0.5> : tensor<1xf32>}",
       "expected integers, got f32[1]"},
      {"stablehlo.reverse %x, dims = [" + Repeat("0, ", 200) + "0]", "a list has at most 128"},
      {"\"stablehlo.all_gather\"(%x) {replica_groups = [[0]]}", "must be a dense tensor"},
      {"\"stablehlo.convolution\"(%x) {dimension_numbers = [b, f]x[o]->[b, f]}",
       "the kernel's layout needs 'o' and 'i'"},
      {"stablehlo.reduce(%x) applies stablehlo.add across dimensions = [0]",
       "'applies' takes one array and its init"},
      {"\"stablehlo.map\"(%x) ({ ^b(%a: tensor<f32>): stablehlo.return %x : tensor<2xf32> })",
       "its region uses an outer value that is not a constant"},
  };
  for (const auto& [op, message] : cases) {
    EXPECT_THAT(BodyError("%r = " + op + " : (tensor<2xf32>) -> tensor<2xf32>"),
                HasSubstr(message));
  }
}

TEST(ImportErrors, NameWhatDoesNotFitAnOp) {
  const auto error = [](std::string_view op, int count) {
    return BodyError(Format("%r = {} : ({}tensor<2xf32>) -> tensor<2xf32>", op,
                            Repeat("tensor<2xf32>, ", count - 1)));
  };
  EXPECT_THAT(error("chlo.mulhi %x, %x", 2), HasSubstr("expected integers, got f32"));
  EXPECT_THAT(error("stablehlo.custom_call @lapack_sorgqr_ffi(%x, %x)", 2),
              HasSubstr("with m >= n >= k; got (f32[2], f32[2])"));
  EXPECT_THAT(error("\"stablehlo.batch_norm_inference\"(%x, %x, %x, %x, %x) {epsilon = small}", 5),
              HasSubstr("expected a number, got 'small'"));
  EXPECT_THAT(BodyError("%r = \"stablehlo.constant\"() {value = dense<0> : tensor<i32>}"
                        " : () -> tensor<2xf32>"),
              HasSubstr("the value must have the result's type, f32[2]"));
  EXPECT_THAT(BodyError("\"stablehlo.convert\"(%x) : (tensor<2xf32>) -> ()\n"
                        "%r = stablehlo.abs %x : tensor<2xf32>"),
              HasSubstr("stablehlo.convert: expected at least 1 results"));
}

TEST(ImportErrors, RefuseBadConstants) {
  const std::array<const char*, 3> cases[] = {
      {"dense<[1.0]>", "2xf32", "needs a list of 2 items"},
      {"dense<[1.0, 2.0, 3.0]>", "2xf32", "needs a list of 2 items"},
      {"dense<[1.0]>", "1000000000000xf32", "too few values"},
      {"dense<256>", "i8", "a value of type i8"},
      {"dense<-1>", "ui8", "a value of type u8"},
      {"dense<1.5>", "i32", "a value of type i32"},
      {"dense<2>", "i1", "a value of type bool"},
      {"dense<\"0x0000\">", "2xf32", "takes 8 bytes, got 2"},
      {"dense<\"0x0\">", "i8", "and pairs of hexadecimal digits"},
      {"dense<\"0xZZ\">", "i8", "expected hexadecimal digits"},
      {"dense_resource<__elided__>", "2xf32", "without eliding constants"},
  };
  for (const auto& [literal, shape, message] : cases) {
    const std::string type = Format("tensor<{}>", shape);
    EXPECT_THAT(
        ImportError(Main("", type, Format("%r = stablehlo.constant {} : {}", literal, type))),
        HasSubstr(message));
  }
}

TEST(ImportErrors, RefuseWhatIsNotAProgram) {
  EXPECT_THAT(ImportError(""), HasSubstr("there is no function @main"));
  EXPECT_THAT(ImportError("HloModule f"), HasSubstr("1:1: expected a module or a function"));
  EXPECT_THAT(ImportError("func.func @main("), HasSubstr("but the text ends"));
  EXPECT_THAT(ImportError("\"func.func\"() ({}) : () -> ()"), HasSubstr("has no sym_name"));
  EXPECT_THAT(ImportError("ML\xEFR"), HasSubstr("MLIR bytecode"));
  EXPECT_THAT(ImportError(Repeat("func.func @f() { return }", 2)),
              HasSubstr("@f is defined twice"));
}

TEST(ImportErrors, RefuseEveryCutOfAProgram) {
  const std::string text = Main("%x: tensor<2xf32>", "tensor<f32>", R"(
    %z = stablehlo.constant dense<0.0> : tensor<f32> loc("a"(#b))
    %r = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0]
        : (tensor<2xf32>, tensor<f32>) -> tensor<f32>)");
  ASSERT_EQ(ImportError(text), "no error");
  for (size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_NE(ImportError(text.substr(0, size)), "no error") << size;
  }
}

TEST(ImportErrors, RefuseNestingAndBlowUps) {
  EXPECT_THAT(BodyError("%r = stablehlo.abs %x {a = " + Repeat("[", 100000)),
              HasSubstr("brackets nest more than 100 deep"));
  EXPECT_THAT(BodyError(Repeat("\"stablehlo.case\"(%x) ({", 100000)),
              HasSubstr("regions nest more than 100 deep"));
  EXPECT_EQ(ImportError(CallChain(90, 1)), "no error");
  EXPECT_THAT(ImportError(CallChain(5000, 1)), HasSubstr("calls and regions nest more than 100"));
  EXPECT_THAT(ImportError(CallChain(80, 2)), HasSubstr("write repeated calls as a loop"));
}

}  // namespace
}  // namespace tenzr
