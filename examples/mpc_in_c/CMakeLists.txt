# SPDX-License-Identifier: Apache-2.0
if(TENZR_HAS_LLVM AND NOT CMAKE_CROSSCOMPILING)
  tenzr_add_library(arm SOURCES generator.cc ../mpc/arm.cc ../mpc/ilqr.cc)
  add_executable(mpc_in_c main.c)
  target_link_libraries(mpc_in_c PRIVATE arm)
endif()
