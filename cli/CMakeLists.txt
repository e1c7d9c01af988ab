# SPDX-License-Identifier: Apache-2.0
# The tenzr command.

add_executable(tenzr_cli main.cc compile.cc dot.cc load.cc load_onnx.cc run.cc show.cc)
target_link_libraries(tenzr_cli PRIVATE tenzr_internal CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising the flag parser would take longer than every run of it together.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0
                                               COMPILE_DEFINITIONS TENZR_VERSION="${PROJECT_VERSION}")

set_target_properties(tenzr_cli PROPERTIES OUTPUT_NAME tenzr)
install(TARGETS tenzr_cli)
set_property(SOURCE show.cc APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_LLVM=${TENZR_HAS_LLVM})
set_property(SOURCE load_onnx.cc APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_ONNX=${TENZR_HAS_ONNX})
if(TENZR_HAS_ONNX)
  target_link_libraries(tenzr_cli PRIVATE tenzr_onnx_objects)
endif()
