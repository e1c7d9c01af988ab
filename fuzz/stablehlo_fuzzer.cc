// SPDX-License-Identifier: Apache-2.0
// Any text is refused with an Error, or gives a valid program that survives a round trip.

#include <cstdlib>
#include <random>
#include <vector>

#include "tenzr/common/error.h"
#include "tenzr/stablehlo/stablehlo.h"

namespace {

// The runs of letters, of digits, and of a value's name.
std::vector<std::string_view> Pieces(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    const uint8_t first = text[begin];
    const auto continues = [&](uint8_t c) {
      if (first == '%') return std::isalnum(c) || c == '_';
      return std::isdigit(first) ? std::isdigit(c) != 0 : std::isalpha(c) || c == '_';
    };
    end = begin + 1;
    if (first != '%' && !std::isalnum(first)) continue;
    while (end < text.size() && continues(text[end])) ++end;
    pieces.push_back(text.substr(begin, end - begin));
  }
  return pieces;
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

// Changed bytes seldom get past the parser, so most mutations swap a word, number or value for
// another of its kind, at one place or at all.
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  constexpr std::string_view kEdges[] = {"0",
                                         "1",
                                         "2",
                                         "-1",
                                         "255",
                                         "2147483648",
                                         "64",
                                         "288230376151711744",
                                         "9223372036854775807",
                                         "-9223372036854775808"};
  std::mt19937 random(seed);
  const std::vector<std::string_view> pieces = Pieces({data, size});
  if (pieces.empty() || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const auto draw = [&] { return pieces[random() % pieces.size()]; };
  const std::string_view old = draw();
  std::string_view fresh = kEdges[random() % std::size(kEdges)];
  for (int tries = 0; !std::isdigit(static_cast<uint8_t>(old[0])) && tries < 20; ++tries) {
    fresh = draw();
    if (fresh.data() > data && old.data() > data && fresh.data()[-1] == old.data()[-1]) break;
  }
  const bool everywhere = random() % 3 == 0;
  std::string text;
  const char* copied = data;
  for (const std::string_view piece : pieces) {
    if (everywhere ? piece != old : piece.data() != old.data()) continue;
    text.append(copied, piece.data()).append(fresh);
    copied = piece.data() + piece.size();
  }
  return text.append(copied, data + size - copied).copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  tenzr::Txpr program;
  try {
    program = tenzr::FromStablehlo({data, size});
  } catch (const tenzr::Error&) {
    return 0;
  }
  program.Validate();
  std::string text;
  try {
    text = tenzr::ToStablehlo(program);
  } catch (const tenzr::Error&) {
    return 0;  // Export needs helper arrays, which may pass the limits on rank and size.
  }
  if (tenzr::FromStablehlo(text).OutputTypes() != program.OutputTypes()) std::abort();
  return 0;
}
