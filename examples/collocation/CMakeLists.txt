# SPDX-License-Identifier: Apache-2.0
pkg_check_modules(IPOPT QUIET IMPORTED_TARGET ipopt)
if(IPOPT_FOUND)
  tenzr_add_program(collocation main.cc problem.cc ../mpc/arm.cc)
  target_link_libraries(collocation PRIVATE PkgConfig::IPOPT)
endif()
