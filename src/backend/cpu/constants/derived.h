// SPDX-License-Identifier: Apache-2.0
// Constants that the compiler computes, such as packed weights, shared by all the plans that need
// them.

#pragma once

// Such a constant is known by a key: the digest of the work done and of its sources. It is computed
// only when it is read, and then only if no plan in the process holds one with that key. So a
// second shape of a model finds its packed weights, and never makes the transposed or scaled ones
// that they came from.

#include <functional>
#include <optional>

#include "kernels/kernels.h"

namespace tenzr::backend::cpu {

// As interpreter::Compute, for passes::Folding.
kernels::Tensors ComputeLater(const Primitive& primitive, kernels::Tensors operands,
                              const std::vector<ArrayType>& results);
// A dense copy of the elements that lie at these strides from `first` on.
detail::Tensor CopyLater(const detail::Tensor& source, int64_t first, const Ints& dims,
                         const Ints& strides);
detail::Tensor DenseLater(detail::Tensor source);

// A constant as a compiled program holds it.
struct HeldConstant {
  // Computes it, if that is still to be done.
  static HeldConstant Of(const detail::Buffer& buffer, int64_t bytes);
  // The derived constant with this key. If none is held, it is what `read` gives, if anything.
  static std::optional<HeldConstant> Of(const std::string& key, int64_t bytes,
                                        const std::function<std::optional<detail::Buffer>()>& read);

  detail::Buffer buffer;
  int64_t bytes;
  std::string key = {};    // Only of a derived one.
  bool is_shared = false;  // Whether another program had it already.
};

// A digest that another process would get too. That of a large buffer is remembered.
std::string DigestOfContents(const detail::Buffer& buffer, int64_t bytes);

}  // namespace tenzr::backend::cpu
