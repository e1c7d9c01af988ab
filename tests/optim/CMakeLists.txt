tenzr_add_test(optim optimizers_test.cc)
