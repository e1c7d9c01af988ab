# SPDX-License-Identifier: Apache-2.0
tenzr_add_internal_test(sparse ../txpr/op_samples.cc every_op_test.cc sparse_test.cc)
