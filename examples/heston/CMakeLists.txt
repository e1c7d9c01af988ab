tenzr_add_program(heston main.cc)
