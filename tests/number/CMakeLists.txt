# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(number number_test.cc)
target_link_libraries(number_test PRIVATE Eigen3::Eigen)
