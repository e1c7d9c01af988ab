// SPDX-License-Identifier: Apache-2.0
// Arrays as text.
#pragma once

#include <ios>
#include <string>

#include "tenzr/common/tensor.h"

namespace tenzr {

// Which digits of a float to print. All but kShortest are printf's %g, %f, %e and %a.
struct FloatStyle {
  enum class Notation : uint8_t { kShortest, kGeneral, kFixed, kScientific, kHexadecimal };

  // A stream that nobody has set cannot be told from one set to a precision of 6. Both are
  // kShortest.
  static FloatStyle Of(const std::ios_base& stream);

  Notation notation = Notation::kShortest;
  int precision = 0;
};

// What NumPy's print gives with its default options, but for the style. The tensor may have
// strides.
std::string NumpyText(const detail::Tensor& tensor, FloatStyle style = {});

}  // namespace tenzr
