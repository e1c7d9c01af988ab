tenzr_add_test(io io_test.cc)

tenzr_add_program(convert_file convert_file.cc)
tenzr_add_python_test(io_interop interop_test.py)
