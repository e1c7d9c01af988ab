# SPDX-License-Identifier: Apache-2.0
# A user's project, which installed_check.py builds against the installed package.

cmake_minimum_required(VERSION 3.21)
project(User CXX)
find_package(Tenzr REQUIRED COMPONENTS onnx)

function(tenzr_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tenzr::tenzr)
endfunction()
add_subdirectory(fashion_mnist)

find_package(OpenMP REQUIRED)
tenzr_add_program(features features.cc)
target_link_libraries(features PRIVATE Tenzr::onnx OpenMP::OpenMP_CXX)
tenzr_add_library(model PROGRAM model.onnx)

# The lines from the manual.
include(extension.cmake)
