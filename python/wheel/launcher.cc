// SPDX-License-Identifier: Apache-2.0
// The wheel's tenzr command, whose code is in the library.

#include "exports.h"

int main(int argc, char** argv) { return tenzr::detail::RunCommand(argc, argv); }
