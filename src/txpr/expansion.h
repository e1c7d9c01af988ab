// SPDX-License-Identifier: Apache-2.0
// The expansion of an op, as its consumers get it.

#pragma once

#include "txpr/op_table.h"

namespace tenzr {

// The program that an expansion writes for operands of these types.
Txpr Expanded(Expansion* expansion, const Primitive& primitive, const Types& operands);

// What serves a consumer that lacks this op on whole arrays: the expansion in its row, applied to
// each element if the op is elementwise, unless an array is empty. Null if there is none.
Expansion* ExpansionFor(const Primitive& primitive, const Types& operands);
// The same as a program, which is remembered.
Program ProgramFor(const Primitive& primitive, const Types& operands);

// An elementwise op, for a consumer that works on a vector of elements at a time. Every variable is
// a scalar that stands for such a vector. A loop goes on while its test holds in any lane, and a
// branch takes its second side if its index is not 0 in any lane. Selects mend the other lanes.
struct ElementProgram {
  std::string name;  // It differs for each program.
  Program program;
  int64_t cost;  // Of one element, in additions.
  bool has_loop;
};
// It is remembered. The shapes of the operands do not matter.
std::shared_ptr<const ElementProgram> ElementProgramOf(const Primitive& primitive, Types operands);

}  // namespace tenzr
