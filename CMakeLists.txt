# SPDX-License-Identifier: Apache-2.0
# The Tenzr library and what is built around it.

cmake_minimum_required(VERSION 3.21)
project(Tenzr VERSION 0.3.0 DESCRIPTION "JAX for C++" LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(TENZR_BUILD_COMMAND "Build the tenzr command" ${PROJECT_IS_TOP_LEVEL})
option(TENZR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENZR_BUILD_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TENZR_UNITY_BUILD "Compile the sources of each folder as one unit" ON)

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Onnx.cmake)
include(cmake/TenzrLibrary.cmake)

add_subdirectory(src)
if(TENZR_BUILD_COMMAND)
  find_package(CLI11 REQUIRED)
  add_subdirectory(cli)
endif()
if(TENZR_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(TENZR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
