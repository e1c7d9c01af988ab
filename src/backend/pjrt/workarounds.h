// SPDX-License-Identifier: Apache-2.0
// Rewrites that keep a program clear of faults in the plugins.
#pragma once

#include "backend/backend.h"
#include "passes/legalize.h"

namespace tenzr::backend::pjrt {

// Large top-level constants become further inputs, with their values appended to `hoisted`: as text
// they would be printed, parsed and folded. Other arrays, and NaNs, go behind a barrier, because
// the plugin's folder gives minimum(NaN, 1) = 1. Takes a program that passes::Expand has been
// through.
Txpr ShieldConstants(const Txpr& txpr, std::vector<Tensor>& hoisted);

// The CPU plugin fuses a dynamic_update_slice with the reads that make its update, and writes in
// place, even when those read the same array through a reshape. Where anything else reads the
// array, this puts the update behind a barrier, and sets `has_separated`.
Txpr SeparateUpdates(const Txpr& txpr, bool& has_separated);

// Whether its collectives combine these as Txpr does. Their minimum and maximum drop NaN, and NCCL
// only adds complex numbers.
bool PluginReduces(Combiner combiner, DType dtype);

// Keeps from the CUDA plugin's cuDNN the convolutions that it gets wrong. A program with a grouped
// one of float64 loses digits there, and those of integers can be wrong (openxla/xla#49123).
Expansion* NeededByCudnn(const passes::Site& site);

}  // namespace tenzr::backend::pjrt
