// SPDX-License-Identifier: Apache-2.0
// A text file as a number for each character.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Text {
  std::vector<std::string> alphabet;  // Each character in UTF-8, by first appearance.
  std::vector<int32_t> ids;           // Into the alphabet.
  uint32_t checksum;
};

// A byte order mark and the kind of line end make no difference. Throws tenzr::Error unless the
// file is UTF-8 text of at most 256 MiB.
Text ReadText(const std::string& path);
