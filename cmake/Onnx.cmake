# SPDX-License-Identifier: Apache-2.0
# Finds what Tenzr::onnx needs: protobuf with its compiler, and ONNX's schema.

find_package(Protobuf QUIET)
find_file(TENZR_ONNX_SCHEMA onnx.proto PATH_SUFFIXES onnx DOC "ONNX's schema, onnx.proto")
if(TARGET protobuf::libprotobuf-lite AND Protobuf_PROTOC_EXECUTABLE AND TENZR_ONNX_SCHEMA)
  set(onnx_found TRUE)
endif()
tenzr_optional(ONNX "${onnx_found}" "there is no Tenzr::onnx, and the command refuses .onnx files")
