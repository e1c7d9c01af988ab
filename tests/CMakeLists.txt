# SPDX-License-Identifier: Apache-2.0
# One test program per folder of the library.

find_package(GTest REQUIRED)

# Tests spend their time in the library, so optimising them only slows the build.
add_compile_options(-O0)

# The longest tests start first, so that none is left to run alone at the end. The slow ones run
# only before a release.
function(tenzr_schedule_test name)
  set(slow subproject headers limits accuracy random_programs_more stablehlo_jax jax_import_example
           linalg_examples onnx_nodes library_emulated solve_against_scipy
           random_programs_large_more random_programs_tiled_more)
  if(name IN_LIST slow)
    set_property(TEST ${name} APPEND PROPERTY LABELS slow)
  elseif(name MATCHES "jax$|^(ranks|install|library|txpr|real_time|random_programs.*)$")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()

# A program of the tests, linked with `library`.
function(tenzr_add_test_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support ${library})
  target_precompile_headers(${name} REUSE_FROM test_support)
  tenzr_build_by_folder(${name})
endfunction()

function(tenzr_add_suite name library)
  tenzr_add_test_program(${name}_test ${library} ${ARGN})
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main GTest::gmock)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  tenzr_schedule_test(${name})
endfunction()

# A GoogleTest suite of the public API, and one that may include headers of src.
function(tenzr_add_test name)
  tenzr_add_suite(${name} Tenzr::tenzr ${ARGN})
endfunction()
function(tenzr_add_internal_test name)
  tenzr_add_suite(${name} tenzr_internal ${ARGN})
endfunction()

# Runs a pytest file with the build's programs in $TENZR_BIN.
function(tenzr_add_python_test name file)
  if(TENZR_PYTHON)
    # The benchmarks' peers bring plugins, which would import NumPy and more before any test.
    add_test(NAME ${name} COMMAND ${TENZR_PYTHON} -m pytest -q -p no:cacheprovider --disable-plugin-autoload
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT TENZR_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    tenzr_schedule_test(${name})
  endif()
endfunction()

add_subdirectory(support)
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX /support/CMakeLists.txt$)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
