if(TENZR_HAS_LLVM)
  add_library(counted_run OBJECT counted_run.cc)
  target_link_libraries(counted_run PRIVATE test_support)
  target_precompile_headers(counted_run REUSE_FROM test_support)

  tenzr_add_internal_test(real_time allocations_test.cc awkward_programs.cc range_checks_test.cc
                          run_test.cc ../txpr/op_samples.cc)
  target_link_libraries(real_time_test PRIVATE counted_run Eigen3::Eigen)

  tenzr_add_test_program(run_in_real_time Tenzr::tenzr run_in_real_time.cc)
  target_link_libraries(run_in_real_time PRIVATE counted_run)
endif()
