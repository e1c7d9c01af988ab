tenzr_add_test(io io_test.cc load_into_test.cc stored_test.cc)
target_compile_definitions(io_test PRIVATE TENZR_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored/")

tenzr_add_program(convert_file convert_file.cc)
tenzr_add_python_test(io_interop interop_test.py)
