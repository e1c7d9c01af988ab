tenzr_add_program(greeks main.cc)
