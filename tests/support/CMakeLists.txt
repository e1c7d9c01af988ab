add_library(test_support STATIC arrays.cc)
target_compile_options(test_support PRIVATE -O1)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC Tenzr::tenzr)
