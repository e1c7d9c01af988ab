# SPDX-License-Identifier: Apache-2.0
# Settings shared by every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Options structs are filled by designated initialisers that leave fields at their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It suspects every function that takes a temporary and returns a reference, such as Memo.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND TENZR_UNITY_BUILD)
  # It takes a source that a unity build includes for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It reports one inside libstdc++ 12's std::stable_sort, so deprecations are left to g++.
  add_compile_options(-Wno-deprecated-declarations)
endif()
# Contraction would make eager and compiled arithmetic differ in the last bit.
add_compile_options(-ffp-contract=off -fno-math-errno)

# Precompiling these takes a third off the build.
set(TENZR_STANDARD_HEADERS <algorithm> <array> <atomic> <cmath> <complex> <cstring> <functional> <map>
    <memory> <mutex> <numeric> <optional> <span> <string> <tuple> <unordered_map> <variant> <vector>)

# Gives sources of the library options of their own, which rules out the precompiled header.
function(tenzr_source_options files)
  set_property(SOURCE ${files} TARGET_DIRECTORY tenzr APPEND PROPERTY COMPILE_OPTIONS ${ARGN})
  set_property(SOURCE ${files} TARGET_DIRECTORY tenzr PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Compiles the sources of each folder as one unit, so that their headers are parsed once. Names in
# unnamed namespaces must therefore differ within a folder. CMake leaves out a source that has
# options of its own.
function(tenzr_build_by_folder target)
  if(NOT TENZR_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# TENZR_WRAP_NEW sends the calls of operator new and delete in a library through out_of_memory.cc.
# Apple's linker has neither that nor version scripts, and the symbols are those of a 64-bit size_t.
set(TENZR_WRAP_NEW "")
if(APPLE)
  set(TENZR_EXPORT_OPTIONS "")
  set(TENZR_OWN_FOLDER @loader_path)
else()
  set(TENZR_EXPORT_OPTIONS LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map
                           LINKER:-Bsymbolic-functions)
  set(TENZR_OWN_FOLDER $ORIGIN)
  if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(TENZR_WRAP_NEW LINKER:--wrap=_Znwm,--wrap=_Znam,--wrap=_ZdlPvm)
  endif()
endif()

# Gives a shared library its version, hides all but its public API, and installs it.
function(tenzr_publish_library name)
  target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/common/out_of_memory.cc)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                                           CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_options(${name} PRIVATE ${TENZR_EXPORT_OPTIONS} ${TENZR_WRAP_NEW})
  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/exports.map)
  install(TARGETS ${name} EXPORT Tenzr)
endfunction()

# Adds an executable that links the library.
function(tenzr_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tenzr::tenzr)
endfunction()
