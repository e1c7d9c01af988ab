tenzr_add_internal_test(txpr errors_test.cc op_samples.cc op_table_test.cc txpr_test.cc)
