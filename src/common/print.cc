// SPDX-License-Identifier: Apache-2.0
// NumPy's layout: aligned columns, the fewest digits that identify each value, long axes elided.

#include "common/print.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/common/scalar.h"

namespace tenzr {
namespace {

constexpr int64_t kMaxShown = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 75;
constexpr int kMaxDecimals = 8;

using Words = std::vector<std::string>;
using Notation = FloatStyle::Notation;

double Parse(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double RoundTo(DType dtype, double value) {
  return Scalar::Load(dtype, Scalar(value).ToTensor(dtype).data()).AsDouble();
}

// A finite number split at its point: "-1", "25", "e+10".
struct Digits {
  std::string whole, fraction, exponent;
};

Digits SplitDigits(const std::string& text) {
  const size_t end = std::min(text.find('e'), text.size());
  const size_t point = std::min(text.find('.'), end);
  Digits digits{text.substr(0, point), text.substr(point, end - point), text.substr(end)};
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1).erase(0, 1);
  return digits;
}

// The power of ten of a finite number, once rounded to so many significant digits.
int DecimalExponent(double value, int significant) {
  return std::stoi(SplitDigits(Format("{:.{}e}", value, significant - 1)).exponent.substr(1));
}

// `max_decimals` bounds only the shortest digits.
Digits DigitsOf(double value, DType dtype, FloatStyle style, bool scientific, int max_decimals) {
  int decimals = 0;
  if (style.notation == Notation::kGeneral) {
    decimals = style.precision - 1;
    if (!scientific) decimals -= DecimalExponent(value, style.precision);
  } else {
    while (decimals < 17 && RoundTo(dtype, Parse(Format("{:.{}e}", value, decimals))) != value) {
      ++decimals;
    }
    if (!scientific) {
      const std::string text = Format("{:.{}e}", value, decimals);
      decimals = std::max(0, decimals - DecimalExponent(value, decimals + 1));
      if (decimals == 0) value = Parse(text);
    }
    decimals = std::min(decimals, max_decimals);
  }
  return SplitDigits(Format(scientific ? "{:.{}e}" : "{:.{}f}", value, decimals));
}

// Whether %g gives a finite number an exponent.
bool NeedsExponent(double value, int precision) {
  const int exponent = DecimalExponent(value, precision);
  return exponent < -4 || exponent >= precision;
}

// From here up, NumPy turns to exponents.
double PositionalLimit(DType dtype, double for_float64) {
  return dtype == DType::kFloat64 ? for_float64 : dtype == DType::kFloat32 ? 1e6 : 1e3;
}

std::string NonFiniteText(double value) {
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

// Whether the style leaves no choice of notation or digits to the values.
bool IsRigid(FloatStyle style) {
  return style.notation != Notation::kShortest && style.notation != Notation::kGeneral;
}

std::string RigidText(double value, FloatStyle style) {
  if (!std::isfinite(value)) return NonFiniteText(value);
  if (style.notation == Notation::kHexadecimal) return Format("{:a}", value);
  return Format(style.notation == Notation::kFixed ? "{:.{}f}" : "{:.{}e}", value, style.precision);
}

std::string WithSign(const std::string& text) { return text[0] == '-' ? text : "+" + text; }

void AlignRight(Words& words, size_t width = 0) {
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

// Chooses one notation for all the values, and pads them so that their points line up.
Words MatchedWords(const std::vector<double>& values, DType dtype, FloatStyle style) {
  double least = INFINITY;
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  const bool is_extreme = style.notation == Notation::kGeneral
                              ? most != 0 && (NeedsExponent(most, style.precision) ||
                                              NeedsExponent(least, style.precision))
                              : most >= PositionalLimit(dtype, 1e8) || least < RoundTo(dtype, 1e-4);
  const bool scientific = is_extreme || most / least > 1000;
  size_t decimals = 0;
  size_t exponent_width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = DigitsOf(value, dtype, style, scientific, kMaxDecimals);
    decimals = std::max(decimals, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }
  Words words;
  for (const double value : values) {
    std::string word = NonFiniteText(value);
    if (std::isfinite(value) && scientific) {
      word = Format("{:#.{}e}", value, decimals);
      const size_t at = word.find('e');
      word.insert(at + 2, exponent_width - (word.size() - at), '0');
    } else if (std::isfinite(value)) {
      const Digits digits = DigitsOf(value, dtype, style, false, kMaxDecimals);
      word = Format("{}.{:<{}}", digits.whole, digits.fraction, decimals);
    }
    words.push_back(word);
  }
  return words;
}

Words FloatWords(const std::vector<double>& values, DType dtype, FloatStyle style,
                 bool always_signed) {
  Words words;
  if (IsRigid(style)) {
    for (const double value : values) words.push_back(RigidText(value, style));
  } else {
    words = MatchedWords(values, dtype, style);
  }
  if (always_signed) std::ranges::transform(words, words.begin(), WithSign);
  AlignRight(words);
  return words;
}

Words ElementWords(const std::vector<Scalar>& values, DType dtype, FloatStyle style) {
  Words words;
  if (!IsInexact(dtype)) {
    for (const Scalar& value : values) {
      const char* truth = value.AsInteger() != 0 ? " True" : "False";
      words.push_back(dtype == DType::kBool ? truth : value.ToString());
    }
    AlignRight(words);
    return words;
  }
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const Scalar& value : values) {
    reals.push_back(value.AsComplex().real());
    imaginaries.push_back(value.AsComplex().imag());
  }
  words = FloatWords(reals, detail::RealOf(dtype), style, false);
  if (!IsComplex(dtype)) return words;
  Words tails = FloatWords(imaginaries, detail::RealOf(dtype), style, true);
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] += tails[i].insert(tails[i].find_last_not_of(' ') + 1, "j");
  }
  return words;
}

std::string LoneFloatText(double value, DType dtype, FloatStyle style, bool keep_point) {
  if (IsRigid(style)) return RigidText(value, style);
  if (!std::isfinite(value)) return NonFiniteText(value);
  const double size = std::abs(value);
  const bool scientific = style.notation == Notation::kGeneral
                              ? NeedsExponent(value, style.precision)
                              : size >= PositionalLimit(dtype, 1e16) || (size != 0 && size < 1e-4);
  const auto [whole, fraction, exponent] = DigitsOf(value, dtype, style, scientific, INT32_MAX);
  if (!fraction.empty()) return whole + "." + fraction + exponent;
  return whole + (keep_point && !scientific ? ".0" : exponent);
}

std::string LoneText(const Scalar& value, FloatStyle style) {
  const DType real = detail::RealOf(value.dtype());
  if (real == DType::kBool) return value.AsInteger() != 0 ? "True" : "False";
  if (IsInteger(real)) return value.ToString();
  if (!IsComplex(value.dtype())) return LoneFloatText(value.AsDouble(), real, style, true);
  const std::string imaginary = LoneFloatText(value.AsComplex().imag(), real, style, false) + "j";
  if (value.AsDouble() == 0 && !std::signbit(value.AsDouble())) return imaginary;
  return Format("({}{})", LoneFloatText(value.AsDouble(), real, style, false), WithSign(imaginary));
}

class Layout {
 public:
  Layout(const detail::Tensor& tensor, FloatStyle style)
      : tensor_(tensor), strides_(tensor.IsDense() ? DenseStrides(tensor.dims()) : tensor.strides) {
    std::vector<Scalar> values;
    Collect(0, 0, values);
    words_ = ElementWords(values, tensor.type.dtype, style);
  }

  void Write(size_t axis, std::string& out) {
    const size_t rank = strides_.size();
    const std::string indent(axis + 1, ' ');
    out += '[';
    bool first = true;
    for (const int64_t index : Shown(axis)) {
      const bool is_first = std::exchange(first, false);
      if (axis + 1 < rank) {
        if (!is_first) out += std::string(rank - axis - 1, '\n') + indent;
        index < 0 ? void(out += "...") : Write(axis + 1, out);
        continue;
      }
      const std::string word = index < 0 ? "..." : words_[next_word_++];
      const size_t column = out.size() - (out.rfind('\n') + 1);
      if (!is_first && column + 1 + word.size() > kLineWidth - rank) {
        out.erase(out.find_last_not_of(' ') + 1).append("\n" + indent);
      } else if (!is_first) {
        out += ' ';
      }
      out += word;
    }
    out += ']';
  }

 private:
  // The indices to show along an axis, with -1 for the ellipsis.
  Ints Shown(size_t axis) const {
    const int64_t size = tensor_.dims()[axis];
    if (tensor_.size() <= kMaxShown || size <= 2 * kEdgeItems) return Range(size);
    return Join(Range(kEdgeItems), Ints{-1}, Range(size - kEdgeItems, size));
  }

  void Collect(size_t axis, int64_t offset, std::vector<Scalar>& values) const {
    if (axis == strides_.size()) {
      const DType dtype = tensor_.type.dtype;
      values.push_back(Scalar::Load(dtype, tensor_.data() + offset * SizeOf(dtype)));
      return;
    }
    for (const int64_t index : Shown(axis)) {
      if (index >= 0) Collect(axis + 1, offset + index * strides_[axis], values);
    }
  }

  const detail::Tensor& tensor_;
  Ints strides_;
  Words words_;
  size_t next_word_ = 0;
};

}  // namespace

FloatStyle FloatStyle::Of(const std::ios_base& stream) {
  constexpr int kStreamDefault = 6;
  constexpr std::streamsize kMostDecimals = 1074;  // Of any double.
  const auto precision = stream.precision() < 0
                             ? kStreamDefault
                             : static_cast<int>(std::min(stream.precision(), kMostDecimals));
  const std::ios_base::fmtflags field = stream.flags() & std::ios_base::floatfield;
  if (field == std::ios_base::fixed) return {Notation::kFixed, precision};
  if (field == std::ios_base::scientific) return {Notation::kScientific, precision};
  if (field == std::ios_base::floatfield) return {Notation::kHexadecimal};
  if (precision == kStreamDefault) return {};
  return {Notation::kGeneral, std::max(precision, 1)};
}

std::string NumpyText(const detail::Tensor& tensor, FloatStyle style) {
  if (tensor.size() == 0) return "[]";
  if (tensor.dims().empty()) return LoneText(Scalar::Load(tensor.type.dtype, tensor.data()), style);
  std::string text;
  Layout(tensor, style).Write(0, text);
  return text;
}

}  // namespace tenzr
