// SPDX-License-Identifier: Apache-2.0
// An extension such as a user would write with tenzr/nanobind.h.

#include <tenzr/nanobind.h>
// The header above comes first, to show that it stands alone.
#include <nanobind/stl/vector.h>
#include <tenzr/ops/elementwise.h>
#include <tenzr/transforms/jit.h>

namespace tz = tenzr;
using tz::Array;

NB_MODULE(user_extension, module) {
  module.def("same", [](const Array& x) { return x; });
  module.def("add", [](const Array& a, const Array& b) { return a + b; });
  module.def("reversed", [](const std::vector<Array>& arrays) {
    return std::vector<Array>(arrays.rbegin(), arrays.rend());
  });
  module.def("empty", [] { return Array(); });
  module.def("narrowed", [](const Array& x) { return tz::Astype(x, tz::DType::kBFloat16); });
  module.def(
      "tanh", [tanh = tz::Jit(tz::Tanh)](const Array& x) { return tanh(x); },
      nanobind::call_guard<nanobind::gil_scoped_release>());
}
