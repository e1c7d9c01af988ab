tenzr_add_program(random_programs generator.cc main.cc properties.cc)
target_link_libraries(random_programs PRIVATE test_support)
add_test(NAME random_programs COMMAND random_programs --count 300)
add_test(NAME random_programs_large COMMAND random_programs --count 30 --large)
