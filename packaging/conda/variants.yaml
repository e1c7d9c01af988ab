# SPDX-License-Identifier: Apache-2.0
# What the package is built against: LLVM's major version, and the oldest glibc that it runs on.

llvm: ["22"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
