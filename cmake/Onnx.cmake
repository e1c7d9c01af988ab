# SPDX-License-Identifier: Apache-2.0
# Finds what Tenzr::onnx needs: protobuf with its compiler, and ONNX's schema.

# Only protobuf's own package knows that it needs Abseil, and Debian's protobuf comes without one.
find_package(Protobuf QUIET CONFIG)
if(NOT Protobuf_FOUND)
  find_package(Protobuf QUIET MODULE)
elseif(TARGET protobuf::protoc AND NOT Protobuf_PROTOC_EXECUTABLE)
  get_target_property(Protobuf_PROTOC_EXECUTABLE protobuf::protoc LOCATION)
endif()

# conda-forge has the schema only in ONNX's Python package.
set(python_packages "")
foreach(prefix IN LISTS CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH)
  file(GLOB folders ${prefix}/lib/python3*/site-packages)
  list(APPEND python_packages ${folders})
endforeach()
find_file(TENZR_ONNX_SCHEMA onnx.proto PATHS ${python_packages} PATH_SUFFIXES onnx
          DOC "ONNX's schema, onnx.proto")
if(TARGET protobuf::libprotobuf-lite AND Protobuf_PROTOC_EXECUTABLE AND TENZR_ONNX_SCHEMA)
  set(onnx_found TRUE)
endif()
tenzr_optional(ONNX "${onnx_found}" "there is no Tenzr::onnx, and the command refuses .onnx files")
