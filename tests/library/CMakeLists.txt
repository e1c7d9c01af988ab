# SPDX-License-Identifier: Apache-2.0
if(TENZR_HAS_LLVM AND NOT CMAKE_CROSSCOMPILING)
  tenzr_add_internal_test(library cache_test.cc export_test.cc float_mode_test.cc machines.cc
                          narrow_test.cc values_test.cc
                          ../real_time/awkward_programs.cc ../txpr/op_samples.cc)
  set_tests_properties(library PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                                          ENVIRONMENT GTEST_FILTER=-Emulated/*)
  add_test(NAME library_emulated COMMAND library_test --gtest_brief=1 --gtest_filter=Emulated/*
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  tenzr_schedule_test(library_emulated)
  if(TENZR_BUILD_COMMAND)
    tenzr_add_python_test(library_command command_test.py)
    tenzr_add_python_test(library_cores cores_test.py)
  endif()
endif()
