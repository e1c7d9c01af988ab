tenzr_add_internal_test(passes passes_test.cc)
