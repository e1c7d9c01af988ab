# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE factorizations.cc functions.cc scalar.cc)
