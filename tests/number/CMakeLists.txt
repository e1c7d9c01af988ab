# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(number number_test.cc paths_test.cc)
target_link_libraries(number_test PRIVATE Eigen3::Eigen)

# Only the headers of Ceres are used.
find_path(TENZR_CERES_INCLUDE_DIR ceres/rotation.h)
find_library(TENZR_GLOG_LIBRARY glog)
if(TENZR_CERES_INCLUDE_DIR AND TENZR_GLOG_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
  tenzr_add_test(number_eigen eigen_test.cc)
  target_include_directories(number_eigen_test SYSTEM PRIVATE ${TENZR_CERES_INCLUDE_DIR})
  target_link_libraries(number_eigen_test PRIVATE Eigen3::Eigen ${TENZR_GLOG_LIBRARY})
  target_compile_definitions(number_eigen_test PRIVATE GLOG_USE_GLOG_EXPORT)
  # Eigen 5 deprecates eulerAngles for a function that Eigen 3.4 lacks.
  target_compile_options(number_eigen_test PRIVATE -Wno-deprecated-declarations)
endif()
