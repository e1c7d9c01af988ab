# SPDX-License-Identifier: Apache-2.0
# One test program per folder of the library.

find_package(GTest REQUIRED)

# Tests spend their time in the library, so optimising them only slows the build.
add_compile_options(-O0)

function(tenzr_add_test name)
  tenzr_add_program(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE test_support GTest::gtest_main GTest::gmock)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# Runs a pytest file with the build's programs in $TENZR_BIN.
function(tenzr_add_python_test name file)
  if(TENZR_PYTHON)
    add_test(NAME ${name} COMMAND ${TENZR_PYTHON} -m pytest -q -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT TENZR_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
