// SPDX-License-Identifier: Apache-2.0
// How StableHLO spells types and enumerations, for both export and import.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/dispatch.h"
#include "tenzr/common/shape.h"
#include "tenzr/txpr/op_code.h"

namespace tenzr::stablehlo {

// Attributes that other consumers ignore. The first is on a reshape that changes nothing. The
// second is on a call of a function whose derivative came from a rule, and holds the function's
// name.
inline constexpr const char* kStopGradientAttribute = "tenzr.stop_gradient";
inline constexpr const char* kCustomRuleAttribute = "tenzr.custom_rule";

// Each list is in the order of the enumeration that it spells.
inline constexpr std::array<std::string_view, kNumDTypes> kElementTypes = {
    "i1",   "i8",  "i16",  "i32", "i64", "ui8",          "ui16",        "ui32",
    "ui64", "f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"};
inline constexpr std::array<std::string_view, 6> kDirections = {"EQ", "NE", "LT", "LE", "GT", "GE"};
// The op of each of those directions.
inline constexpr std::array kComparisons = {OpCode::kEq, OpCode::kNe, OpCode::kLt,
                                            OpCode::kLe, OpCode::kGt, OpCode::kGe};
inline constexpr std::array<std::string_view, 4> kFftKinds = {"FFT", "IFFT", "RFFT", "IRFFT"};
inline constexpr std::array<std::string_view, 3> kRngAlgorithms = {"DEFAULT", "THREE_FRY",
                                                                   "PHILOX"};
inline constexpr std::array<std::string_view, 3> kTransposes = {"NO_TRANSPOSE", "TRANSPOSE",
                                                                "ADJOINT"};

// The names that gather and scatter give to the fields of IndexingDims.
struct IndexingNames {
  std::string_view attribute, window, collapsed, index_map, operand_batch, indices_batch;
};
inline constexpr IndexingNames kGatherNames = {
    "dimension_numbers", "offset_dims",           "collapsed_slice_dims",
    "start_index_map",   "operand_batching_dims", "start_indices_batching_dims"};
inline constexpr IndexingNames kScatterNames = {
    "scatter_dimension_numbers",    "update_window_dims",  "inserted_window_dims",
    "scatter_dims_to_operand_dims", "input_batching_dims", "scatter_indices_batching_dims"};

// As in "tensor<3x4xf32>".
std::string TypeText(const ArrayType& type);
std::vector<std::string> TypeTexts(const std::vector<ArrayType>& types);
std::string CommaList(const std::vector<std::string>& items);

}  // namespace tenzr::stablehlo
