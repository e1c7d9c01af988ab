// SPDX-License-Identifier: Apache-2.0
// Reads IDX: a magic number, a big-endian size for each axis, then bytes.

#include "dataset.h"

#include <arpa/inet.h>
#include <zlib.h>

#include "tenzr/ops/shape.h"

namespace fashion {
namespace {

namespace tz = tenzr;

tz::Array ReadIdx(const std::string& path, uint32_t rank) {
  constexpr uint32_t kUnsignedBytes = 0x800;
  constexpr int64_t kMaxBytes = 1 << 30;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file)
    throw tz::Error("cannot open " + path + "; install dataset-fashion-mnist, or pass --data");
  const auto read = [&](auto& into) {
    const size_t count = gzfread(into.data(), sizeof(into[0]), into.size(), file.get());
    if (count != into.size()) throw tz::Error(path + " is cut short or damaged");
  };
  std::vector<uint32_t> header(rank + 1);
  read(header);
  for (uint32_t& word : header) word = ntohl(word);
  if (header[0] != kUnsignedBytes + rank)
    throw tz::Error(path + " is not an IDX file of this kind");
  const tz::Shape shape = std::span(header).subspan(1);
  if (shape.NumElements() > kMaxBytes) throw tz::Error(path + " claims more than 1 GiB");
  std::vector<uint8_t> bytes(shape.NumElements());
  read(bytes);
  return tz::Array::From(bytes, shape);
}

}  // namespace

Dataset Load(const std::string& folder, const std::string& part) {
  const tz::Array images = ReadIdx(folder + "/" + part + "-images-idx3-ubyte.gz", 3);
  const tz::Array labels = ReadIdx(folder + "/" + part + "-labels-idx1-ubyte.gz", 1);
  const int64_t count = labels.shape().Dim(0);
  if (count == 0 || images.shape() != tz::Shape{count, kSide, kSide}) {
    throw tz::Error(folder + ": expected a 28x28 image for each label, got " +
                    images.type().ToString() + " and " + labels.type().ToString());
  }
  return {tz::Reshape(images, {count, kSide * kSide}), labels};
}

}  // namespace fashion
