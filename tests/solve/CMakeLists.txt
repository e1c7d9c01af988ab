# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(solve linear_test.cc nonlinear_test.cc ode_test.cc)
tenzr_add_test_program(solve_problems Tenzr::tenzr problems.cc)
tenzr_add_python_test(solve_against_scipy against_scipy_test.py)
