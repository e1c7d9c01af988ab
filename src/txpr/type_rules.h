// SPDX-License-Identifier: Apache-2.0
// The type rules and the checks they share. InferTypes adds the op and operands to their errors.
#pragma once

#include "common/format.h"
#include "common/lists.h"
#include "txpr/op_table.h"

namespace tenzr::types {

using Rule = Types(const Primitive& primitive, const Types& in);

Rule Same, RealPart, Predicate, Complex, Select, Convert, ReducePrecision;
Rule Constant, Iota, BitcastConvert, Reshape, Transpose, Broadcast, Slice, Pad, Reverse,
    Concatenate;
Rule DynamicSlice, DynamicUpdateSlice, Gather, Scatter, Sort;
Rule Reduce, ArgReduce, Cumulative, ReduceWindow, SelectAndScatter, SelectAndGather;
Rule DotGeneral, Convolution, Fft, Cholesky, TriangularSolve, Lu, Qr, Eigh, Svd, RngBitGenerator;
Rule AllReduce, AllGather, ReduceScatter, AllToAll, CollectivePermute, AxisIndex;
Rule ResultsOfOnlyProgram, Call, While, Case, Scan, Checkpoint, CustomDerivative, CustomLinear;
Rule Subroutine, Barrier, Uninitialized, BatchTest, CheckRange, DebugPrint, Captured, UserOp;

void ExpectCount(std::string_view what, size_t got, size_t wanted);
void ExpectAtLeast(const Types& in, size_t count);
void ExpectPrograms(const Primitive& primitive, size_t count);
void ExpectKind(const ArrayType& type, Kinds kinds);
void ExpectSameDType(const ArrayType& a, const ArrayType& b);
void ExpectSameShapes(const Types& types);
void ExpectAxis(int64_t axis, int64_t rank);
// Distinct, and in [0, rank).
void ExpectAxes(std::string_view what, const Ints& axes, int64_t rank);
void ExpectAscendingAxes(std::string_view what, const Ints& axes, int64_t rank);
// `count` values, none below `least`.
void ExpectList(std::string_view what, const Ints& list, size_t count, int64_t least = INT64_MIN);
void ExpectSignature(std::string_view what, const Txpr& program, const Types& in, const Types& out);
// Either one operand and a built-in combiner, or a region over the operands' element types.
void ExpectCombiner(const Primitive& primitive, Combiner combiner, const Types& operands);

// The same element types with another shape.
Types WithShape(Types types, const Shape& shape);

// The size of an axis with `interior` elements between neighbours and padding at the ends. It is
// negative if more is cut than there is. Throws on overflow.
int64_t PaddedSize(int64_t size, int64_t low, int64_t high, int64_t interior);

// How many windows fit along an axis.
int64_t WindowCount(int64_t size, int64_t window, int64_t stride, int64_t low, int64_t high,
                    int64_t base_dilation, int64_t window_dilation);

}  // namespace tenzr::types
