// SPDX-License-Identifier: Apache-2.0
// Rules for Fourier transforms and their windows. A signal's last axis holds its real part, and
// then any imaginary part.

#include <numbers>

#include "common/precision.h"
#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "tenzr/fft/fft.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

Array FromParts(const Array& signal) {
  const int64_t count = signal.shape().Dim(-1);
  if (count != 1 && count != 2) Fail("the last axis of {} must have size 1 or 2", signal.type());
  const Arrays parts = Unstack(signal, -1);
  return count == 1 ? parts[0] : plax::Complex(parts[0], parts[1]);
}

Array AsParts(const Array& z) { return Stack({Real(z), Imag(z)}, -1); }

Array Spectrum(const Array& x, bool is_one_sided, const fft::Options& options) {
  if (is_one_sided && !IsFloating(x.dtype())) Fail("a onesided transform needs a real signal");
  return AsParts(is_one_sided ? fft::Rfft(x, options) : fft::Fft(x, options));
}

// From opset 20 the axis is an operand, and has another default.
Array DftRule(const Call& call) {
  const int64_t given =
      call.Has(2) ? call.KnownInt(2) : call.Integer("axis", call.opset() >= 20 ? -2 : 1);
  const int64_t rank = call[0].shape().Rank(), axis = AxisIn(rank, given);
  if (axis == rank - 1) Fail("axis {} holds the real and imaginary parts", given);
  fft::Options options = {.axis = axis};
  if (call.Has(1)) options.n = call.KnownInt(1);
  const Array x = FromParts(call[0]);
  if (!call.Flag("inverse")) return Spectrum(x, call.Flag("onesided"), options);
  return call.Flag("onesided") ? ExpandDims(fft::Irfft(x, options), -1)
                               : AsParts(fft::Ifft(x, options));
}

// A negative real number has the phase pi. But exporters write atan2 so that it gives -pi unless
// the imaginary part is above 0, and the first frequency of a real signal has none. So it gets the
// least.
Array AboveBranchCut(const Array& spectrum) {
  const Arrays parts = Unstack(spectrum, -1);
  const Array least = plax::Full({{}, spectrum.dtype()}, SmallestNormal(spectrum.dtype()));
  return Stack({parts[0], parts[1] + Where((parts[0] < 0) & (parts[1] == 0), least, 0)}, -1);
}

// PyTorch exports a real signal without its last axis. The transform is in float64: in float32 the
// faint frequencies of a steady signal cancel to exactly 0, and the phase of that is 0 / 0.
Array StftRule(const Call& call) {
  const Array x = call[0].shape().Rank() == 2 ? call[0] : FromParts(call[0]);
  if (x.shape().Rank() != 2) Fail("expected [batch, samples, parts], got {}", call[0].type());
  const int64_t samples = x.shape().Dim(1), step = call.KnownInt(1);
  const int64_t length = call.Has(3)   ? call.KnownInt(3)
                         : call.Has(2) ? call[2].shape().Dim(0)
                                       : samples;
  if (step < 1 || length < 1 || length > samples)
    Fail("frames of {} at steps of {} do not fit {} samples", length, step, samples);
  if (call.Has(2) && call[2].shape() != Shape{length})
    Fail("the window {} does not fit frames of {}", call[2].type(), length);
  const Shape taps = {(samples - length) / step + 1, length};
  const Array frames =
      Take(x, plax::Iota(taps, 0, DType::kInt64) * step + plax::Iota(taps, 1, DType::kInt64), 1);
  const Array wide = Astype(frames, PromoteTypes(frames.dtype(), DType::kFloat64));
  const Array spectrum =
      Spectrum(call.Has(2) ? wide * call[2] : wide, call.Flag("onesided", true), {});
  return AboveBranchCut(Astype(spectrum, call[0].dtype()));
}

// The window a - b cos(t) + c cos(2 t), over one turn.
Rule CosineWindow(std::string_view op, double a, double b, double c) {
  const auto apply = [=](const Call& call) {
    const int64_t size = call.KnownInt(0);
    const auto period = static_cast<double>(call.Flag("periodic", true) ? size : size - 1);
    const Array t = plax::Iota({size}, 0, DType::kFloat64) * (2 * std::numbers::pi / period);
    return Astype(a - b * Cos(t) + c * Cos(2 * t), ElementType(call.Integer("output_datatype", 1)));
  };
  return {op, {1, 1}, apply, {"output_datatype", "periodic"}, {0}};
}

}  // namespace

Rules SignalRules() {
  return {
      CosineWindow("BlackmanWindow", 0.42, 0.5, 0.08),
      CosineWindow("HannWindow", 0.5, 0.5, 0),
      {"DFT", {1, 3}, DftRule, {"axis", "inverse", "onesided"}, {1, 2}},
      {"STFT", {2, 4}, StftRule, {"onesided"}, {1, 3}},
  };
}

}  // namespace tenzr::onnx
