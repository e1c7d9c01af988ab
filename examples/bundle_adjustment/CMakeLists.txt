# SPDX-License-Identifier: Apache-2.0
tenzr_add_program(bundle_adjustment main.cc)
target_link_libraries(bundle_adjustment PRIVATE Eigen3::Eigen)
