// SPDX-License-Identifier: Apache-2.0
// Primitives written in terms of simpler ones, for back ends that lack them.
#pragma once

#include "passes/expansions/value.h"

namespace tenzr::passes::expansions {

// Gives the results of a primitive, whose types are `results`, from its operands. What it gives may
// have another shape of the same size, or a wider type. It may use primitives that need expanding
// in their turn.
using Expansion = Values(const Primitive& primitive, const Values& in, const Types& results);

// The program that an expansion writes for operands of these types.
Txpr Expanded(Expansion* expansion, const Primitive& primitive, const Types& operands);

// Unless it says otherwise, an expansion takes no empty operand or result.

// basic.cc
Expansion WithEmptyOperand;    // Any primitive but control flow and the factorisations.
Expansion ArgReduceByMinimum;  // As the least position at which the extreme stands.
Expansion PadAfterCropping;    // No padding is negative or larger than the result.
Expansion InWiderType;         // A product, convolution or scatter of elements under 32 bits.
Expansion ByComplexParts;      // A complex sum, cumulative sum, product or convolution.

// random_bits.cc: rng_bit_generator, as integer arithmetic. It takes an empty result.
Expansion RandomBitsFromCounters;

// convolutions.cc
Expansion ConvolutionAfterPadding;  // With the input's padding and dilation as a pad.
// For a transposed convolution: several without the input's dilation, interleaved.
Expansion ConvolutionByPhases;
bool HasPhases(const ConvolutionAttrs& attrs);
// For an input that will be stored.
Value ZeroPadded(const Value& x, const PadAttrs& pad);

// winograd.cc: a convolution in two dimensions with 3 by 3 taps, and no groups, stride or dilation.
// They compute tiles of 2 by 2 and of 4 by 4 results, and round differently from the plain sum.
Expansion WinogradByTwos, WinogradByFours;

// elementwise.cc
Expansion LogByExponent;  // For log2 and log10.
Expansion FmaByParts;

// regions.cc: a general region, inlined into loops. reduce takes an empty operand.
Expansion ReduceByRegion, ScatterByRegion, SortByRegion;

// windows.cc
Expansion WindowAfterPadding;  // With the operand's padding and dilation as a pad.
Expansion WindowByRegion;      // It takes an empty operand.
// For select_and_scatter and select_and_gather. The first writes out each position of the window.
Expansion SelectionUnrolled, SelectionByLoop;

// fft.cc
Expansion FftByPasses;

// factorizations.cc: an op with the trait kFactorization. These take an empty matrix.
Expansion Factorization;  // In at least single precision.
Expansion FactorizationInDouble;
Expansion FactorizationWithOneBatchAxis;

}  // namespace tenzr::passes::expansions
