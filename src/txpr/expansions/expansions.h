// SPDX-License-Identifier: Apache-2.0
// Primitives written in terms of simpler ones, for the consumers that lack them.
#pragma once

#include "txpr/expansions/value.h"

namespace tenzr::expansions {

// The rows of the op table name most of these. The rest are other ways to compute an op, among
// which a back end chooses. Unless it says otherwise, an expansion takes no empty operand or
// result.

// For one element.
Expansion Arithmetic, OfBits;  // arithmetic.cc
Expansion Elementary, Power;   // elementary.cc
Expansion Special;             // special.cc
Expansion OfComplex;           // complex.cc

// each_element.cc
Expansion ByElement;  // An elementwise op on arrays, by the expansion in its row.
Expansion AsDefined;  // An op that has an OpDef.

// basic.cc
Expansion Zeros;  // Its results may be empty.
Expansion IsInRange, CumulativeAsWindow;
Expansion WithEmptyOperand;    // Any primitive but control flow and the factorisations.
Expansion ArgReduceByMinimum;  // As the least position at which the extreme stands.
Expansion PadAfterCropping;    // No padding is negative or larger than the result.
Expansion InWiderType;         // A product, convolution or scatter of elements under 32 bits.
Expansion ByComplexParts;      // A complex sum, cumulative sum, product or convolution.

// random_bits.cc: rng_bit_generator, as integer arithmetic. It takes an empty result.
Expansion RandomBitsFromCounters;

// convolutions.cc
// As a gather of the windows and a product. They take the input's memory for each tap.
Expansion ConvolutionByGather;
Expansion ConvolutionAfterPadding;  // With the input's padding and dilation as a pad.
// For a transposed convolution: several without the input's dilation, interleaved.
Expansion ConvolutionByPhases;
bool HasPhases(const ConvolutionAttrs& attrs);
// Or one product of each input with all the taps, whose results are added where they overlap.
Expansion ConvolutionByOverlaps;
// The most terms that it adds for a result, or 0 if it does not take such a convolution.
int64_t OverlapsOf(const ConvolutionAttrs& attrs, const Ints& weights);
// For an input that will be stored.
Value Framed(const Value& x, const PadAttrs& pad, std::optional<Value> fill = {});

// winograd.cc: a convolution in two dimensions with 3 by 3 taps, and no groups, stride or dilation.
// They compute tiles of 2 by 2 and of 4 by 4 results, and round differently from the plain sum.
Expansion WinogradByTwos, WinogradByFours;
bool HasWinogradForm(const ConvolutionAttrs& attrs, const Ints& weights);

// regions.cc: a general region, inlined into loops. reduce takes an empty operand.
Expansion ReduceByRegion, ScatterByRegion, SortByRegion;

// windows.cc
Expansion WindowAfterPadding;  // With the operand's padding and dilation as a pad.
Expansion WindowByRegion;      // It takes an empty operand.
Expansion Selection;           // For select_and_scatter and select_and_gather.

// fft.cc
Expansion FftByPasses;

// factorizations.cc: an op with the trait kFactorization. These take an empty matrix.
Expansion Factorization;  // In at least single precision.
Expansion FactorizationInDouble;
Expansion FactorizationWithOneBatchAxis;

}  // namespace tenzr::expansions
