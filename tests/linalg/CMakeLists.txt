tenzr_add_test(linalg fft_test.cc lbfgs_test.cc linalg_test.cc)
tenzr_add_test_program(linalg_cases Tenzr::tenzr cases.cc)
tenzr_add_python_test(linalg_against_jax against_jax_test.py)
