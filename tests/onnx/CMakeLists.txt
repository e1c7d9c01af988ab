if(NOT TENZR_HAS_ONNX)
  return()
endif()

# This suite writes its models with ONNX's own library, and so is a host that links both.
find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG QUIET)
if(ONNX_FOUND)
  tenzr_add_test(onnx_model corners_test.cc model_test.cc)
  target_link_libraries(onnx_model_test PRIVATE Tenzr::onnx onnx)
endif()

add_executable(onnx_gradient EXCLUDE_FROM_ALL gradient.cc)
target_link_libraries(onnx_gradient PRIVATE Tenzr::onnx)

if(TENZR_BUILD_COMMAND)
  tenzr_add_python_test(onnx_ops ops_test.py)
  tenzr_add_python_test(onnx_microsoft microsoft_test.py)
  tenzr_add_python_test(onnx_control control_test.py)
  tenzr_add_python_test(onnx_indices indices_test.py)
  tenzr_add_python_test(onnx_files files_test.py)
  tenzr_add_python_test(onnx_nodes nodes_test.py)
endif()
