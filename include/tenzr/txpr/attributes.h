// SPDX-License-Identifier: Apache-2.0
// The typed attributes of each primitive.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "tenzr/common/math_mode.h"
#include "tenzr/common/tensor.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Attributes;
struct OpDef;

// How a reduction or scatter combines values. On booleans kAdd and kMax are "or", kMul and kMin
// "and". kSet is for scatter. With kRegion a sub-program of scalars, (accumulators..., elements...)
// to accumulators, does it; only then may there be several operands, and reduce and reduce_window
// take a rank-0 initial value for each, after them.
enum class Combiner : uint8_t { kAdd, kMul, kMin, kMax, kSet, kRegion };

// For iota, and for uninitialized, which has no axis.
struct IotaAttrs {
  ArrayType type;
  int64_t axis = 0;
};

// For convert and bitcast_convert.
struct ConvertAttrs {
  DType dtype = DType::kFloat32;
};

struct ReducePrecisionAttrs {
  int64_t exponent_bits = 8;
  int64_t mantissa_bits = 23;
};

struct ReshapeAttrs {
  Shape shape;
};

struct TransposeAttrs {
  IntList permutation;
};

struct BroadcastAttrs {
  Shape shape;
  IntList axes;  // The result axis of each operand axis, ascending.
};

struct SliceAttrs {
  IntList starts, limits, strides;
};

struct PadAttrs {
  IntList low, high, interior;
};

struct ReverseAttrs {
  IntList axes;
};

struct ConcatenateAttrs {
  int64_t axis = 0;
};

struct DynamicSliceAttrs {
  IntList sizes;
};

// How gather and scatter address their operand. The last axis of the indices holds index vectors.
struct IndexingDims {
  IntList window_dims;         // The axes of the result or updates that run within a window.
  IntList collapsed_dims;      // Operand axes whose window has size 1 and no axis of its own.
  IntList index_map;           // The operand axis of each component of an index vector.
  IntList operand_batch_dims;  // Operand axes addressed by position along...
  IntList indices_batch_dims;  // ...these axes of the indices.
};

struct GatherAttrs {
  IndexingDims dims;
  IntList slice_sizes;
};

// Windows apply in row-major order of the indices. One that is partly out of range is dropped
// whole.
struct ScatterAttrs {
  IndexingDims dims;
  Combiner combiner = Combiner::kSet;
  bool unique_indices = false;  // A promise that no two windows overlap.
};

// Stable, by the first `num_keys` operands, with NaN largest and -0 equal to 0. If the equation has
// a sub-program, (left0, right0, left1, ...) to "left comes first", that decides instead.
struct SortAttrs {
  int64_t axis = 0;
  int64_t num_keys = 1;
  bool descending = false;
};

struct ReduceAttrs {
  Combiner combiner = Combiner::kAdd;
  IntList axes;  // Ascending.
};

struct ArgReduceAttrs {
  int64_t axis = 0;
  DType dtype = DType::kInt32;
};

struct CumulativeAttrs {
  Combiner combiner = Combiner::kAdd;
  int64_t axis = 0;
  bool reverse = false;
};

// For reduce_window, select_and_scatter and select_and_gather; each list has an entry per axis.
// The two selections take kMin or kMax and no dilation, and skip padding. Going through a window
// in row-major order they keep their choice while `choice >= next` (`<=` for kMin). With kRegion,
// select_and_scatter takes (x, source, initial value) and two sub-programs: select and scatter.
struct WindowAttrs {
  Combiner combiner = Combiner::kAdd;
  IntList sizes, strides, pad_low, pad_high, base_dilation, window_dilation;
};

// The result's axes are the batch, then the others of the left, then the others of the right.
namespace detail {
// Only within the compiler of "cpu": each 32-bit element of a product's operands holds several
// terms.
enum class Packing : uint8_t {
  kNone,
  kBytes,        // Four of uint8 on the left, and of int8 on the right.
  kSignedBytes,  // Four of int8.
  kShorts,       // Two of int16.
  kBFloat16,     // Two, in the bits of a float32.
};
}  // namespace detail

struct DotAttrs {
  IntList lhs_contracting, rhs_contracting, lhs_batch, rhs_batch;
  detail::Packing packing = {};
};

struct ConvolutionAttrs {
  IntList lhs_layout;  // The axes of batch, feature, spatial...
  IntList rhs_layout;  // The axes of output feature, input feature, spatial...
  IntList out_layout;  // The axes of batch, feature, spatial...
  IntList strides, pad_low, pad_high, lhs_dilation, rhs_dilation;  // One entry per spatial axis.
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
  detail::Packing packing = {};
};

enum class FftKind : uint8_t { kForward, kInverse, kRealForward, kRealInverse };

struct FftAttrs {
  FftKind kind = FftKind::kForward;
  IntList lengths;  // Of the last one to three axes.
};

// The other triangle of the result is zero. A matrix that is not positive definite gives NaN.
struct CholeskyAttrs {
  bool lower = true;
};

struct TriangularSolveAttrs {
  bool left_side = true;
  bool lower = true;
  bool unit_diagonal = false;
  bool transpose = false;
  bool conjugate = false;  // Only together with `transpose`.
};

// For an m by n matrix, with k = min(m, n), the results are:
enum class QrMode : uint8_t {
  kReduced,   // Q, m by k, and R, k by n.
  kComplete,  // Q, m by m, and R, m by n.
  kRaw,       // R with the Householder vectors below it, and their k scales, as LAPACK's geqrf.
};

struct QrAttrs {
  QrMode mode = QrMode::kReduced;
};

// From one triangle of a Hermitian matrix to its eigenvalues, ascending, and then the eigenvectors
// as columns, each with any sign or phase. A matrix that is not finite gives NaN.
struct EighAttrs {
  bool lower = true;
  bool compute_vectors = true;
};

// To the singular values, descending, and then U and V^H, each pair of vectors with any sign or
// phase. A matrix that is not finite gives NaN.
struct SvdAttrs {
  bool full_matrices = true;
  bool compute_vectors = true;
};

enum class RngAlgorithm : uint8_t { kDefault, kThreeFry, kPhilox };

// From a state to the next state and bits of this type.
struct RngAttrs {
  RngAlgorithm algorithm = RngAlgorithm::kDefault;
  ArrayType type;
};

// For every collective; each reads the fields that it needs.
struct CollectiveAttrs {
  std::string axis_name;  // Empty stands for the innermost named axis.
  int64_t axis_size = 0;  // Zero if any will do, which needs an op that keeps its operand's shape.
  // Each replica is in one group, and the groups have one size. Empty means one group of all.
  std::vector<Ints> groups;
  Combiner combiner = Combiner::kAdd;  // For all_reduce and reduce_scatter.
  int64_t split_axis = 0;              // For reduce_scatter and all_to_all.
  int64_t concat_axis = 0;             // For all_gather and all_to_all.
  IntList sources, targets;            // For collective_permute.
};

// Outside any trace, a call compiles its sub-program on `backend` (empty for the default).
struct CallAttrs {
  std::string backend;
  // These are as in JitOptions.
  int threads = 0;
  Math math = Math::kStrict;
  int compile_after = 0;
  bool checks = false;
  Precision precision = Precision::kFull;
};

// Operands are captured values, then the state. The test and the body both take all of them.
struct WhileAttrs {
  int64_t num_captured = 0;
  int64_t checkpoints = 0;  // As in LoopOptions.
};

// Operands are captured values, the carry, then arrays to slice along their first axis. The body
// takes them likewise, and returns the carry and then the values to stack.
struct ScanAttrs {
  int64_t length = 0;
  int64_t num_captured = 0;
  int64_t num_carry = 0;
  bool reverse = false;
};

struct DebugPrintAttrs {
  std::vector<std::string> pieces;  // The text before, between and after the operands.
};

// For an op made by DefineOp.
struct UserOpAttrs {
  std::shared_ptr<const OpDef> def;
};

namespace detail {

struct CustomRule;

struct ConstantAttrs {
  Tensor value;  // Dense.
};

struct CheckpointAttrs {
  bool recomputes = false;  // Whether this is the backward pass's copy, which needs a barrier.
};

// The sub-program computes the value; the rule replaces its derivative.
struct CustomDerivativeAttrs {
  std::string name;
  int64_t num_captured = 0;
  std::shared_ptr<const CustomRule> rule;  // Null after an import, since text keeps no rule.
  bool is_shortcut = false;                // Whether the sub-program's own derivative is right too.
};

// Marks a select between the pieces of a function such as Relu, which passes every NaN on. Its
// derivative then need not keep the other side's NaN out of matrix products, which costs time.
struct KinkAttrs {};

// Both bounds are allowed. The error's message has the first id that is not between its two parts.
struct RangeAttrs {
  int64_t low = 0, high = 0;
  std::string before, after;
};

// A linear map of (residuals..., tangents...) with a transpose of its own: the first sub-program,
// from (residuals..., cotangents of the results...) to cotangents of the tangents. A second one is
// the map itself. Without that, it cannot be run.
struct CustomLinearAttrs {
  std::string name;
  int64_t num_residuals = 0;
};

struct SubroutineAttrs {
  // If not 0, the results and some operands have so many rows along their first axis. The program
  // takes fewer, and runs on one chunk of them after another.
  int64_t rows = 0;
};

struct BlockAttrs {
  int64_t index = 0;  // In the compiler's list of blocks.
};

// A value of an enclosing trace, in a program made by Trace. Only Eval can read it.
struct CapturedAttrs {
  ArrayType type;
  std::shared_ptr<const void> array;
};

template <class... Structs>
struct AttributeSet {
  using Variant = std::variant<Structs...>;
  template <class T>
  static constexpr bool kHas = (std::is_same_v<T, Structs> || ...);
};

using AllAttributes =
    AttributeSet<ConstantAttrs, IotaAttrs, ConvertAttrs, ReducePrecisionAttrs, ReshapeAttrs,
                 TransposeAttrs, BroadcastAttrs, SliceAttrs, PadAttrs, ReverseAttrs,
                 ConcatenateAttrs, DynamicSliceAttrs, GatherAttrs, ScatterAttrs, SortAttrs,
                 ReduceAttrs, ArgReduceAttrs, CumulativeAttrs, WindowAttrs, DotAttrs,
                 ConvolutionAttrs, FftAttrs, CholeskyAttrs, TriangularSolveAttrs, QrAttrs,
                 EighAttrs, SvdAttrs, RngAttrs, CollectiveAttrs, CallAttrs, WhileAttrs, ScanAttrs,
                 CheckpointAttrs, CustomDerivativeAttrs, CustomLinearAttrs, KinkAttrs, RangeAttrs,
                 DebugPrintAttrs, SubroutineAttrs, BlockAttrs, CapturedAttrs, UserOpAttrs>;

template <class T>
concept AttributeStruct = AllAttributes::kHas<T>;

// Appends bytes that are equal only for attributes that mean the same.
void AppendKey(const Attributes& attributes, std::string& key);

}  // namespace detail

// One of the structs above, or nothing. Immutable and shared, which keeps equations small.
class Attributes {
 public:
  Attributes() = default;
  template <detail::AttributeStruct T>
  Attributes(T attributes);

  bool empty() const { return value_ == nullptr; }
  // Throws if it holds something else.
  template <detail::AttributeStruct T>
  const T& As() const;

  // Every field, as in "axis=0 reverse=false".
  std::string ToString() const;

 private:
  friend void detail::AppendKey(const Attributes& attributes, std::string& key);

  std::shared_ptr<const detail::AllAttributes::Variant> value_;
};

}  // namespace tenzr

#pragma GCC visibility pop
