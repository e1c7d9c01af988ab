# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE casadi.cc header.cc library.cc names.cc)
