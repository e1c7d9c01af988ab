tenzr_add_test(threads threads_test.cc)
tenzr_add_test(limits limits_test.cc)
tenzr_add_internal_test(resources resources_test.cc)

add_library(plugin MODULE plugin.cc)
target_link_libraries(plugin PRIVATE Tenzr::tenzr)
add_executable(plugin_host plugin_host.c)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME plugin COMMAND plugin_host $<TARGET_FILE:plugin>)

# A sanitizer holds on to freed memory, needs address space of its own, and loads libm.
set_property(TEST limits resources plugin APPEND PROPERTY LABELS unsanitized)

if(TENZR_HAS_OPENMP)
  add_executable(teams_test teams_test.cc)
  target_link_libraries(teams_test PRIVATE test_support Tenzr::tenzr OpenMP::OpenMP_CXX GTest::gtest_main)
  foreach(setting OMP_NUM_THREADS=4 OMP_THREAD_LIMIT=1 OMP_THREAD_LIMIT=3 OMP_DYNAMIC=true
                  OMP_MAX_ACTIVE_LEVELS=2)
    add_test(NAME teams_${setting} COMMAND teams_test --gtest_brief=1)
    set_tests_properties(teams_${setting} PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=4;${setting}" TIMEOUT 300)
  endforeach()
endif()
