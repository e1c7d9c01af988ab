tenzr_add_test(semantics branches_test.cc default_float_test.cc derivatives_test.cc lifetimes_test.cc
               range_checks_test.cc ranges_test.cc settings_test.cc types_test.cc values_test.cc)
tenzr_add_test_program(write_slopes Tenzr::tenzr write_slopes.cc)
tenzr_add_python_test(slopes slopes_test.py)
# The setting is read once, so its tests need a process of their own.
tenzr_add_test(checks checks_test.cc)
set_tests_properties(checks PROPERTIES ENVIRONMENT TENZR_CHECKS=1)
