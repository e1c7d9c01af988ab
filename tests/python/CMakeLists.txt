if(TENZR_HAS_PYTHON AND TENZR_HAS_LLVM AND TENZR_HAS_ONNX)
  nanobind_add_module(user_extension NB_SUPPRESS_WARNINGS NOMINSIZE user_extension.cc)
  target_link_libraries(user_extension PRIVATE Tenzr::tenzr)
  set_target_properties(user_extension PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)

  # The tests of the wheel are run by .ci/check-wheel.
  tenzr_add_python_test(python .)
  set_property(TEST python APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
