tenzr_add_program(trajectory main.cc)
