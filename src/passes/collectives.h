// SPDX-License-Identifier: Apache-2.0
// The passes that prepare collectives for an engine that exchanges the data.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Replaces each reduction across `replicas` that the engine cannot do by a gather and a local one.
Txpr LimitReductions(const Txpr& txpr, int64_t replicas, bool (*can_reduce)(Combiner, DType));

// Merges small all_reduce sums that do not depend on each other, since a message's cost is mostly
// its latency. What uses their results moves after the merged one.
Txpr CombineSums(const Txpr& txpr);

}  // namespace tenzr::passes
