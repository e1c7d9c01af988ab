# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE number.cc)
