# SPDX-License-Identifier: Apache-2.0
# Builds the examples of an earlier release, which lie beside this file, against an installed Tenzr.

cmake_minimum_required(VERSION 3.21)
project(OldExamples C CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Their CMakeLists.txt files took these from the project around them.
find_package(Tenzr REQUIRED COMPONENTS mpi onnx)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(feature LLVM MPI ONNX PJRT)
  set(TENZR_HAS_${feature} 1)
endforeach()
function(tenzr_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tenzr::tenzr)
endfunction()

add_subdirectory(examples)

# An example that lacks a dependency leaves itself out, and so would pass unseen.
get_directory_property(folders DIRECTORY examples SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  if(NOT targets)
    message(SEND_ERROR "${folder} builds nothing, for want of a dependency")
  endif()
endforeach()
