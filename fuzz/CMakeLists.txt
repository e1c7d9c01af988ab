# SPDX-License-Identifier: Apache-2.0
# libFuzzer targets: a project of its own, built by clang from only the sources under test.

cmake_minimum_required(VERSION 3.21)
project(TenzrFuzz LANGUAGES C CXX)

include(../cmake/Targets.cmake)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -DTENZR_SANITIZED ${sanitizers})
add_link_options(${sanitizers})
include_directories(../include ../src)

file(GLOB common CONFIGURE_DEPENDS ../src/common/*.cc)
add_library(common STATIC ${common})
target_link_options(common INTERFACE ${TENZR_WRAP_NEW})

file(GLOB_RECURSE programs CONFIGURE_DEPENDS ../src/txpr/*.cc ../src/passes/*.cc ../src/stablehlo/*.cc)
add_executable(stablehlo_fuzzer stablehlo_fuzzer.cc ${programs} ../src/kernels/parallel.cc
                                ../src/kernels/strided.cc)
target_link_libraries(stablehlo_fuzzer PRIVATE common)

add_executable(files_fuzzer files_fuzzer.cc ../src/io/file.cc ../src/io/npy.cc ../src/io/npz.cc
                            ../src/io/float8.cc ../src/io/json.cc ../src/io/safetensors.cc)
target_compile_definitions(files_fuzzer PRIVATE TENZR_HAS_LIBZIP=1)
target_link_libraries(files_fuzzer PRIVATE common nlohmann_json::nlohmann_json PkgConfig::LIBZIP)

# The reader makes arrays and looks up rules, so it links the library of an ordinary build.
find_package(Protobuf REQUIRED)
file(GLOB_RECURSE onnx CONFIGURE_DEPENDS ../src/onnx/*.cc)
add_executable(onnx_fuzzer onnx_fuzzer.cc ${onnx} ../src/io/file.cc ../src/io/foreign_models.cc
                           ../src/common/format.cc ${TENZR_BUILD}/src/onnx/onnx_schema.pb.cc)
target_include_directories(onnx_fuzzer SYSTEM PRIVATE ${TENZR_BUILD}/src/onnx)
target_link_libraries(onnx_fuzzer PRIVATE ${TENZR_BUILD}/lib/libtenzr.so protobuf::libprotobuf-lite)
