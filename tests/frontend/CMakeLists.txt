tenzr_add_test(frontend array_test.cc int_test.cc tree_test.cc)
target_link_libraries(frontend_test PRIVATE Eigen3::Eigen)
