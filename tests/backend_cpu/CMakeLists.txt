if(TENZR_HAS_LLVM)
  tenzr_add_internal_test(backend_cpu agreement_test.cc block_test.cc growth_test.cc mapped_test.cc movement_test.cc narrow_test.cc plan_test.cc sharing_test.cc
                          product_test.cc run_test.cc
                          tiling_test.cc verify_test.cc)
  # LLVM's OpenMP reuses the workers that earlier tests leave, so threads are counted in a new process.
  set_tests_properties(backend_cpu PROPERTIES ENVIRONMENT GTEST_FILTER=-ThreadCount.*)
  add_test(NAME thread_count COMMAND backend_cpu_test --gtest_brief=1 --gtest_filter=ThreadCount.*)
  if(TENZR_HAS_PJRT)
    # Each order needs a process in which neither LLVM has started.
    tenzr_add_program(two_compilers two_compilers.cc)
    add_test(NAME cpu_then_xla COMMAND two_compilers cpu xla cpu)
    add_test(NAME xla_then_cpu COMMAND two_compilers xla cpu xla)
  endif()
endif()
