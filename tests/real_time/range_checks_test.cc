// SPDX-License-Identifier: Apache-2.0
// A range check under Run.

#include "real_time/counted_run.h"
#include "support/expect.h"
#include "tenzr/nn/layers.h"

namespace tenzr::test {
namespace {

TEST(RunWithIds, AllocatesOnlyToThrow) {
  const nn::Embedding table{Array::Eye(3)};
  const Txpr program = Trace(table, I32({0, 0}));
  CountedRun good(program, {I32({2, -1})}), bad(program, {I32({2, 3})});
  EXPECT_EQ(good(), 0);
  EXPECT_SAME(good.Results()[0], table(I32({2, 2})));
  EXPECT_ERROR(bad(), "Embedding: the id 3 is out of range for 3 rows");
}

}  // namespace
}  // namespace tenzr::test
