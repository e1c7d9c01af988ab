# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE
  colouring.cc detect.cc index_sets.cc rules.cc rules_indexing.cc rules_windows.cc sparse.cc)
