tenzr_add_program(gaussian_process main.cc)
