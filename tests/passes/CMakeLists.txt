tenzr_add_test(passes passes_test.cc)
