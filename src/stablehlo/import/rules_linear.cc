// SPDX-License-Identifier: Apache-2.0
// Import of products, convolutions, transforms, factorisations and normalisation.

#include "stablehlo/import/rules.h"
#include "stablehlo/spelling.h"
#include "txpr/type_rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

// The operands and the result of a product may each have their own element type.
VarIds Product(Site& s, OpCode op, VarId lhs, VarId rhs, Attributes attributes) {
  const DType result = s.Declared().dtype;
  const DType operands = PromoteTypes(s.TypeOf(lhs).dtype, s.TypeOf(rhs).dtype);
  const DType wide = IsInexact(operands) ? PromoteTypes(operands, result) : result;
  const VarIds in = {s.Convert(lhs, wide), s.Convert(rhs, wide)};
  return {s.Convert(s.Op(op, in, std::move(attributes)), result)};
}

// As in "[1] x [0]".
void ParseAxisPairs(std::optional<std::string_view> text, Ints& lhs, Ints& rhs) {
  if (!text) return;
  Lexer lexer(*text);
  lhs = ParseIntegers(lexer);
  lexer.Expect("x");
  rhs = ParseIntegers(lexer);
}

// The values of x that the type of this name can hold, as `wide`.
VarId RoundedTo(Site& s, VarId x, std::string_view name, DType wide) {
  if (name == "tf32")
    return s.Convert(
        s.Op(kReducePrecision, {s.Convert(x, DType::kFloat32)}, ReducePrecisionAttrs{8, 10}), wide);
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    if (name == kElementTypes[static_cast<int>(dtype)]) return s.Convert(s.Convert(x, dtype), wide);
  }
  FailAt(name, "a product's algorithm cannot round to {}; leave the algorithm out", Excerpt(name));
}

// An algorithm says what the operands are rounded to, and what their products are summed in. With
// 3, 6 or 9 primitive operations, each operand is a sum of 2, 3 or 3 ever smaller parts, and that
// many of the largest products of parts are added. The specification forbids any substitute.
VarIds DotByAlgorithm(Site& s, const Dictionary& algorithm, const DotAttrs& attrs) {
  const std::string_view sum = algorithm.Text("accumulation_type");
  const int64_t products = algorithm.Integer("num_primitive_operations");
  const int64_t count = products == 1 ? 1 : products == 3 ? 2 : 3;
  const auto has_count = [&](const char* name) {
    return Contains({1, count}, algorithm.Integer(name));
  };
  if ((sum != "f32" && sum != "f64") || !Contains({1, 3, 6, 9}, products) ||
      !has_count("lhs_component_count") || !has_count("rhs_component_count") ||
      !IsFloating(s.TypeOf(s.In(0)).dtype) || !IsFloating(s.TypeOf(s.In(1)).dtype)) {
    Fail(
        "its algorithm is not supported: it must take real floats, accumulate in f32 or f64, and "
        "have 1, 3, 6 or 9 primitive operations");
  }
  const DType wide = sum == "f32" ? DType::kFloat32 : DType::kFloat64;
  const auto parts_of = [&](VarId rest, const char* precision) {
    VarIds parts = {RoundedTo(s, rest, algorithm.Text(precision), wide)};
    while (parts.size() < count) {
      rest = s.Op(kSub, {s.Convert(rest, wide), parts.back()});
      parts.push_back(RoundedTo(s, rest, algorithm.Text(precision), wide));
    }
    return parts;
  };
  const VarIds lhs = parts_of(s.In(0), "lhs_precision_type");
  const VarIds rhs = parts_of(s.In(1), "rhs_precision_type");
  VarId total = s.Op(kDotGeneral, {lhs[0], rhs[0]}, attrs);
  std::optional<VarId> correction;
  for (int64_t i = count - 1; i >= 0; --i) {
    for (int64_t j = products == 9 ? count - 1 : count - 1 - i; j >= 0 && i + j > 0; --j) {
      const VarId term = s.Op(kDotGeneral, {lhs[i], rhs[j]}, attrs);
      correction = correction ? s.Op(kAdd, {*correction, term}) : term;
    }
  }
  if (correction) {
    // The smaller parts of an infinity are NaN.
    total = s.Op(kSelect, {s.Op(kIsFinite, {total}), s.Op(kAdd, {total, *correction}), total});
  }
  return {s.Convert(total, s.Declared().dtype)};
}

VarIds DotGeneral(Site& s) {
  const Dictionary fields = s.attributes().Nested("dot_dimension_numbers");
  const auto list = [&](const char* name) { return fields.Integers(name, Ints()); };
  DotAttrs attrs{list("lhs_contracting_dimensions"), list("rhs_contracting_dimensions"),
                 list("lhs_batching_dimensions"), list("rhs_batching_dimensions")};
  ParseAxisPairs(s.attributes().Find("contracting_dims"), attrs.lhs_contracting,
                 attrs.rhs_contracting);
  ParseAxisPairs(s.attributes().Find("batching_dims"), attrs.lhs_batch, attrs.rhs_batch);
  if (s.attributes().Find("algorithm"))
    return DotByAlgorithm(s, s.attributes().Nested("algorithm"), attrs);
  return Product(s, kDotGeneral, s.In(0), s.In(1), attrs);
}

VarIds Dot(Site& s) {
  return Product(s, kDotGeneral, s.In(0), s.In(1),
                 DotAttrs{{s.TypeOf(s.In(0)).shape.Rank() - 1}, {0}});
}

// From "[b, 0, 1, f]", where `roles` is "bf", to the axes of those roles and the spatial ones.
Ints ParseLayout(Lexer& lexer, std::string_view roles) {
  Ints role_of_axis;
  lexer.Expect("[");
  lexer.List("]", [&] {
    if (role_of_axis.size() == Shape::kMaxRank) lexer.Unexpected("']'");
    role_of_axis.push_back(lexer.Accept(roles.substr(0, 1)) ? 0
                           : lexer.Accept(roles.substr(1, 1))
                               ? 1
                               : std::clamp<int64_t>(lexer.ExpectInteger(), -3, Shape::kMaxRank) +
                                     2);
  });
  types::ExpectAxes("the layout's roles", role_of_axis, std::ssize(role_of_axis));
  return SortOrder(role_of_axis);
}

VarIds Convolution(Site& s) {
  ConvolutionAttrs attrs;
  Lexer lexer(s.attributes().Text({"dimension_numbers", "dim_numbers"}));
  if (lexer.Accept("#stablehlo.conv")) lexer.Expect("<");
  attrs.lhs_layout = ParseLayout(lexer, "bf");
  lexer.Expect("x");
  attrs.rhs_layout = ParseLayout(lexer, "oi");
  lexer.Expect("->");
  attrs.out_layout = ParseLayout(lexer, "bf");
  if (attrs.rhs_layout.size() < 2) Fail("the kernel's layout needs 'o' and 'i'");

  const size_t spatial = attrs.rhs_layout.size() - 2;
  const Dictionary window =
      s.attributes().Find("window") ? s.attributes().Nested("window") : s.attributes();
  attrs.strides = window.Integers({"window_strides", "stride"}, Ints(spatial, 1));
  const bool is_dynamic = s.op().name == "stablehlo.dynamic_conv";
  SplitPairs(is_dynamic ? KnownIntegers(s, s.In(2))
                        : window.Integers({"padding", "pad"}, Ints(2 * spatial, 0)),
             attrs.pad_low, attrs.pad_high);
  attrs.lhs_dilation = window.Integers({"lhs_dilation", "lhs_dilate"}, Ints(spatial, 1));
  attrs.rhs_dilation = window.Integers({"rhs_dilation", "rhs_dilate"}, Ints(spatial, 1));
  attrs.feature_groups = s.attributes().Integer("feature_group_count", 1);
  attrs.batch_groups = s.attributes().Integer("batch_group_count", 1);

  const Ints reversal = window.Integers({"window_reversal", "reverse"}, Ints(spatial, 0));
  types::ExpectList("reversal flags", reversal, spatial);
  Ints reversed;
  for (size_t i = 0; i < spatial; ++i) {
    if (reversal[i] != 0) reversed.push_back(attrs.rhs_layout[i + 2]);
  }
  const VarId kernel =
      reversed.empty() ? s.In(1) : s.Op(kReverse, {s.In(1)}, ReverseAttrs{reversed});
  return Product(s, kConvolution, s.In(0), kernel, attrs);
}

VarIds Fft(Site& s) {
  const auto kind = static_cast<FftKind>(s.attributes().Choice({"fft_type", "type"}, kFftKinds));
  return {s.Op(kFft, s.in(), FftAttrs{kind, s.attributes().Integers({"fft_length", "length"})})};
}

VarIds Cholesky(Site& s) {
  return {s.Op(kCholesky, s.in(), CholeskyAttrs{s.attributes().Integer("lower", 0) != 0})};
}

VarIds TriangularSolve(Site& s) {
  const Dictionary& a = s.attributes();
  const int transpose = a.Choice("transpose_a", kTransposes);
  return {
      s.Op(kTriangularSolve, s.in(),
           TriangularSolveAttrs{a.Integer("left_side") != 0, a.Integer("lower") != 0,
                                a.Integer("unit_diagonal") != 0, transpose > 0, transpose > 1})};
}

VarIds RngBitGenerator(Site& s) {
  const int algorithm = s.attributes().Choice({"rng_algorithm", "algorithm"}, kRngAlgorithms);
  return s.Append({kRngBitGenerator, RngAttrs{static_cast<RngAlgorithm>(algorithm), s.Result(1)}},
                  s.in());
}

// Spreads a value for each feature over the shape of the first operand.
VarId PerFeature(Site& s, VarId values) {
  return s.Broadcast(values, s.TypeOf(s.In(0)).shape, {s.attributes().Integer("feature_index")});
}

VarId Normalize(Site& s, VarId mean, VarId variance) {
  const std::string_view epsilon = s.attributes().Text("epsilon");
  const VarId floor = s.FullLike(variance, ParseFloat(Lexer(epsilon).Peek().text));
  const VarId scale = s.Op(kDiv, {s.In(1), s.Op(kSqrt, {s.Op(kAdd, {variance, floor})})});
  const VarId centred = s.Op(kSub, {s.In(0), PerFeature(s, mean)});
  return s.Op(kAdd, {s.Op(kMul, {centred, PerFeature(s, scale)}), PerFeature(s, s.In(2))});
}

VarIds BatchNormInference(Site& s) { return {Normalize(s, s.In(3), s.In(4))}; }

VarIds BatchNormTraining(Site& s) {
  const Shape shape = s.TypeOf(s.In(0)).shape;
  const Ints axes = OtherAxes(shape.Rank(), {s.attributes().Integer("feature_index")});
  const auto mean_of = [&](VarId x) {
    const VarId sum = s.Op(kReduce, {x}, ReduceAttrs{Combiner::kAdd, axes});
    return s.Op(kDiv, {sum, s.FullLike(sum, tenzr::Product(Pick(shape.Dims(), axes)))});
  };
  // The second pass takes out the first one's rounding, which would pass for variation.
  const VarId rough = mean_of(s.In(0));
  const VarId mean = s.Op(kAdd, {rough, mean_of(s.Op(kSub, {s.In(0), PerFeature(s, rough)}))});
  const VarId centred = s.Op(kSub, {s.In(0), PerFeature(s, mean)});
  const VarId variance = mean_of(s.Op(kMul, {centred, centred}));
  return {Normalize(s, mean, variance), mean, variance};
}

constexpr NamedRule kLinearRules[] = {
    {"stablehlo.dot_general", DotGeneral},
    {"stablehlo.dot", Dot},
    {"stablehlo.convolution", Convolution},
    {"stablehlo.dynamic_conv", Convolution},
    {"stablehlo.fft", Fft},
    {"stablehlo.cholesky", Cholesky},
    {"stablehlo.triangular_solve", TriangularSolve},
    {"stablehlo.rng_bit_generator", RngBitGenerator},
    {"stablehlo.batch_norm_inference", BatchNormInference},
    {"stablehlo.batch_norm_training", BatchNormTraining},
};

}  // namespace

std::span<const NamedRule> LinearRules() { return kLinearRules; }

}  // namespace tenzr::stablehlo
