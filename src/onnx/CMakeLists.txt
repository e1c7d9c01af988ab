# A library of its own, so that only its users need protobuf.

# The schema is compiled in a namespace of Tenzr's, and for protobuf's lite runtime, which has no
# global registry of messages. So a host may link ONNX itself, of any version.
file(READ ${TENZR_ONNX_SCHEMA} schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${TENZR_ONNX_SCHEMA})
string(REGEX REPLACE "\npackage [a-z_]+;" "\npackage tenzr.onnx.proto;" schema "${schema}")
string(REGEX REPLACE "\noption optimize_for[^;]*;" "" schema "${schema}")
# An older schema lacks these fields of local functions.
if(NOT schema MATCHES "attribute_proto =")
  string(REPLACE "message FunctionProto {"
                 "message FunctionProto { repeated AttributeProto attribute_proto = 11;" schema "${schema}")
endif()
if(NOT schema MATCHES "overload =")
  string(REPLACE "message FunctionProto {" "message FunctionProto { optional string overload = 13;"
                 schema "${schema}")
  string(REPLACE "message NodeProto {" "message NodeProto { optional string overload = 8;"
                 schema "${schema}")
endif()
file(CONFIGURE OUTPUT onnx_schema.proto CONTENT "@schema@\noption optimize_for = LITE_RUNTIME;\n" @ONLY)
add_custom_command(OUTPUT onnx_schema.pb.cc onnx_schema.pb.h
                   COMMAND ${Protobuf_PROTOC_EXECUTABLE} --cpp_out=. onnx_schema.proto
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/onnx_schema.proto)
add_custom_target(tenzr_onnx_schema DEPENDS onnx_schema.pb.h)

# The command links these objects with those of the core.
add_library(tenzr_onnx_objects OBJECT
  graph.cc halves.cc model.cc parse.cc parts.cc read.cc rules.cc save.cc shape_subgraphs.cc support.cc
  tensors.cc
  attention.cc control.cc detection.cc elementwise.cc indexing.cc losses.cc norms.cc products.cc
  quantized.cc random.cc recurrent.cc reductions.cc resampling.cc sequences.cc shapes.cc signals.cc
  windows.cc
  microsoft/attention.cc microsoft/blocks.cc microsoft/fused.cc microsoft/qlinear.cc)
tenzr_build_by_folder(tenzr_onnx_objects)
add_dependencies(tenzr_onnx_objects tenzr_onnx_schema)
target_sources(tenzr_onnx_objects PRIVATE onnx_schema.pb.cc)
set_source_files_properties(onnx_schema.pb.cc PROPERTIES COMPILE_OPTIONS -w)
set_target_properties(tenzr_onnx_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(tenzr_onnx_objects
  PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tenzr_onnx_objects SYSTEM
  PUBLIC ${TENZR_FMT_INCLUDE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tenzr_onnx_objects PUBLIC protobuf::libprotobuf-lite)
# The rules run once for each trace, so optimising them further only slows the build.
target_compile_options(tenzr_onnx_objects PRIVATE -O1)

# The core hides these helpers, so this has a copy.
add_library(tenzr_onnx SHARED ../io/file.cc ../io/foreign_models.cc ../common/format.cc)
add_library(Tenzr::onnx ALIAS tenzr_onnx)
tenzr_publish_library(tenzr_onnx)
set_target_properties(tenzr_onnx PROPERTIES EXPORT_NAME onnx INSTALL_RPATH ${TENZR_OWN_FOLDER})
target_link_libraries(tenzr_onnx PUBLIC tenzr PRIVATE $<BUILD_INTERFACE:tenzr_onnx_objects>)
