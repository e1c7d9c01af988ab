# SPDX-License-Identifier: Apache-2.0
# The library. Each folder adds its own sources and dependencies.

add_library(tenzr SHARED)
add_library(Tenzr::tenzr ALIAS tenzr)
tenzr_publish_library(tenzr)
target_compile_features(tenzr PUBLIC cxx_std_20)
if(NOT APPLE)
  target_compile_options(tenzr PRIVATE -fno-semantic-interposition)
endif()
# clang 19 reports a deprecation inside libstdc++ 12's std::stable_sort.
target_compile_options(tenzr PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_include_directories(tenzr
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tenzr SYSTEM PRIVATE ${TENZR_FMT_INCLUDE_DIR})
target_link_libraries(tenzr PRIVATE Threads::Threads)
target_precompile_headers(tenzr PRIVATE ${TENZR_STANDARD_HEADERS})

add_subdirectory(common)
add_subdirectory(txpr)
add_subdirectory(kernels)
add_subdirectory(passes)
add_subdirectory(stablehlo)
add_subdirectory(backend)
add_subdirectory(frontend)
add_subdirectory(plax)
add_subdirectory(ops)
add_subdirectory(transforms)
add_subdirectory(special)
add_subdirectory(linalg)
add_subdirectory(random)
add_subdirectory(stats)
add_subdirectory(interpolate)
add_subdirectory(spatial)
add_subdirectory(fft)
add_subdirectory(solve)
add_subdirectory(sparse)
add_subdirectory(number)
add_subdirectory(nn)
add_subdirectory(optim)
add_subdirectory(io)
add_subdirectory(library)
if(TENZR_HAS_MPI)
  add_subdirectory(distributed)
endif()
if(TENZR_HAS_ONNX)
  add_subdirectory(onnx)
endif()
tenzr_build_by_folder(tenzr)
# GCC stops inlining in a large unit, which would add a quarter to the time of a short call.
set_source_files_properties(
  backend/cpu/runtime/executable.cc common/buffer.cc frontend/bind.cc frontend/tree.cc
  transforms/compile/compile.cc transforms/jit.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The same objects with nothing hidden, for the command and the tests that reach inside.
add_library(tenzr_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tenzr>)
set_target_properties(tenzr_internal PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(tenzr_internal
  INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tenzr_internal SYSTEM INTERFACE ${TENZR_FMT_INCLUDE_DIR})
get_target_property(dependencies tenzr LINK_LIBRARIES)
target_link_libraries(tenzr_internal PRIVATE ${dependencies})
target_link_options(tenzr_internal INTERFACE ${TENZR_WRAP_NEW})
