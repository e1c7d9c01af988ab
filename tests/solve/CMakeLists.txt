# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(solve bracket_test.cc linear_test.cc nonlinear_test.cc ode_test.cc quad_test.cc
               stopping_test.cc switch_test.cc)
# XLA takes seconds to compile a solver, and more for two orders of its derivatives.
set(costly *Everywhere*:*/xla)
set_tests_properties(solve PROPERTIES ENVIRONMENT GTEST_FILTER=-${costly})
add_test(NAME solve_everywhere COMMAND solve_test --gtest_filter=${costly})
set_tests_properties(solve_everywhere PROPERTIES LABELS slow)
tenzr_add_test_program(solve_problems Tenzr::tenzr problems.cc)
tenzr_add_python_test(solve_against_scipy against_scipy_test.py)
if(TENZR_HAS_LLVM AND NOT CMAKE_CROSSCOMPILING)
  tenzr_add_internal_test(solve_library library_test.cc ../library/machines.cc)
endif()
