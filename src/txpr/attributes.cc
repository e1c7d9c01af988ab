// SPDX-License-Identifier: Apache-2.0
// The fields of each attribute struct, listed once for printing and for comparing.

#include "tenzr/txpr/attributes.h"

#include <iomanip>
#include <sstream>

#include "common/format.h"
#include "tenzr/common/scalar.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/op_table.h"

namespace tenzr {
namespace {

// Larger constants are compared by address, so that no pass reads through weights.
constexpr int64_t kMaxComparedBytes = 1024;

class FieldWriter {
 public:
  FieldWriter(std::string& out, bool as_key) : out_(out), as_key_(as_key) {}

  template <class T>
  FieldWriter& operator()(std::string_view name, const T& value) {
    if (!as_key_) out_.append(out_.empty() ? "" : " ").append(name).append("=");
    Write(value);
    if (as_key_) out_ += ';';
    return *this;
  }

  // What tells two attributes apart but means nothing to a reader.
  void Identity(const void* address) {
    if (as_key_) Write(reinterpret_cast<int64_t>(address));
  }

 private:
  void Write(std::string_view word) { out_ += word; }
  void Write(bool value) { out_ += value ? "true" : "false"; }
  void Write(int64_t value) { out_ += std::to_string(value); }
  void Write(DType dtype) { out_ += DTypeName(dtype); }
  void Write(const Shape& shape) { Write(shape.Dims()); }
  void Write(const ArrayType& type) {
    Write(type.dtype);
    Write(type.shape);
  }
  void Write(const std::string& text) {
    std::ostringstream quoted;
    quoted << std::quoted(text);
    for (const char c : quoted.str()) out_ += c == '\n' ? "\\n" : std::string(1, c);
  }
  template <class T>
  void Write(const std::vector<T>& list) {
    out_ += '[';
    for (size_t i = 0; i < list.size(); ++i) {
      if (i > 0) out_ += ',';
      Write(list[i]);
    }
    out_ += ']';
  }
  void Write(Combiner combiner) {
    WriteName(combiner, {"add", "mul", "min", "max", "set", "region"});
  }
  void Write(FftKind kind) { WriteName(kind, {"fft", "ifft", "rfft", "irfft"}); }
  void Write(QrMode mode) { WriteName(mode, {"reduced", "complete", "raw"}); }
  void Write(RngAlgorithm algorithm) { WriteName(algorithm, {"default", "three_fry", "philox"}); }
  void Write(const detail::Tensor& value) {
    const ArrayType& type = value.type;
    if (as_key_) {
      Write(type);
      if (const void* deferred = value.buffer.deferred()) return Identity(deferred);
      if (type.NumBytes() > kMaxComparedBytes) return Identity(value.data());
      out_.append(value.data<char>(), type.NumBytes());
      return;
    }
    if (type.shape.Rank() > 0) out_ += '[';
    // A model's weights would run to hundreds of megabytes. NumPy abridges from the same size.
    const int64_t shown = value.size() > 1000 ? 3 : value.size();
    for (int64_t i = 0; i < shown; ++i) {
      if (i > 0) out_ += ',';
      out_ += Scalar::Load(type.dtype, value.data() + i * SizeOf(type.dtype)).ToString();
    }
    if (shown < value.size()) out_ += ",...";
    if (type.shape.Rank() > 0) out_ += ']';
  }
  template <class Enum>
  void WriteName(Enum value, std::initializer_list<std::string_view> names) {
    out_ += names.begin()[static_cast<int>(value)];
  }

  std::string& out_;
  bool as_key_;
};

using W = FieldWriter;

void Fields(const ConstantAttrs& a, W& w) { w("value", a.value); }
void Fields(const IotaAttrs& a, W& w) { w("type", a.type)("axis", a.axis); }
void Fields(const ConvertAttrs& a, W& w) { w("dtype", a.dtype); }
void Fields(const ReducePrecisionAttrs& a, W& w) {
  w("exponent_bits", a.exponent_bits)("mantissa_bits", a.mantissa_bits);
}
void Fields(const ReshapeAttrs& a, W& w) { w("shape", a.shape); }
void Fields(const TransposeAttrs& a, W& w) { w("permutation", a.permutation); }
void Fields(const BroadcastAttrs& a, W& w) { w("shape", a.shape)("axes", a.axes); }
void Fields(const SliceAttrs& a, W& w) {
  w("starts", a.starts)("limits", a.limits)("strides", a.strides);
}
void Fields(const PadAttrs& a, W& w) { w("low", a.low)("high", a.high)("interior", a.interior); }
void Fields(const ReverseAttrs& a, W& w) { w("axes", a.axes); }
void Fields(const ConcatenateAttrs& a, W& w) { w("axis", a.axis); }
void Fields(const DynamicSliceAttrs& a, W& w) { w("sizes", a.sizes); }
void Fields(const IndexingDims& a, W& w) {
  w("window_dims", a.window_dims)("collapsed_dims", a.collapsed_dims)("index_map", a.index_map);
  w("operand_batch_dims", a.operand_batch_dims)("indices_batch_dims", a.indices_batch_dims);
}
void Fields(const GatherAttrs& a, W& w) {
  Fields(a.dims, w);
  w("slice_sizes", a.slice_sizes);
}
void Fields(const ScatterAttrs& a, W& w) {
  Fields(a.dims, w);
  w("combiner", a.combiner)("unique_indices", a.unique_indices);
}
void Fields(const SortAttrs& a, W& w) {
  w("axis", a.axis)("num_keys", a.num_keys)("descending", a.descending);
}
void Fields(const ReduceAttrs& a, W& w) { w("combiner", a.combiner)("axes", a.axes); }
void Fields(const ArgReduceAttrs& a, W& w) { w("axis", a.axis)("dtype", a.dtype); }
void Fields(const CumulativeAttrs& a, W& w) {
  w("combiner", a.combiner)("axis", a.axis)("reverse", a.reverse);
}
void Fields(const WindowAttrs& a, W& w) {
  w("combiner", a.combiner)("sizes", a.sizes)("strides", a.strides);
  w("pad_low", a.pad_low)("pad_high", a.pad_high);
  w("base_dilation", a.base_dilation)("window_dilation", a.window_dilation);
}
void Fields(const DotAttrs& a, W& w) {
  w("lhs_contracting", a.lhs_contracting)("rhs_contracting", a.rhs_contracting);
  w("lhs_batch", a.lhs_batch)("rhs_batch", a.rhs_batch);
  if (a.packing != detail::Packing::kNone) w("packing", static_cast<int64_t>(a.packing));
}
void Fields(const ConvolutionAttrs& a, W& w) {
  w("lhs_layout", a.lhs_layout)("rhs_layout", a.rhs_layout)("out_layout", a.out_layout);
  w("strides", a.strides)("pad_low", a.pad_low)("pad_high", a.pad_high);
  w("lhs_dilation", a.lhs_dilation)("rhs_dilation", a.rhs_dilation);
  w("feature_groups", a.feature_groups)("batch_groups", a.batch_groups);
  if (a.packing != detail::Packing::kNone) w("packing", static_cast<int64_t>(a.packing));
}
void Fields(const FftAttrs& a, W& w) { w("kind", a.kind)("lengths", a.lengths); }
void Fields(const CholeskyAttrs& a, W& w) { w("lower", a.lower); }
void Fields(const TriangularSolveAttrs& a, W& w) {
  w("left_side", a.left_side)("lower", a.lower)("unit_diagonal", a.unit_diagonal);
  w("transpose", a.transpose)("conjugate", a.conjugate);
}
void Fields(const QrAttrs& a, W& w) { w("mode", a.mode); }
void Fields(const EighAttrs& a, W& w) { w("lower", a.lower)("compute_vectors", a.compute_vectors); }
void Fields(const SvdAttrs& a, W& w) {
  w("full_matrices", a.full_matrices)("compute_vectors", a.compute_vectors);
}
void Fields(const RngAttrs& a, W& w) { w("algorithm", a.algorithm)("type", a.type); }
void Fields(const CollectiveAttrs& a, W& w) {
  w("axis_name", a.axis_name)("axis_size", a.axis_size)("groups", a.groups);
  w("combiner", a.combiner)("split_axis", a.split_axis)("concat_axis", a.concat_axis);
  w("sources", a.sources)("targets", a.targets);
}
void Fields(const CallAttrs& a, W& w) {
  w("backend", a.backend);
  if (a.threads != 0) w("threads", int64_t{a.threads});
  if (a.math == Math::kFast) w("fast_math", true);
  if (a.precision != Precision::kFull) w("precision", static_cast<int64_t>(a.precision));
  if (a.compile_after != 0) w("compile_after", int64_t{a.compile_after});
  if (a.checks) w("checks", true);
}
void Fields(const WhileAttrs& a, W& w) {
  w("num_captured", a.num_captured);
  if (a.checkpoints != 0) w("checkpoints", a.checkpoints);
}
void Fields(const ScanAttrs& a, W& w) {
  w("length", a.length)("num_captured", a.num_captured)("num_carry", a.num_carry);
  w("reverse", a.reverse);
}
void Fields(const CheckpointAttrs& a, W& w) { w("recomputes", a.recomputes); }
void Fields(const CustomDerivativeAttrs& a, W& w) {
  w("name", a.name)("num_captured", a.num_captured).Identity(a.rule.get());
}
void Fields(const CustomLinearAttrs& a, W& w) {
  w("name", a.name)("num_residuals", a.num_residuals);
}
void Fields(const KinkAttrs&, W& w) { w("is_kink", true); }
void Fields(const RangeAttrs& a, W& w) {
  w("low", a.low)("high", a.high)("before", a.before)("after", a.after);
}
void Fields(const DebugPrintAttrs& a, W& w) { w("pieces", a.pieces); }
void Fields(const SubroutineAttrs& a, W& w) { w("rows", a.rows); }
void Fields(const BlockAttrs& a, W& w) { w("index", a.index); }
void Fields(const CapturedAttrs& a, W& w) { w("type", a.type).Identity(a.array.get()); }
void Fields(const UserOpAttrs& a, W& w) {
  w("name", a.def ? a.def->name : std::string()).Identity(a.def.get());
}

void WriteFields(const detail::AllAttributes::Variant* value, std::string& out, bool as_key) {
  FieldWriter writer(out, as_key);
  if (value != nullptr) std::visit([&](const auto& attrs) { Fields(attrs, writer); }, *value);
}

}  // namespace

std::string Attributes::ToString() const {
  std::string text;
  WriteFields(value_.get(), text, false);
  return text;
}

void detail::AppendKey(const Attributes& attributes, std::string& key) {
  WriteFields(attributes.value_.get(), key, true);
}

template <detail::AttributeStruct T>
Attributes::Attributes(T attributes)
    : value_(std::make_shared<const detail::AllAttributes::Variant>(std::move(attributes))) {}

template <detail::AttributeStruct T>
const T& Attributes::As() const {
  const T* attributes = std::get_if<T>(value_.get());
  if (attributes == nullptr) Fail("these are not the op's attributes: [{}]", ToString());
  return *attributes;
}

// The variant is costly to compile, so only this file sees inside it.
#define TENZR_INSTANTIATE(T)          \
  template Attributes::Attributes(T); \
  template const T& Attributes::As<T>() const;
TENZR_INSTANTIATE(ConstantAttrs)
TENZR_INSTANTIATE(IotaAttrs)
TENZR_INSTANTIATE(ConvertAttrs)
TENZR_INSTANTIATE(ReducePrecisionAttrs)
TENZR_INSTANTIATE(ReshapeAttrs)
TENZR_INSTANTIATE(TransposeAttrs)
TENZR_INSTANTIATE(BroadcastAttrs)
TENZR_INSTANTIATE(SliceAttrs)
TENZR_INSTANTIATE(PadAttrs)
TENZR_INSTANTIATE(ReverseAttrs)
TENZR_INSTANTIATE(ConcatenateAttrs)
TENZR_INSTANTIATE(DynamicSliceAttrs)
TENZR_INSTANTIATE(GatherAttrs)
TENZR_INSTANTIATE(ScatterAttrs)
TENZR_INSTANTIATE(SortAttrs)
TENZR_INSTANTIATE(ReduceAttrs)
TENZR_INSTANTIATE(ArgReduceAttrs)
TENZR_INSTANTIATE(CumulativeAttrs)
TENZR_INSTANTIATE(WindowAttrs)
TENZR_INSTANTIATE(DotAttrs)
TENZR_INSTANTIATE(ConvolutionAttrs)
TENZR_INSTANTIATE(FftAttrs)
TENZR_INSTANTIATE(CholeskyAttrs)
TENZR_INSTANTIATE(TriangularSolveAttrs)
TENZR_INSTANTIATE(QrAttrs)
TENZR_INSTANTIATE(EighAttrs)
TENZR_INSTANTIATE(SvdAttrs)
TENZR_INSTANTIATE(RngAttrs)
TENZR_INSTANTIATE(CollectiveAttrs)
TENZR_INSTANTIATE(CallAttrs)
TENZR_INSTANTIATE(WhileAttrs)
TENZR_INSTANTIATE(ScanAttrs)
TENZR_INSTANTIATE(CheckpointAttrs)
TENZR_INSTANTIATE(CustomDerivativeAttrs)
TENZR_INSTANTIATE(CustomLinearAttrs)
TENZR_INSTANTIATE(KinkAttrs)
TENZR_INSTANTIATE(RangeAttrs)
TENZR_INSTANTIATE(DebugPrintAttrs)
TENZR_INSTANTIATE(SubroutineAttrs)
TENZR_INSTANTIATE(BlockAttrs)
TENZR_INSTANTIATE(CapturedAttrs)
TENZR_INSTANTIATE(UserOpAttrs)
#undef TENZR_INSTANTIATE

}  // namespace tenzr
