tenzr_add_test(ops errors_test.cc einsum_test.cc narrow_sums_test.cc)
tenzr_add_test_program(array_cases tenzr_internal cases.cc write_cases.cc)
target_link_libraries(array_cases PRIVATE nlohmann_json::nlohmann_json)
tenzr_add_python_test(ops_against_jax against_jax_test.py)
