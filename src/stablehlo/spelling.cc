// SPDX-License-Identifier: Apache-2.0
// How StableHLO spells types.

#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {

std::string TypeText(const ArrayType& type) {
  std::string text = "tensor<";
  for (const int64_t dim : type.shape.Dims()) text.append(std::to_string(dim)).append("x");
  return text.append(kElementTypes[static_cast<int>(type.dtype)]).append(">");
}

std::vector<std::string> TypeTexts(const std::vector<ArrayType>& types) {
  std::vector<std::string> texts;
  for (const ArrayType& type : types) texts.push_back(TypeText(type));
  return texts;
}

std::string CommaList(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : ", ").append(item);
  return text;
}

}  // namespace tenzr::stablehlo
