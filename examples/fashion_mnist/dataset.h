// SPDX-License-Identifier: Apache-2.0
// Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research, 2017), from its gzipped IDX files.
#pragma once

#include <array>
#include <string>

#include "tenzr/frontend/array.h"

namespace fashion {

// Where Debian's package puts the files.
inline constexpr char kFolder[] = "/usr/share/datasets/fashion-mnist";
inline constexpr int kSide = 28;
inline constexpr std::array kClasses = {"T-shirt", "trousers", "pullover", "dress", "coat",
                                        "sandal",  "shirt",    "sneaker",  "bag",   "ankle boot"};

struct Dataset {
  tenzr::Array images;  // u8[n, 784]
  tenzr::Array labels;  // u8[n]
};

// `part` is "train" or "t10k". Throws tenzr::Error for a missing or damaged file.
Dataset Load(const std::string& folder, const std::string& part);

}  // namespace fashion
