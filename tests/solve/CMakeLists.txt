# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(solve linear_test.cc nonlinear_test.cc ode_test.cc)
# Two orders of derivatives of an adaptive loop take a minute to compile for three back ends.
set(second_order *OdeTest.PassesTwoOrders*)
set_tests_properties(solve PROPERTIES ENVIRONMENT GTEST_FILTER=-${second_order})
add_test(NAME ode_second_order COMMAND solve_test --gtest_filter=${second_order})
tenzr_schedule_test(ode_second_order)
tenzr_add_test_program(solve_problems Tenzr::tenzr problems.cc)
tenzr_add_python_test(solve_against_scipy against_scipy_test.py)
