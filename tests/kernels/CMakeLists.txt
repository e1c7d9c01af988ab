tenzr_add_internal_test(kernels elementwise_test.cc linear_test.cc loops_test.cc)
