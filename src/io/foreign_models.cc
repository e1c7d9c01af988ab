// SPDX-License-Identifier: Apache-2.0
// Recognises PyTorch's archives and GGUF by their first bytes.

#include "io/foreign_models.h"

#include <filesystem>
#include <fstream>

#include "common/format.h"

namespace tenzr::detail {

void RefuseForeignModel(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;  // A pipe can be read only once.
  std::string head(512, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  const auto has = [&](std::string_view part) { return head.find(part) != std::string::npos; };
  if (head.starts_with("GGUF")) {
    Fail(
        "it is a GGUF file, which holds llama.cpp's weights and no graph; take the model's ONNX or "
        "safetensors files, or load it with transformers' gguf_file and export that");
  }
  const bool is_zip = head.starts_with("PK\3\4");
  if (is_zip && (path.ends_with(".pt2") || has("/archive_format") || has("/data/weights/"))) {
    Fail(
        "it is a program saved by torch.export; convert it with "
        "torch.onnx.export(torch.export.load(path)).save('model.onnx')");
  }
  // Before PyTorch 1.6 a file was a pickle that opened with this number.
  if (is_zip ? has("/data.pkl") || has("/data/0") : head.starts_with("\x80\x02\x8a\x0a\x6c\xfc")) {
    Fail(
        "it is a PyTorch file, which only Python can open; convert a model with torch.onnx.export, "
        "or "
        "its weights with safetensors.torch.save_file(torch.load(path), 'model.safetensors')");
  }
}

}  // namespace tenzr::detail
